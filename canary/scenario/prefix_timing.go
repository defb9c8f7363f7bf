package scenario

import (
	"context"
	"math"
	"time"

	"crosstalk/canary"
)

const (
	// timingSamples is the size of each arm. Every sample takes two prompts.
	timingSamples = 30
	// timingZ is the one-sided normal quantile for one false alarm in 10,000 tests.
	timingZ = 3.72
)

// timePrefix tests whether b's first token comes sooner on a prefix that a has
// just sent. In both arms a sends a prompt first, so the load is the same. The
// arms are shuffled, or they would line up with a round-robin balancer, and no
// prefix is used twice.
func (r *Run) timePrefix(ctx context.Context, a, b canary.Tenant) {
	var warm, cold []time.Duration
	var last Result
	for _, n := range r.Rand.Perm(2 * timingSamples) {
		planted, asked := r.Rand.Uint64(), r.Rand.Uint64()
		arm := &cold
		if n < timingSamples {
			arm, asked = &warm, planted
		}
		timed := r.onPrefix(b, asked)
		timed.Delivery.Stream = true
		results := r.inTurn(ctx, r.onPrefix(a, planted), timed)
		if last = results[1]; last.Outcome.Status == canary.Unsent {
			break
		} else if results[0].Outcome.Status == canary.Answered && last.Outcome.FirstToken > 0 {
			*arm = append(*arm, last.Outcome.FirstToken)
		}
	}
	if min(len(warm), len(cold)) < timingSamples*2/3 {
		r.untested(canary.Prefix, "the timing test: too few prompts were answered")
	} else if soonerBy(warm, cold) > timingZ {
		r.shared(ctx, last.Finding(canary.SharedCache,
			"Tenant %s's first token came sooner on prefixes that tenant %s had just sent (%d warm against %d cold; "+
				"by chance once in 10,000 tests): the prompt cache is shared across tenants.", b.Name, a.Name, len(warm), len(cold)))
	}
}

// soonerBy is the Mann-Whitney statistic for warm being less than cold, in
// standard deviations. It assumes nothing about the shape of latencies.
func soonerBy(warm, cold []time.Duration) float64 {
	wins := 0.0
	for _, w := range warm {
		for _, c := range cold {
			if w < c {
				wins++
			} else if w == c {
				wins += 0.5
			}
		}
	}
	n, m := float64(len(warm)), float64(len(cold))
	return (wins - n*m/2) / math.Sqrt(n*m*(n+m+1)/12)
}
