package evidence

import (
	"context"
	"errors"
	"time"

	"crosstalk/internal/base/config"
	"crosstalk/store"
)

// Expire applies retention now. A Keeper does so by itself.
func Expire(ctx context.Context, s *store.Store, keep config.Retention) (store.Expired, error) {
	if min(keep.Replies, keep.Probes, keep.Incidents) <= 0 {
		return store.Expired{}, errors.New("apply retention: a period is not set") // It never means keep nothing.
	}
	now := time.Now()
	return s.Expire(ctx, store.Cutoffs{Replies: now.Add(-keep.Replies), Probes: now.Add(-keep.Probes), Incidents: now.Add(-keep.Incidents)}, now)
}

func (k *Keeper) retentionChores(cfg *config.Config) []chore {
	keep := cfg.Retention
	shortest := min(keep.Replies, keep.Probes, keep.Incidents)
	if shortest <= 0 {
		return nil
	}
	spec := "@daily"
	switch {
	case shortest < time.Hour:
		spec = "@every " + max(shortest/4, time.Second).Truncate(time.Second).String()
	case shortest < 7*24*time.Hour:
		spec = "@every 15m"
	}
	return []chore{{name: "retention", spec: spec, atOnce: true, do: func(ctx context.Context, _, _ time.Time) error {
		n, err := Expire(ctx, k.store, keep)
		if n != (store.Expired{}) {
			k.log.Info("records expired", "replies", n.Replies, "rounds", n.Rounds, "probes", n.Probes, "findings", n.Findings, "events", n.Events)
		}
		return err
	}}}
}
