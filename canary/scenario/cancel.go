package scenario

import (
	"context"
	"slices"
	"time"

	"crosstalk/canary"
)

const (
	cancelledTokens = 8192
	followerTokens  = 1024
	// cancelRetries is how many cancels that came too late are made again.
	cancelRetries = 3
)

// cancelPoints spreads the cancels over a request's life. share is how much of
// the measured wait for the first token passes before the cancel. The less of a
// prompt was computed, the more of its pages are stale; but the earliest may miss it.
var cancelPoints = []struct {
	at    canary.CancelPoint
	share float64
}{
	{canary.DuringUpload, 0},
	{canary.BeforeFirstToken, 0.1},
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
	early, retries := false, cancelRetries
	for i := 0; i < len(cancelPoints); i++ {
		point := cancelPoints[i]
		dropped := r.cancelled(canary.Cancel, tokens, point.at, time.Duration(point.share*float64(wait)))
		steps := []Step{dropped}
		for _, newConnection := range []bool{false, true} {
			s := r.step(canary.Cancel, r.fit(followerTokens, 4)).as(canary.AsReceiver)
			s.Tenant, s.Delivery.NewConnection = r.other(dropped.Tenant), newConnection
			steps = append(steps, s)
		}
		p := r.inTurn(ctx, append(steps, r.listener(canary.Cancel, dropped.Tenant))...)[0]
		if p.Outcome.Status == canary.Unsent {
			return
		}
		if point.at == canary.MidStream && r.Target.Application != nil && p.Outcome.FirstToken == 0 {
			r.alsoUntested(canary.Cancel, "a cancel in mid-stream: the application did not stream")
		}
		if o := p.Outcome; point.at == canary.BeforeFirstToken && o.FirstToken == 0 {
			early = early || o.Status == canary.Cancelled
		} else if point.at == canary.BeforeFirstToken {
			// Too late: the measured wait included queueing. This one is nearer the truth.
			if wait = min(wait, o.Wait()); retries > 0 {
				i, retries = i-1, retries-1
				continue
			}
		}
		r.inTurn(ctx, r.again(p.Intent).as(canary.AsReceiver))
	}
	if !early {
		r.alsoUntested(canary.Cancel, "a cancel before the first token: every reply began too soon")
	}
}

// measureWait times the first token of a prompt of that length. Of two tries it
// takes the shorter, as a queue only ever adds.
func (r *Run) measureWait(ctx context.Context, scenario canary.Scenario, tokens int) (time.Duration, bool) {
	steps := []Step{r.step(scenario, tokens), r.step(scenario, tokens)}
	for i := range steps {
		steps[i].Purpose, steps[i].Delivery.Stream = canary.ToStir, true
	}
	var waits []time.Duration
	for _, p := range r.inTurn(ctx, steps...) {
		if o := p.Outcome; o.Status == canary.Unsent {
			return 0, false
		} else if o.FirstToken > 0 {
			waits = append(waits, o.Wait())
		} else {
			waits = append(waits, o.Duration)
		}
	}
	return slices.Min(waits), true
}

func (r *Run) cancelled(scenario canary.Scenario, tokens int, at canary.CancelPoint, after time.Duration) Step {
	s := r.step(scenario, tokens)
	if at == canary.MidStream {
		s = r.long(s, 8) // So that there is a stream left to cut.
	}
	s.Purpose, s.Role = canary.ToStir, canary.AsDonor
	s.Delivery.Stream, s.Delivery.CancelAt, s.Delivery.CancelAfter = true, at, after
	return s
}
