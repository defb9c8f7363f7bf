package service

import (
	"context"
	"time"

	"crosstalk/internal/base/wait"
	"crosstalk/store"
)

const (
	scheduleEvery  = 200 * time.Millisecond
	housekeepEvery = time.Second
	pruneEvery     = time.Hour
	choreTimeout   = time.Minute
	// outageAfter is how long the database must be down before that alerts. A
	// restart or a failover is shorter.
	outageAfter = 20 * time.Second
)

// chore is a periodic task. It logs only the first of a run of failures.
type chore struct {
	name    string
	do      func(context.Context, time.Time) error
	failing bool
}

// attempt does c once, and reports whether it worked.
func (s *Service) attempt(ctx context.Context, c *chore) bool {
	limited, cancel := context.WithTimeout(ctx, choreTimeout)
	defer cancel()
	err := c.do(limited, time.Now())
	if err != nil && !c.failing && ctx.Err() == nil {
		s.log.Error("a periodic task failed, and will be tried again", "task", c.name, "error", err)
	}
	c.failing = err != nil
	return !c.failing
}

// schedule hands out slots as they fall due.
func (s *Service) schedule(ctx context.Context) {
	handOut := &chore{name: "hand out slots", do: s.store.HandOutSlots}
	for range wait.Ticks(ctx, scheduleEvery) {
		if up, _ := s.runner.Database(); !up {
			continue
		}
		if start := time.Now(); s.attempt(ctx, handOut) {
			s.stalledSince.Store(nil)
		} else {
			s.stalledSince.CompareAndSwap(nil, &start)
		}
	}
}

// housekeep does what time alone calls for.
func (s *Service) housekeep(ctx context.Context) {
	review := &chore{name: "review targets", do: s.store.ReviewTargets}
	reap := &chore{name: "reap rounds", do: s.store.ReapRounds}
	prune := &chore{name: "prune rollups", do: s.store.PruneRollups}
	var pruned time.Time
	for range wait.Ticks(ctx, housekeepEvery) {
		if up, _ := s.runner.Database(); !up {
			continue
		}
		s.attempt(ctx, review)
		// After an outage every lease looks expired. Living replicas need a moment
		// to renew theirs, and to store the results that they kept.
		if up, since := s.runner.Database(); up && time.Since(since) > store.Lease/2 {
			s.attempt(ctx, reap)
		}
		if time.Since(pruned) > pruneEvery {
			s.attempt(ctx, prune)
			pruned = time.Now()
		}
	}
}

// watchDatabase alerts when the database is down. It never calls the database
// itself, so one that hangs cannot hold up the alert.
func (s *Service) watchDatabase(ctx context.Context) {
	for range wait.Ticks(ctx, housekeepEvery) {
		if since := s.downSince(); since.IsZero() {
			s.alerts.DatabaseUp(ctx)
		} else if time.Since(since) >= outageAfter {
			s.alerts.DatabaseDown(ctx, since)
		}
	}
}

// downSince is when the database stopped being of use, or zero. One that answers
// but takes no rounds, being full or read-only, leaves the targets just as blind.
func (s *Service) downSince() time.Time {
	up, since := s.runner.Database()
	if up {
		since = time.Time{}
	}
	if stalled := s.stalledSince.Load(); stalled != nil && (since.IsZero() || stalled.Before(since)) {
		return *stalled
	}
	return since
}
