// Package alert sends the store's outbox to Slack, PagerDuty, Alertmanager and
// webhooks, and pages directly while there is no database.
//
// Delivery is at least once. No alert holds reply text, and no error holds a
// receiver's address or token.
package alert

import (
	"context"
	"log/slog"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"crosstalk/canary"
	"crosstalk/internal/config"
	"crosstalk/store"
)

// Dispatcher delivers alerts. It is safe for concurrent use, and any number of
// replicas may run one.
type Dispatcher struct {
	store    *store.Store
	log      *slog.Logger
	client   *http.Client
	now      func() time.Time
	settings atomic.Pointer[settings]

	completed chan struct{}
	direct    directQueue
}

// settings is one reading of the config. It never changes.
type settings struct {
	receivers map[string]config.Receiver
	routing   store.Routing
	labels    map[string]map[string]string // By target.
	heartbeat canary.Secret
	baseURL   string
}

// messagesOf lists the receivers that people read. Programs get a message for each incident.
var messagesOf = map[config.ReceiverType]store.Messages{config.Slack: store.PerGroupSparingly, config.PagerDuty: store.PerGroup}

// New returns a Dispatcher that has no receivers until it is configured.
func New(s *store.Store, log *slog.Logger) *Dispatcher {
	d := &Dispatcher{store: s, log: log, client: newClient(), now: time.Now, completed: make(chan struct{}, 1)}
	d.direct.wake = make(chan struct{}, 1)
	d.settings.Store(&settings{})
	return d
}

// Configure applies cfg, at the start and on every reload, and tells the store
// its routing. Alerts link to pages under baseURL.
func (d *Dispatcher) Configure(cfg *config.Config, baseURL string) {
	s := &settings{
		receivers: map[string]config.Receiver{},
		routing:   store.Routing{Severity: cfg.Alerting.Severity, RemindEvery: cfg.Alerting.RemindEvery},
		labels:    map[string]map[string]string{},
		heartbeat: cfg.Alerting.HeartbeatURL,
		baseURL:   strings.TrimRight(baseURL, "/"),
	}
	s.routing.Grouping = canary.Grouping{By: cfg.Alerting.GroupBy, Within: cfg.Alerting.GroupWithin}
	for _, r := range cfg.Alerts {
		s.receivers[r.Name] = r
		s.routing.Routes = append(s.routing.Routes, store.Route{Receiver: r.Name, Severities: r.Severities, Labels: r.Labels, Messages: messagesOf[r.Type]})
	}
	for _, t := range cfg.Targets {
		s.labels[t.Name] = t.Labels
	}
	d.settings.Store(s)
	d.store.SetRouting(s.routing)
}

// Run does all that time brings about: retries, alerts that fall due, reminders,
// Alertmanager's re-sends, the heartbeat and direct pages. It outlasts database
// errors, and returns nil once ctx ends.
func (d *Dispatcher) Run(ctx context.Context) error {
	// Each has a goroutine, so that a database that hangs holds up no direct page.
	var wg sync.WaitGroup
	wg.Go(func() { d.repeat(ctx, time.Second, d.store.PromoteDeliveries) })
	wg.Go(func() { d.repeat(ctx, 10*time.Second, d.store.ReviewIncidents) })
	wg.Go(func() { d.repeat(ctx, resendEvery, (&resender{d: d}).resend) })
	wg.Go(func() { d.runHeartbeat(ctx) })
	wg.Go(func() { d.runDirect(ctx) })
	wg.Wait()
	d.client.CloseIdleConnections()
	return nil
}

// repeat runs step now and at each interval. It logs the first of a run of failures.
func (d *Dispatcher) repeat(ctx context.Context, interval time.Duration, step func(context.Context, time.Time) error) {
	for failing := false; ; {
		bounded, cancel := context.WithTimeout(ctx, time.Minute)
		err := step(bounded, d.now())
		cancel()
		if err != nil && !failing && ctx.Err() == nil {
			d.log.Warn("an alerting task failed and will be tried again", "error", err)
		}
		failing = err != nil
		if !sleep(ctx, interval) {
			return
		}
	}
}

// sleep reports whether ctx outlasted the wait.
func sleep(ctx context.Context, wait time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(wait):
		return true
	}
}

// signal leaves a token in a channel of one, without waiting.
func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
