package round

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"crosstalk/canary"
	"crosstalk/internal/base/wait"
	"crosstalk/store"
)

const (
	// flushEvery is the longest that an outcome waits for others to share its
	// commit. A finding does not wait.
	flushEvery    = 250 * time.Millisecond
	commitTimeout = 15 * time.Second
	// leakPatience is how long a leak waits for its commit before it pages directly.
	leakPatience = 3 * time.Second
)

// recorder commits one group's outcomes in batches, beside the sending.
type recorder struct {
	urgent chan struct{}
	closed context.CancelFunc
	done   sync.WaitGroup

	mu      sync.Mutex
	pending store.Batch
}

func (s *session) newRecorder(ctx context.Context) *recorder {
	open, closed := context.WithCancel(context.WithoutCancel(ctx))
	r := &recorder{urgent: make(chan struct{}, 1), closed: closed}
	flush := func(last bool) {
		r.mu.Lock()
		batch := r.pending
		r.pending = store.Batch{}
		r.mu.Unlock()
		if batch.Release = last; last || len(batch.Probes) > 0 {
			s.commit(ctx, batch)
		}
	}
	r.done.Go(func() {
		for range wait.TicksOr(open, flushEvery, r.urgent) {
			flush(false)
		}
		flush(true)
	})
	return r
}

func (r *recorder) add(e store.Ended, findings []canary.Finding) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.pending.Probes = append(r.pending.Probes, e)
	r.pending.Findings = append(r.pending.Findings, findings...)
	if len(findings) > 0 {
		select {
		case r.urgent <- struct{}{}:
		default:
		}
	}
}

// close commits what is left, and gives back the group's permits.
func (r *recorder) close() {
	r.closed()
	r.done.Wait()
}

// commit stores a batch even if the round was stopped. If the database will not
// take it, the batch waits on disk, its leaks page directly, and the round sends
// no more.
func (s *session) commit(ctx context.Context, b store.Batch) {
	b.Round, b.Account = s.round, s.account
	for _, f := range b.Findings {
		s.hooks.Finding(f)
	}
	pageDirectly := sync.OnceFunc(func() {
		for _, f := range b.Findings {
			if f.Kind.Verdict() == canary.Leak {
				s.hooks.Unstored(f)
			}
		}
	})
	if len(b.Findings) > 0 {
		defer time.AfterFunc(leakPatience, pageDirectly).Stop()
	}

	err := s.record(ctx, b)
	if err == nil {
		return
	}
	s.halt(fmt.Errorf("%w: %w", errDatabaseDown, err))
	pageDirectly()
	s.log.Error("results could not be stored, and wait for the database", "round_id", s.round.ID, "error", err)
	if err := s.spool.add(b); err != nil {
		s.log.Error("results wait in memory only", "round_id", s.round.ID, "error", err)
	}
}

// record does not try a database that is known to be down: if that hangs, each
// batch would spend the whole timeout in memory, and hold up the next.
func (s *session) record(ctx context.Context, b store.Batch) error {
	if s.downSince.Load() != 0 {
		return errors.New("it is still down")
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), commitTimeout)
	defer cancel()
	err := s.store.Record(ctx, b, s.now())
	if err != nil && ctx.Err() == nil {
		err = s.store.Record(ctx, b, s.now()) // One connection may have been at fault.
	}
	return err
}
