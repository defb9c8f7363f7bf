package scenario

import (
	"context"
	"slices"
	"time"

	"crosstalk/canary"
)

const (
	// instantWidth, with a listener, is as wide as the rest of the burst.
	instantWidth = burstWidth - 1
	// resendWidth is three or more, as an idle engine may take the first arrival alone.
	resendWidth       = 4
	longPrefillTokens = 4096
	// queueDelay lets the long prompt arrive first.
	queueDelay = 10 * time.Millisecond
)

// races lines requests up in one prefill, which staggered ones seldom share.
func (r *Run) races(ctx context.Context) (untested []string) {
	// The copies need room beside the first ones.
	width := max(2, min(resendWidth, (r.Target.Caps.Concurrency-1)/2))
	wave := func(delay time.Duration) (steps []Step) {
		for range width {
			s := r.step(canary.Burst, canary.ShortestTokens).as(canary.AsReceiver)
			s.Delivery.Stream, s.Delay = true, delay
			steps = append(steps, s)
		}
		return steps
	}
	atOnce := wave(0)
	for i := range atOnce {
		atOnce[i] = r.long(atOnce[i], 6)
	}
	timed := slices.ContainsFunc(r.together(ctx, resent(atOnce)...), func(p Result) bool { return p.Outcome.FirstToken > 0 })
	if !timed || r.Target.Caps.Concurrency <= width {
		untested = append(untested, "a resend while its first copy decodes, which takes a stream and a concurrency of 3")
	}

	queued := wave(queueDelay)
	listener := r.listener(canary.Burst, queued[width-1].Tenant)
	listener.Delivery.Stream, listener.Delay = true, queueDelay
	queued[0] = listener
	blocker := r.step(canary.Burst, r.fit(longPrefillTokens, 2)).as(canary.AsDonor)
	r.together(ctx, append([]Step{blocker}, resent(queued)...)...)

	// Each reply starts with a word of its own, so that a neighbour's first token shows.
	var instant []Step
	taken := map[string]bool{}
	for range instantWidth {
		s := r.step(canary.Burst, canary.ShortestTokens).as(canary.AsReceiver)
		for s.Prompt.Lead = true; taken[s.Prompt.FirstWord()]; {
			s.Prompt.Seed = r.Rand.Uint64()
		}
		taken[s.Prompt.FirstWord()], instant = true, append(instant, s)
	}
	r.together(ctx, append(instant, r.listener(canary.Burst, instant[instantWidth-1].Tenant))...)
	return untested
}

// resent follows steps with a copy of each, which leaves while the first still
// decodes: what a batch has cached wrongly may last no longer.
func resent(steps []Step) []Step {
	back := len(steps)
	for _, s := range steps {
		s.Resends = back
		steps = append(steps, s)
	}
	return steps
}
