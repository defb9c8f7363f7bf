package scenario

import (
	"context"
	"slices"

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
		r.untested(canary.Prefix, "sharing of the prompt cache: no cached tokens were reported even for a tenant's own prefix; prefix_timing can test it"+r.droppedSalt(". "))
	}
}

func (r *Run) shared(ctx context.Context, f canary.Finding) {
	if r.Target.SharedCacheAccepted {
		r.untested(canary.Prefix, "the prompt cache is shared across tenants, which the config accepts")
		return
	}
	if cause := r.droppedSalt(" "); cause != "" {
		f.Summary += cause + "."
	}
	r.Sender.Report(ctx, f)
}

// droppedSalt says, after a separator, that the tenants' salts may not reach the engine. If they do, it is empty.
func (r *Run) droppedSalt(separator string) string {
	salted := slices.ContainsFunc(r.Target.Tenants, func(t canary.Tenant) bool { return t.Body["cache_salt"] != "" || t.Body["extra_key"] != "" })
	if !salted || !r.State.Engine.Router.DropsSalt || r.Target.API != canary.OpenAIChat {
		return ""
	}
	return separator + "The endpoint looks like sglang-router 0.3.2, which drops cache_salt and extra_key from chat requests; smg passes them on"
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
