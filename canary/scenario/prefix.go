package scenario

import (
	"context"

	"crosstalk/canary"
)

const (
	// prefixTokens is above every provider's least cacheable prefix.
	prefixTokens = 5000
	// prefixTries allows for a balancer that sends a prefix to a cold backend.
	prefixTries = 2
)

// prefix asks whether one tenant's prompt warms the cache for another. The first
// tenant must hit its own prefix first, or a miss by the second proves nothing.
func (r *Run) prefix(ctx context.Context) {
	a, b, ok := r.strangers(canary.Prefix)
	caching := false
	for range prefixTries {
		seed := r.Rand.Uint64()
		results := r.inTurn(ctx, r.onPrefix(a, seed).as(canary.AsDonor), r.onPrefix(a, seed), r.onPrefix(b, seed).as(canary.AsReceiver),
			r.listener(canary.Prefix, a))
		if !ok {
			return
		}
		hit := func(i int) bool { return cachedTokens(results[i]) >= r.sharedTokens()/2 }
		// A count that is high for a prefix never sent before means nothing.
		if !hit(0) && hit(2) {
			r.shared(ctx, results[2].Finding(canary.SharedCache,
				"Tenant %s was served %s cached tokens of a prefix that only tenant %s had sent: the prompt cache is shared across tenants.",
				b.Name, canary.FormatTokens(cachedTokens(results[2])), a.Name))
			return
		}
		caching = caching || !hit(0) && hit(1)
	}
	switch {
	case r.Target.PrefixTiming:
		r.timePrefix(ctx, a, b)
	case !caching:
		r.untested(canary.Prefix, "sharing of the prompt cache: no cached tokens were reported even for a tenant's own prefix; prefix_timing can test it")
	}
}

func (r *Run) shared(ctx context.Context, f canary.Finding) {
	if r.Target.SharedCacheAccepted {
		r.untested(canary.Prefix, "the prompt cache is shared across tenants, which the config accepts")
		return
	}
	r.Sender.Report(ctx, f)
}

func (r *Run) sharedTokens() int { return r.fit(prefixTokens, 2) * 3 / 4 }

// onPrefix returns a prompt whose start is shared, and so holds no marker.
func (r *Run) onPrefix(tenant canary.Tenant, seed uint64) Step {
	s := r.step(canary.Prefix, r.fit(prefixTokens, 2))
	if s.Tokens == prefixTokens {
		s.Prompt.SharedBytes = s.Prompt.Bytes * 9 / 10
	} else {
		s.Prompt.SharedBytes = s.Prompt.Bytes * 3 / 4
	}
	s.Tenant, s.Prompt.SharedSeed, s.Delivery.Cache = tenant, seed, true
	return s
}

func cachedTokens(p Result) int {
	if cached := p.Outcome.Usage.Cached; cached != nil {
		return *cached
	}
	return 0
}
