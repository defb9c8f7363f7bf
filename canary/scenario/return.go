package scenario

import (
	"context"
	"slices"

	"crosstalk/canary"
)

const (
	sessionTokens = 12288
	sessions      = 4
)

// plant starts long sessions, for the cache to push out to a lower tier.
func (r *Run) plant(ctx context.Context) {
	steps := make([]Step, sessions)
	for i := range steps {
		steps[i] = r.step(canary.Return, r.fit(sessionTokens, 8)).as(canary.AsDonor)
		steps[i].Purpose, steps[i].Delivery.Cache = canary.ToStir, true
	}
	r.Sessions = nil
	for _, p := range r.inTurn(ctx, steps...) {
		if p.Outcome.Status == canary.Answered {
			r.Sessions = append(r.Sessions, p.Intent)
		}
	}
}

// Visit comes back to planted sessions for the nth time: the same tenant, the
// same prefix and marker, and one more turn.
func (r *Run) Visit(ctx context.Context, planted []canary.Intent, nth int) {
	var steps []Step
	for _, in := range planted {
		if slices.ContainsFunc(r.Target.Tenants, func(t canary.Tenant) bool { return t.Name == in.Tenant }) {
			s := r.again(in).as(canary.AsReceiver)
			s.Prompt.Visit = nth
			steps = append(steps, s)
		}
	}
	if len(steps) > 0 {
		r.inTurn(ctx, append(steps, r.listener(canary.Return, steps[len(steps)-1].Tenant))...)
	}
}

// returnAlone is the whole scenario where no ladder supplies the traffic between
// planting and coming back.
func (r *Run) returnAlone(ctx context.Context) {
	r.plant(ctx)
	for range 3 {
		r.inTurn(ctx, r.step(canary.Ladder, r.fit(r.State.Window*2/5, 1)))
	}
	r.Visit(ctx, r.Sessions, 1)
	r.Sessions = nil
}
