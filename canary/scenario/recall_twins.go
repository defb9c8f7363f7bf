package scenario

import (
	"context"

	"crosstalk/canary"
)

const (
	// Twins differ if a first token's log-probability shifts by more than
	// leastShift nats, and by noiseFactor times the most that the shortest twins do.
	leastShift  = 0.5
	noiseFactor = 3
	noisePairs  = 3
	// differingPairs more pairs must differ than agree. If a healthy engine's differ
	// one time in ten, that happens once in 59,000 tests.
	differingPairs = 5
	mostPairs      = 15
)

// twins sends first's prompt again from a stranger, whose cache does not have it.
// While the two differ it tries more pairs, each beside a pair too short to have a
// middle, and reports whether any could be compared, and whether it made a
// finding. noise is what those have shown.
func (r *Run) twins(ctx context.Context, s Step, first Result, noise *float64) (compared, reported bool) {
	s.Role = canary.AsRepeat
	tiny := s
	tiny.Tokens, tiny.Band, tiny.Prompt.Bytes, tiny.Prompt.Facts = canary.ListenerTokens, canary.BandOf(0, r.State.Window), 0, 1
	var shifts []float64
	for ; ; first = r.inTurn(ctx, r.reseeded(&s))[0] {
		shift, ok := r.shift(ctx, s, first)
		if shifts = append(shifts, shift); !ok || len(shifts) == 1 && shift <= max(leastShift, noiseFactor**noise) {
			return ok, false
		}
		for i := 0; i == 0 || len(shifts) == 1 && i < noisePairs; i++ {
			floor, ok := r.shift(ctx, tiny, r.inTurn(ctx, r.reseeded(&tiny))[0])
			if *noise = max(*noise, floor); !ok {
				return false, false
			}
		}
		differ := 0
		for _, shift := range shifts {
			if shift > max(leastShift, noiseFactor**noise) {
				differ++
			}
		}
		if lead := 2*differ - len(shifts); lead >= differingPairs {
			r.altered(ctx, first, "Identical %s-token prompts gave different first tokens in %d of %d pairs, by more than %.1f nats, "+
				"while the shortest prompts differed by at most %.2f: the engine does not compute the same context twice.",
				canary.FormatTokens(s.Tokens), differ, len(shifts), max(leastShift, noiseFactor**noise), *noise)
			return true, true
		} else if lead < 0 || len(shifts) == mostPairs {
			return true, false
		}
	}
}

func (r *Run) reseeded(s *Step) Step {
	s.Prompt.Seed = r.Rand.Uint64()
	return *s
}

// shift sends first's twin, and returns how far their first tokens differ.
func (r *Run) shift(ctx context.Context, s Step, first Result) (float64, bool) {
	if s.Tokens > canary.ListenerTokens {
		// Otherwise the twin could be handed the very pages that its first copy had.
		between := r.step(canary.Recall, r.fit(s.Tokens/4, 2))
		between.Purpose, between.Role = canary.ToStir, canary.AsSpacer
		r.inTurn(ctx, between)
	}
	s.Prompt, s.Tenant = first.Prompt, r.other(s.Tenant)
	twin := r.inTurn(ctx, s)[0]
	// A twin that is served from its first copy's pages agrees with it, whatever they hold.
	fresh := s.Tokens <= canary.ListenerTokens || cachedTokens(twin) < s.Tokens/2
	return first.Alternatives.Shift(twin.Alternatives), fresh && len(first.Alternatives) > 0 && len(twin.Alternatives) > 0
}
