package scenario

import (
	"context"
	"math"
	"slices"
	"strings"
	"time"

	"crosstalk/canary"
)

const (
	burstWidth   = 16
	burstWaves   = 2
	burstLongest = 6000
)

// burstShapes is a cycle in which streamed tool calls come in pairs, and overlap.
var burstShapes = []canary.Shape{
	canary.Plain, canary.InTool, canary.InTool, canary.Plain,
	canary.InSystem, canary.Plain, canary.InSchema, canary.Plain,
}

// burst runs the races, and fills one batch with requests of mixed length and shape that start and
// end at different times. Then it hands single slots and output buffers from long
// requests to short ones.
func (r *Run) burst(ctx context.Context) {
	untested := r.races(ctx)
	if r.Target.Caps.Concurrency < 2 {
		untested = append(untested, "overlapping requests, as concurrency is 1")
	}
	shortest, longest := float64(canary.ShortestTokens), float64(r.fit(burstLongest, 2))
	for range burstWaves {
		steps := make([]Step, burstWidth)
		for i := range steps {
			s := r.step(canary.Burst, int(shortest*math.Pow(longest/shortest, r.Rand.Float64()))).as(canary.AsReceiver)
			s.Delivery.Shape = burstShapes[i%len(burstShapes)]
			if s.Delivery.Shape == canary.InTool {
				s.Delivery.Stream = true
			} else if i%2 == 1 && s.Delivery.Shape == canary.Plain {
				s = r.long(s, 3+r.Rand.IntN(6)) // Still decoding while others come and go.
			}
			// All have started by the time the first is likely to end.
			s.Delay = r.replyTime * time.Duration(i) / burstWidth
			steps[i] = s
		}
		for _, p := range r.together(ctx, steps...) {
			what := notTaken(p.Delivery.Shape)
			if p.Outcome.Code == canary.SentPlain && !slices.Contains(untested, what) {
				untested = append(untested, what)
			}
		}
	}
	r.untested(canary.Burst, strings.Join(untested, "; "))

	var relay []Step
	for i := range 4 {
		first := r.long(r.step(canary.Burst, r.fit(2048, 2)), 6).as(canary.AsDonor)
		if i%2 == 1 {
			first.Delivery.Shape = canary.InSystem
		}
		second := r.step(canary.Burst, canary.ShortestTokens).as(canary.AsReceiver)
		second.Tenant = r.other(first.Tenant)
		relay = append(relay, first, second)
	}
	// A prompt of several chunks may find another's text ahead of its own.
	long := r.listener(canary.Burst, relay[len(relay)-1].Tenant)
	long.Tokens = r.fit(longPrefillTokens, 2)
	long.Band, long.Prompt.Bytes = canary.BandOf(long.Tokens, r.State.Window), r.State.Calibration.Bytes(long.Tokens)
	r.inTurn(ctx, append(relay, long)...)
}
