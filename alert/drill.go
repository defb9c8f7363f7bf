package alert

import (
	"context"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"crosstalk/internal/base/wait"
	"crosstalk/store"
)

const (
	// serverPatience is how long a drill waits for a server to take its pages.
	serverPatience = 3 * time.Second
	// drillShelfLife keeps an abandoned drill from paging someone much later.
	drillShelfLife = 2 * time.Minute
)

// DrillResult is how a test page fared at one receiver.
type DrillResult struct {
	store.Delivery
	// Local reports that no server took the page, so this process sent it.
	Local bool
}

// Drill sends a test page to each of the named receivers through the outbox, and
// waits for the results. Each page gets one attempt. A running server sends it
// if there is one, so that its own secrets and network are what is tested.
func (d *Dispatcher) Drill(ctx context.Context, receivers []string, actor string) ([]DrillResult, error) {
	start := d.now()
	id, err := d.store.StartDrill(ctx, receivers, actor, start)
	if err != nil {
		return nil, err
	}
	local := map[string]bool{}
	for {
		deliveries, err := d.store.DrillDeliveries(ctx, id)
		if err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(deliveries, func(x store.Delivery) bool { return x.EndedAt.IsZero() }) {
			results := make([]DrillResult, len(deliveries))
			for i, x := range deliveries {
				results[i] = DrillResult{x, local[x.Receiver]}
			}
			return results, nil
		}
		var senders errgroup.Group
		for _, x := range deliveries {
			if x.EndedAt.IsZero() && d.now().Sub(start) >= serverPatience {
				local[x.Receiver] = x.Attempts == 0
				senders.Go(func() error { return d.flush(ctx, x.Receiver, id) })
			}
		}
		if err := senders.Wait(); err != nil {
			return nil, err
		}
		if !wait.Sleep(ctx, 100*time.Millisecond) {
			return nil, ctx.Err()
		}
	}
}
