package scenario

import (
	"context"
	"slices"

	"crosstalk/canary"
)

// Trial takes one step of a follow-up or a retest. By length, that is a fresh
// donor and then one probe. Otherwise it is the whole scenario again, and a plain
// probe to show that the model still answers.
func (r *Run) Trial(ctx context.Context, f canary.FollowUp) {
	r.Turn += f.Steps
	if f.Scenario.ByLength() {
		r.trialAt(ctx, f)
		return
	}
	if f.Scenario == canary.Capacity {
		r.capacity(ctx, true)
		return
	}
	r.inTurn(ctx, r.step(canary.Ladder, r.fit(followerTokens, 4)))
	switch f.Scenario {
	case canary.Return:
		r.returnAlone(ctx)
	case canary.Control:
		r.control(ctx)
	}
	for _, s := range byCell {
		if s.scenario == f.Scenario {
			s.run(r, ctx)
		}
	}
}

func (r *Run) trialAt(ctx context.Context, f canary.FollowUp) {
	s := r.step(canary.Ladder, f.NextTokens(r.State.Window))
	s.Delivery.Stream, s.Backend = f.Stream, r.backend(f.Backend)
	if i := slices.IndexFunc(r.Target.Tenants, func(t canary.Tenant) bool { return t.Name == f.Tenant }); i >= 0 {
		// A tenant that got its own text back says that the pool is full of it. What
		// is left to learn is whether a stranger gets it too.
		if s.Tenant = r.Target.Tenants[i]; f.Kind == canary.CrossRequestLeak {
			s.Tenant = r.other(s.Tenant)
		}
	}
	if s.Tokens == f.Tokens {
		s.Scenario, s.Band = f.Scenario, f.Band
	}
	if s.Band.Past() {
		s.Scenario, s.Purpose, s.Delivery.Stream = canary.Overflow, canary.ToBeRejected, f.Steps%2 == 0
	}
	r.inTurn(ctx, r.donor(f.DonorTokens(s.Tokens), s), s)
}

// Replay sends a recorded probe again with a fresh marker, after a fresh donor:
// the same tenant, backend, length, text and delivery.
func (r *Run) Replay(ctx context.Context, in canary.Intent) {
	s := r.again(in)
	s.MarkerOf, s.Purpose, s.Delivery = 0, in.Purpose, in.Delivery
	r.inTurn(ctx, r.donor(max(canary.ShortestTokens, min(donorTokens, in.Tokens/2)), s), s)
}
