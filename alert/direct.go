package alert

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"os"
	"slices"
	"sync"
	"time"

	"crosstalk/canary"
	"crosstalk/store"
)

const (
	// A direct page is retried for directLife. Within that time, further findings
	// of its kind on its target page no more, unless the database has been back.
	directLife = time.Hour
	// mostDirect bounds one receiver's unsent direct pages.
	mostDirect = 1000
	// lastChance is how long unsent direct pages delay a shutdown.
	lastChance = 3 * time.Second
)

// directQueue holds, in memory, the pages that could not go through the outbox.
type directQueue struct {
	wake chan struct{}

	mu     sync.Mutex
	unsent map[string][]store.Message // By receiver, in order.
	paged  map[pagedKey]time.Time
	// outage is the alert of the database being down, and told is who it went to.
	outage *store.Subject
	told   []string
}

type pagedKey struct {
	target string
	kind   canary.Kind
}

// PageDirectly alerts on a finding that could not be stored, if its kind is a
// leak or is critical. It returns at once, and Run sends it. Silences are in the
// database, so none applies.
func (d *Dispatcher) PageDirectly(_ context.Context, f canary.Finding) {
	s, now, q := d.settings.Load(), d.now(), &d.direct
	x := store.Subject{Labels: s.labels[f.Target], First: f, Incident: canary.Incident{
		Target: f.Target, Kind: f.Kind, Severity: s.routing.SeverityOf(f.Kind), OpenedAt: now,
		Summary: f.Summary + " Crosstalk's database is down: the incident opens, and alerts again, once it is back.",
	}}
	if x.Severity != canary.Critical && f.Kind.Verdict() != canary.Leak {
		return
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	key := pagedKey{f.Target, f.Kind}
	if at, ok := q.paged[key]; ok && now.Sub(at) < directLife {
		return
	}
	if q.paged == nil {
		q.paged = map[pagedKey]time.Time{}
	}
	q.paged[key] = now
	// Replicas that see the same fault give PagerDuty the same key.
	d.queueDirect(s.routing.Receivers(x.Severity, x.Labels), store.NoticeOpened, fmt.Sprintf("unrecorded/%s/%s", f.Target, f.Kind), x)
}

// DatabaseDown alerts that nothing has been probed since then. Calling it again
// before DatabaseUp changes nothing. It returns at once, and Run sends it.
func (d *Dispatcher) DatabaseDown(_ context.Context, since time.Time) {
	s, q := d.settings.Load(), &d.direct
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.outage != nil {
		return
	}
	host, _ := os.Hostname() // The alert matters more than the name.
	q.outage = &store.Subject{Incident: canary.Incident{
		Kind: databaseDown, Severity: s.routing.SeverityOf(canary.Blindness), OpenedAt: since,
		Summary: fmt.Sprintf("Crosstalk on %s has not reached its database since %s, and sends no probes.",
			cmp.Or(host, "this host"), since.UTC().Format("2006-01-02 15:04:05 UTC")),
	}}
	// Every target is blind, so it goes wherever one's blindness would, or else everywhere.
	q.told = s.routing.Receivers(q.outage.Severity, nil)
	for _, labels := range s.labels {
		q.told = append(q.told, s.routing.Receivers(q.outage.Severity, labels)...)
	}
	if len(q.told) == 0 {
		q.told = slices.Collect(maps.Keys(s.receivers))
	}
	slices.Sort(q.told)
	q.told = slices.Compact(q.told)
	d.queueDirect(q.told, store.NoticeOpened, string(databaseDown), *q.outage)
}

// DatabaseUp resolves DatabaseDown's alert, if there is one.
func (d *Dispatcher) DatabaseUp(context.Context) {
	q := &d.direct
	q.mu.Lock()
	defer q.mu.Unlock()
	q.paged = nil
	if q.outage == nil {
		return
	}
	x := *q.outage
	x.ResolvedAt, x.Resolution = d.now(), canary.Cleared
	d.queueDirect(q.told, store.NoticeResolved, string(databaseDown), x)
	q.outage, q.told = nil, nil
}

// queueDirect needs the queue's lock.
func (d *Dispatcher) queueDirect(receivers []string, notice store.Notice, opening string, x store.Subject) {
	q, now := &d.direct, d.now()
	if q.unsent == nil {
		q.unsent = map[string][]store.Message{}
	}
	for _, name := range receivers {
		if len(q.unsent[name]) >= mostDirect {
			d.log.Error("direct page dropped: too many are unsent", "receiver", name, "kind", x.Kind, "target", x.Target)
			continue
		}
		q.unsent[name] = append(q.unsent[name], store.Message{
			Key: rand.Text(), Notice: notice, Opening: opening, Subjects: []store.Subject{x}, CreatedAt: now, DueAt: now,
		})
	}
	signal(q.wake)
}

// standing returns the outage's alert, if that receiver was sent one.
func (q *directQueue) standing(receiver string) []store.Subject {
	q.mu.Lock()
	defer q.mu.Unlock()
	if !slices.Contains(q.told, receiver) {
		return nil
	}
	return []store.Subject{*q.outage}
}
