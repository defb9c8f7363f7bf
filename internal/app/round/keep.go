package round

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"crosstalk/canary"
	"crosstalk/internal/base/wait"
	"crosstalk/store"
)

// Reasons why a round is cut short. Each becomes the round's recorded reason.
var (
	errPaused       = errors.New("the target was paused")
	errLeaseLost    = errors.New("its lease ran out")
	errDatabaseDown = errors.New("the database could not be reached")
	errReplaced     = errors.New("the target's endpoint was changed or removed in the config")
)

const (
	keepEvery = 500 * time.Millisecond
	// keepTimeout is how long the database may take before it counts as down.
	keepTimeout = 10 * time.Second
)

// Keep looks after running rounds until ctx ends. It renews their leases, stops
// those of paused targets, notices when the database is down, and stores what
// waited on disk once it is back.
func (r *Runner) Keep(ctx context.Context) {
	var renewed time.Time
	for range wait.Ticks(ctx, keepEvery) {
		renew := time.Since(renewed) > store.Lease/5
		err := r.keep(ctx, renew)
		now := r.now().UnixNano()
		for _, since := range []*atomic.Int64{&r.upSince, &r.downSince} {
			if since.Load() > now { // The clock has stepped back.
				since.Store(now)
			}
		}
		switch {
		case ctx.Err() != nil:
		case err != nil:
			if r.upSince.Store(0); r.downSince.CompareAndSwap(0, now) {
				r.log.Error("the database cannot be reached or written; no probe leaves until it is back", "error", err)
			}
		default:
			if r.upSince.CompareAndSwap(0, now); r.downSince.Swap(0) != 0 {
				r.log.Info("the database is back")
			}
			if renew {
				renewed = time.Now()
			}
		}
	}
}

func (r *Runner) keep(ctx context.Context, renew bool) error {
	ctx, cancel := context.WithTimeout(ctx, keepTimeout)
	defer cancel()
	r.mu.Lock()
	running := maps.Clone(r.running)
	r.mu.Unlock()

	paused, err := r.store.PausedTargets(ctx)
	if err != nil {
		return err
	}
	for _, s := range running {
		if slices.Contains(paused, s.round.Target) {
			s.interrupt(errPaused)
		}
	}
	if renew {
		held, err := r.store.RenewLeases(ctx, slices.Sorted(maps.Keys(running)), r.now())
		if err != nil {
			return err
		}
		for id, s := range running {
			if !slices.Contains(held, id) {
				s.interrupt(errLeaseLost)
			}
		}
	}
	return r.spool.replay(ctx, r.log, r.now())
}

// Database reports since when the database has been answering, or since when it
// has not. The time is zero until Keep has looked.
func (r *Runner) Database() (up bool, since time.Time) {
	if down := r.downSince.Load(); down != 0 {
		return false, time.Unix(0, down)
	}
	if at := r.upSince.Load(); at != 0 {
		return true, time.Unix(0, at)
	}
	return false, time.Time{}
}

// Abandon stops the rounds that probe old's endpoint, and keeps their results out
// of the target's state: it no longer stands for that endpoint.
func (r *Runner) Abandon(old canary.Target) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, s := range r.running {
		if s.round.Target == old.Name && s.prober.target.SameEndpoint(old) {
			s.interrupt(errReplaced)
		}
	}
}
