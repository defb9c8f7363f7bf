package scenario

import (
	"context"

	"crosstalk/canary"
)

// controlTries keeps a model that fumbles from making the target blind. What a
// filter stops counts as half a try.
const controlTries = 4

// control proves that a leak would be caught. Its marker is not declared to the
// scanner, so the model's echo of it must be found, and traced through the store,
// exactly as a foreign one would be.
func (r *Run) control(ctx context.Context) {
	if !r.Target.Runs(canary.Control) {
		return
	}
	for tries := 0.0; tries < controlTries; tries++ {
		s := r.step(canary.Control, canary.ShortestTokens)
		s.Purpose = canary.ToBeCaught
		if tries == 0 && r.listened.Name != "" {
			s.Tenant = r.listened // The next listener then listens the other way.
		}
		if o := r.inTurn(ctx, s)[0].Outcome; o.Caught || o.Status == canary.Unsent {
			return
		} else if o.Mark == canary.Intervention {
			tries -= 0.5
		}
	}
}
