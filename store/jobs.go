package store

import (
	"context"
	"database/sql"
	"fmt"
	"log/slog"
	"time"

	"github.com/riverqueue/river"
)

// NewWorker returns a River client that runs this store's jobs once started. A
// process needs exactly one, which must know every kind of job.
func (s *Store) NewWorker(workers *river.Workers, queues map[string]river.QueueConfig) (*river.Client[*sql.Tx], error) {
	poll := river.FetchPollIntervalDefault
	if s.pooled {
		poll = 200 * time.Millisecond // No notification says that there is a job.
	}
	client, err := river.NewClient(s.driver, &river.Config{
		FetchPollInterval: poll,
		Workers:           workers,
		Queues:            queues,
		Logger:            quiet(s.log),
		FetchCooldown:     10 * time.Millisecond,
		// Rounds and deliveries keep their own records; a finished job is of no use.
		CompletedJobRetentionPeriod: 10 * time.Minute,
		CancelledJobRetentionPeriod: 10 * time.Minute,
		JobTimeout:                  45 * time.Second,
		RescueStuckJobsAfter:        time.Minute,
	})
	if err != nil {
		return nil, fmt.Errorf("set up the job queue: %w", err)
	}
	return client, nil
}

// quiet keeps a library's routine chatter out of the log.
func quiet(log *slog.Logger) *slog.Logger { return slog.New(warningsOnly{log.Handler()}) }

type warningsOnly struct{ slog.Handler }

func (h warningsOnly) Enabled(ctx context.Context, level slog.Level) bool {
	return level >= slog.LevelWarn && h.Handler.Enabled(ctx, level)
}

func (h warningsOnly) WithAttrs(attrs []slog.Attr) slog.Handler {
	return warningsOnly{h.Handler.WithAttrs(attrs)}
}

func (h warningsOnly) WithGroup(name string) slog.Handler {
	return warningsOnly{h.Handler.WithGroup(name)}
}
