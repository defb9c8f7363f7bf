package alert

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"github.com/riverqueue/river"

	"crosstalk/internal/base/receiver"
	"crosstalk/store"
)

const (
	// A job takes no new message after jobSpan, so that it ends within River's timeout.
	jobSpan = 15 * time.Second
	// giveUpAfter is how long a delivery is retried.
	giveUpAfter    = 24 * time.Hour
	longestBackoff = time.Minute
)

// Register adds the delivery worker, and returns the queues that it needs.
func (d *Dispatcher) Register(workers *river.Workers) map[string]river.QueueConfig {
	river.AddWorker(workers, river.WorkFunc(func(ctx context.Context, job *river.Job[store.DeliveryJob]) error {
		if err := d.flush(ctx, job.Args.Receiver, ""); err != nil && ctx.Err() == nil {
			d.log.Warn("deliveries were interrupted and will be tried again", "receiver", job.Args.Receiver, "error", err)
		}
		return nil // The outbox queues a new job for whatever is left.
	}))
	// A receiver occupies at most four workers, however slow it is.
	return map[string]river.QueueConfig{store.DeliveryQueue: {MaxWorkers: 256}}
}

// Flush tries once to send what is due to every receiver. It is for a process
// that is stopping, and whose workers take no more jobs.
func (d *Dispatcher) Flush(ctx context.Context) {
	var wg sync.WaitGroup
	for receiver := range d.settings.Load().receivers {
		wg.Go(func() { _ = d.flush(ctx, receiver, "") }) // What is left stays in the outbox.
	}
	wg.Wait()
}

// flush sends what is due to a receiver, or only one drill's page. Its errors are
// the database's; a receiver's are recorded with the delivery.
func (d *Dispatcher) flush(ctx context.Context, receiver, drillID string) error {
	for start := time.Now(); time.Since(start) < jobSpan; {
		r, known := d.settings.Load().receivers[receiver]
		if !known {
			return nil // Another replica's config may have it.
		}
		m, err := d.store.ClaimMessage(ctx, receiver, drillID, d.now())
		if errors.Is(err, store.ErrNotFound) {
			return nil
		} else if err != nil {
			return err
		}
		// After a reload meanwhile, the message may be on record under the new address.
		s := d.settings.Load()
		attempt := d.attempt(ctx, cmp.Or(s.receivers[receiver], r), m, s.baseURL)
		// What was sent is recorded even during shutdown, or it would be sent again.
		recording, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
		err = d.store.EndAttempt(recording, m, attempt, d.now())
		cancel()
		if err != nil {
			return err
		}
	}
	return nil
}

// attempt sends m once, and decides whether and when to try again.
func (d *Dispatcher) attempt(ctx context.Context, r *receiver.Receiver, m store.Message, at site) store.Attempt {
	if m.Notice == store.NoticeDrill && d.now().Sub(m.CreatedAt) > drillShelfLife {
		return store.Attempt{Error: "nothing was there to send it in time"}
	}
	thread, f := r.Send(ctx, compose(m, at, d.now()))
	if f == nil {
		d.log.Info("alert sent", "receiver", r.Name, "notice", m.Notice, "message", m.Key)
		return store.Attempt{Thread: thread}
	}
	a, now := store.Attempt{Error: f.Text}, d.now()
	if !f.Permanent && m.Notice != store.NoticeDrill && now.Sub(m.DueAt) < giveUpAfter {
		a.RetryAt = now.Add(max(backoff(m.Attempt), f.RetryAfter))
	}
	d.log.Warn("alert not sent", "receiver", r.Name, "notice", m.Notice, "message", m.Key,
		"attempt", m.Attempt, "will_retry", !a.RetryAt.IsZero(), "error", f.Text)
	return a
}

// backoff is the wait after that many attempts: a second, then doubling.
func backoff(attempts int) time.Duration {
	return min(time.Second<<min(attempts-1, 10), longestBackoff)
}
