// Package alert puts the store's outbox into words and sends it to the receivers,
// and pages directly while there is no database.
//
// Delivery is at least once. No alert holds reply text, and no error holds a
// receiver's address or token.
package alert

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"crosstalk/internal/base/config"
	"crosstalk/internal/base/wait"
	"crosstalk/store"
)

// Dispatcher delivers alerts. It is safe for concurrent use, and any number of
// replicas may run one.
type Dispatcher struct {
	store    *store.Store
	log      *slog.Logger
	now      func() time.Time
	settings atomic.Pointer[settings]

	completed, configured chan struct{}
	direct                directQueue
}

// New returns a Dispatcher that has no receivers until it is configured.
func New(s *store.Store, log *slog.Logger) *Dispatcher {
	d := &Dispatcher{store: s, log: log, now: time.Now, completed: make(chan struct{}, 1), configured: make(chan struct{}, 1)}
	d.direct.wake = make(chan struct{}, 1)
	d.settings.Store(newSettings(&config.Config{}, ""))
	return d
}

// Configure applies cfg, at the start and on every reload, and tells the store
// its routing. Alerts link to pages under baseURL.
func (d *Dispatcher) Configure(cfg *config.Config, baseURL string) {
	s := newSettings(cfg, baseURL)
	d.settings.Swap(s).close() // Before the routing, which flush relies on.
	d.store.SetRouting(s.routing)
	signal(d.configured)
}

// Run does all that time brings about: retries, alerts that fall due, reminders,
// re-sends, the heartbeat and direct pages. It outlasts database
// errors, and returns nil once ctx ends.
func (d *Dispatcher) Run(ctx context.Context) error {
	// Each has a goroutine, so that a database that hangs holds up no direct page.
	var wg sync.WaitGroup
	wg.Go(func() { d.repeat(ctx, time.Second, nil, d.store.PromoteDeliveries) })
	wg.Go(func() { d.repeat(ctx, 10*time.Second, d.configured, d.store.ReviewIncidents) })
	wg.Go(func() { d.repeat(ctx, resendEvery, nil, (&resender{d: d}).resend) })
	wg.Go(func() { d.runHeartbeat(ctx) })
	wg.Go(func() { d.runDirect(ctx) })
	wg.Wait()
	d.settings.Load().close()
	return nil
}

// repeat runs step now, at each interval and when woken. It logs the first of a run of failures.
func (d *Dispatcher) repeat(ctx context.Context, interval time.Duration, wake <-chan struct{}, step func(context.Context, time.Time) error) {
	failing := false
	for range wait.TicksOr(ctx, interval, wake) {
		bounded, cancel := context.WithTimeout(ctx, time.Minute)
		err := step(bounded, d.now())
		cancel()
		if err != nil && !failing && ctx.Err() == nil {
			d.log.Warn("an alerting task failed and will be tried again", "error", err)
		}
		failing = err != nil
	}
}

// signal leaves a token in a channel of one, without waiting.
func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
