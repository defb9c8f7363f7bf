package scenario

import (
	"context"
	"time"

	"crosstalk/canary"
)

const (
	cancelledTokens = 8192
	followerTokens  = 1024
)

// cancelPoints spreads the cancels over a request's life. share is how much of
// the measured wait for the first token passes before the cancel.
var cancelPoints = []struct {
	at    canary.CancelPoint
	share float64
}{
	{canary.DuringUpload, 0},
	{canary.BeforeFirstToken, 0.2},
	{canary.BeforeFirstToken, 0.35},
	{canary.BeforeFirstToken, 0.5},
	{canary.BeforeFirstToken, 0.6},
	{canary.BeforeFirstToken, 0.7},
	{canary.BeforeFirstToken, 0.85},
	{canary.MidStream, 0},
}

// cancel drops requests at each stage. Other tenants follow at once, on a kept
// and on a new connection, into whatever the engine freed too early. Then the
// prompt is resent unchanged, into whatever it cached too early.
func (r *Run) cancel(ctx context.Context) {
	tokens := r.fit(cancelledTokens, 2)
	wait, ok := r.measureWait(ctx, canary.Cancel, tokens)
	if !ok {
		return
	}
	early := false
	for _, point := range cancelPoints {
		dropped := r.cancelled(canary.Cancel, tokens, point.at, time.Duration(point.share*float64(wait)))
		steps := []Step{dropped}
		for _, newConnection := range []bool{false, true} {
			s := r.step(canary.Cancel, r.fit(followerTokens, 4))
			s.Tenant, s.Delivery.NewConnection = r.other(dropped.Tenant), newConnection
			steps = append(steps, s)
		}
		p := r.inTurn(ctx, steps...)[0]
		if p.Outcome.Status == canary.Unsent {
			return
		}
		early = early || point.at == canary.BeforeFirstToken && p.Outcome.Status == canary.Cancelled && p.Outcome.FirstToken == 0
		r.inTurn(ctx, r.again(p.Intent))
	}
	if !early {
		r.untested(canary.Cancel, "a cancel before the first token: every reply began too soon")
	}
}

// measureWait times the first token of a prompt of that length.
func (r *Run) measureWait(ctx context.Context, scenario canary.Scenario, tokens int) (time.Duration, bool) {
	s := r.step(scenario, tokens)
	s.Purpose, s.Delivery.Stream = canary.ToStir, true
	o := r.inTurn(ctx, s)[0].Outcome
	if o.FirstToken == 0 {
		return o.Duration, o.Status != canary.Unsent
	}
	return o.Wait(), true
}

func (r *Run) cancelled(scenario canary.Scenario, tokens int, at canary.CancelPoint, after time.Duration) Step {
	s := r.step(scenario, tokens)
	if at == canary.MidStream {
		s = r.long(s, 8) // So that there is a stream left to cut.
	}
	s.Purpose = canary.ToStir
	s.Delivery.Stream, s.Delivery.CancelAt, s.Delivery.CancelAfter = true, at, after
	return s
}
