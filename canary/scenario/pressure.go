package scenario

import (
	"context"
	"fmt"
	"time"

	"crosstalk/canary"
)

const (
	pressureWidth = 16
	stormRequests = 48
)

// pressure asks for several pools' worth of memory at once, with long replies, so
// that the engine must queue, preempt and evict. Then it cancels in volume. On a
// faulty engine this can hurt real customers, so it needs Target.Intrusive.
func (r *Run) pressure(ctx context.Context) {
	if r.Target.Caps.Concurrency < 5 {
		r.untested(canary.Pressure, "a full pool, which takes a concurrency of at least 5")
	}
	saturation := make([]Step, pressureWidth)
	for i := range saturation {
		saturation[i] = r.long(r.step(canary.Pressure, r.fit(r.State.Window/5+r.Rand.IntN(r.State.Window/10), 1)), 12).as(canary.AsReceiver)
	}
	r.together(ctx, saturation...)

	tokens := r.fit(cancelledTokens, 4)
	wait, ok := r.measureWait(ctx, canary.Pressure, tokens)
	if !ok {
		return
	}
	storm := make([]Step, stormRequests)
	for i := range storm {
		switch i % 3 {
		case 0:
			storm[i] = r.cancelled(canary.Pressure, tokens, canary.BeforeFirstToken, time.Duration(r.Rand.Float64()*float64(wait)))
		case 1:
			storm[i] = r.cancelled(canary.Pressure, tokens, canary.MidStream, 0)
		default:
			storm[i] = r.step(canary.Pressure, r.fit(followerTokens, 4)).as(canary.AsReceiver)
		}
	}
	r.together(ctx, append(storm, r.listener(canary.Pressure, r.latest))...)
	r.collide(ctx)
}

// collide has two tenants overlap with one request id, which some engines key
// their state by. Others crash on it, and a sound one may reject the second.
func (r *Run) collide(ctx context.Context) {
	for _, stream := range []bool{true, false} {
		first := r.long(r.step(canary.Pressure, canary.ShortestTokens), 8)
		first.Delivery.Stream, first.Delivery.CallerID = stream, fmt.Sprintf("%016x", r.Rand.Uint64())
		second := first
		second.Tenant, second.Prompt.Seed = r.other(first.Tenant), r.Rand.Uint64()
		r.together(ctx, first, second)
	}
}
