package evidence

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"crosstalk/internal/base/config"
)

// Configured lists a config's targets, for Options.
func Configured(cfg *config.Config) []string {
	names := make([]string, len(cfg.Targets))
	for i, t := range cfg.Targets {
		names[i] = t.Name
	}
	return names
}

func (k *Keeper) reportChores(cfg *config.Config) []chore {
	var chores []chore
	for _, r := range cfg.Evidence.Reports {
		chores = append(chores, chore{name: "report/" + r.Name, spec: r.Schedule, do: func(ctx context.Context, done, slot time.Time) error {
			return k.writeReport(ctx, r, Options{Targets: r.Targets, Configured: Configured(cfg)}, done, slot)
		}})
	}
	return chores
}

// writeReport writes a pack of the whole days from the last slot done to this one,
// or of the day so far if both are on one day. Its folder appears only when whole.
func (k *Keeper) writeReport(ctx context.Context, r config.Report, o Options, done, slot time.Time) error {
	const day = 24 * time.Hour
	o.From, o.To = done.Truncate(day), slot.Truncate(day).Add(-day)
	name := r.Name + "-" + o.From.Format(time.DateOnly) + "-to-" + o.To.Format(time.DateOnly)
	if o.To.Before(o.From) {
		o.To, name = o.From, r.Name+"-"+slot.Format(fileTime)
	}
	dir, partial := filepath.Join(r.Dir, name), filepath.Join(r.Dir, "."+name+".partial")
	if _, err := os.Stat(filepath.Join(dir, manifestFile)); err == nil {
		return nil // Its process stopped before it could say so.
	}
	if err := os.RemoveAll(partial); err != nil {
		return fmt.Errorf("remove an unfinished pack: %w", err)
	}
	sum, err := Write(ctx, k.store, o, partial)
	if err != nil {
		return err
	}
	if err := os.Rename(partial, dir); err != nil {
		return fmt.Errorf("name the pack: %w", err)
	}
	k.log.Info("evidence pack written", "dir", dir, "result", sum.Result)
	return nil
}
