package service

import (
	"context"
	"errors"
	"time"

	"github.com/riverqueue/river"

	"crosstalk/internal/app/round"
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
	// A round records why it was stopped, and River's own cause means nothing to a reader.
	running, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	defer context.AfterFunc(ctx, stop)()
	s := w.service
	err := s.runner.RunQueued(running, job.Args.RoundID, func(target string) *round.Prober { return (*s.probers.Load())[target] })
	if errors.Is(err, round.ErrNotOurs) {
		return river.JobSnooze(time.Second)
	} else if err != nil {
		s.log.Error("a round could not be run or recorded", "round_id", job.Args.RoundID, "error", err)
	}
	return nil // Its lease runs out, and it is then queued again or recorded as failed.
}
