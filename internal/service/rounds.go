package service

import (
	"context"
	"time"

	"github.com/riverqueue/river"

	"crosstalk/internal/round"
	"crosstalk/store"
)

// roundQueues says how many rounds of each sort one replica runs at once. Short
// ones never wait. Deep ones take turns, so that many targets do not send their
// longest prompts together.
func roundQueues(targets int) map[string]river.QueueConfig {
	return map[string]river.QueueConfig{
		store.ShortQueue:    {MaxWorkers: 2000},
		store.DeepQueue:     {MaxWorkers: max(4, targets/25)},
		store.FollowUpQueue: {MaxWorkers: max(16, targets/10)},
	}
}

type roundWorker struct {
	river.WorkerDefaults[store.RoundJob]
	service *Service
}

// Timeout only frees the job row of a process that was killed. What ends a round
// is its lease.
func (*roundWorker) Timeout(*river.Job[store.RoundJob]) time.Duration { return 24 * time.Hour }

func (w *roundWorker) Work(ctx context.Context, job *river.Job[store.RoundJob]) error {
	s := w.service
	err := s.runner.RunQueued(ctx, job.Args.RoundID, func(target string) *round.Prober { return (*s.probers.Load())[target] })
	if err != nil {
		s.log.Error("a round could not be run or recorded", "round_id", job.Args.RoundID, "error", err)
	}
	return nil // Its lease runs out, and it is then queued again or recorded as failed.
}

const (
	scheduleEvery  = 200 * time.Millisecond
	housekeepEvery = time.Second
	pruneEvery     = time.Hour
	choreTimeout   = time.Minute
	// outageAfter is how long the database must be down before that alerts. A
	// restart or a failover is shorter.
	outageAfter = 20 * time.Second
)

// schedule hands out slots as they fall due.
func (s *Service) schedule(ctx context.Context) {
	every(ctx, scheduleEvery, func() {
		if up, _ := s.runner.Database(); up {
			s.chore(ctx, s.store.HandOutSlots)
		}
	})
}

// housekeep does what time alone calls for, and alerts when the database is down.
func (s *Service) housekeep(ctx context.Context) {
	var pruned time.Time
	alerted := false
	every(ctx, housekeepEvery, func() {
		up, since := s.runner.Database()
		if !up {
			if !alerted && !since.IsZero() && time.Since(since) >= outageAfter {
				s.alerts.DatabaseDown(ctx, since)
				alerted = true
			}
			return
		}
		if alerted {
			s.alerts.DatabaseUp(ctx)
			alerted = false
		}
		s.chore(ctx, s.store.ReviewTargets)
		// After an outage every lease looks expired. Living replicas need a moment
		// to renew theirs, and to store the results that they kept.
		if time.Since(since) > store.Lease/2 {
			s.chore(ctx, s.store.ReapRounds)
		}
		if time.Since(pruned) > pruneEvery {
			s.chore(ctx, s.store.PruneRollups)
			pruned = time.Now()
		}
	})
}

func (s *Service) chore(ctx context.Context, do func(context.Context, time.Time) error) {
	limited, cancel := context.WithTimeout(ctx, choreTimeout)
	defer cancel()
	if err := do(limited, time.Now()); err != nil && ctx.Err() == nil {
		s.log.Error("a periodic task failed, and will be tried again", "error", err)
	}
}

// every calls fn now and then at each interval, until ctx ends.
func every(ctx context.Context, interval time.Duration, fn func()) {
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	for ctx.Err() == nil {
		fn()
		select {
		case <-ticker.C:
		case <-ctx.Done():
		}
	}
}
