package evidence

import (
	"archive/zip"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"time"

	"crosstalk/evidence/ledger"
	"crosstalk/evidence/summary"
	"crosstalk/store"
)

// Options says what a pack is of.
type Options struct {
	// From and To are times on its first and last UTC days. The first must have begun.
	From, To time.Time
	// Targets chooses targets. Empty means all.
	Targets []string
	// Configured names the targets in the config, so that one which has never been
	// probed is reported as having no data. It is optional.
	Configured []string
	// Progress, if set, is told how many of the records have been written.
	Progress func(done, total int64)
	// CompressAbove is the number of records past which the records and their tables
	// are gzipped. Zero means 100,000: smaller tables open in a spreadsheet as they are.
	CompressAbove int64
}

// invalidOptions is a store.ErrInvalid.
type invalidOptions struct{ error }

func (invalidOptions) Unwrap() error { return store.ErrInvalid }

// scope checks the options, and returns the pack's scope and its logs.
func (o Options) scope(ctx context.Context, s *store.Store) (summary.Scope, []string, error) {
	day := func(t time.Time) ledger.Time { return ledger.TimeOf(t.UTC().Truncate(24 * time.Hour)) }
	scope := summary.Scope{From: day(o.From), To: day(o.To), Made: ledger.TimeOf(time.Now()), AllTargets: len(o.Targets) == 0}
	switch {
	case o.From.UTC().Year() < 1970 || o.To.UTC().Year() < 1970 || o.To.UTC().Year() > 9999:
		return scope, nil, invalidOptions{errors.New("give the period's first and last days, from 1970 on")}
	case scope.To < scope.From:
		return scope, nil, invalidOptions{fmt.Errorf("the period ends on %s, before it starts on %s; swap the two",
			o.To.UTC().Format(time.DateOnly), o.From.UTC().Format(time.DateOnly))}
	case !scope.Begun():
		return scope, nil, invalidOptions{fmt.Errorf("the period has not begun: it starts on %s, and today is %s in UTC; choose today or an earlier day",
			o.From.UTC().Format(time.DateOnly), scope.Made.UTC().Format(time.DateOnly))}
	}
	logs, err := s.Logs(ctx)
	if err != nil {
		return scope, nil, err
	}
	logs, scope.Targets = append(logs, o.Configured...), distinct(o.Configured)
	if !scope.AllTargets {
		for _, name := range o.Targets {
			if name == ledger.Administration || !slices.Contains(logs, name) {
				return scope, nil, invalidOptions{fmt.Errorf("no target named %.60q is configured or was ever probed; check its spelling", name)}
			}
		}
		logs, scope.Targets = append([]string{ledger.Administration}, o.Targets...), distinct(o.Targets)
	}
	return scope, distinct(logs), nil
}

func distinct(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }

// Write writes a pack into dir, which must be new or empty, having first entered
// what is queued in the ledger. It refuses with store.ErrAltered, naming the
// record, if the database no longer holds what the ledger says. After any error
// nothing of the pack is left.
func Write(ctx context.Context, s *store.Store, o Options, dir string) (*summary.Summary, error) {
	scope, logs, err := o.scope(ctx, s)
	if err != nil {
		return nil, err
	}
	f, err := newFolder(dir)
	if err != nil {
		return nil, err
	}
	p := &packer{store: s, folder: f, manifest: manifest{Format: summary.Format, Build: build(), Scope: scope}, progress: o.Progress}
	p.compressAbove = cmp.Or(o.CompressAbove, 100_000)
	sum, err := p.write(ctx, logs)
	if err != nil {
		f.discard()
		return nil, fmt.Errorf("no pack was written: %w", err)
	}
	return sum, nil
}

// WriteZip writes a pack to w as a zip file. The pack is finished in the system's
// temporary directory first, so that w gets nothing if it is refused.
func WriteZip(ctx context.Context, s *store.Store, o Options, w io.Writer) error {
	dir, err := os.MkdirTemp("", "crosstalk-pack-")
	if err != nil {
		return fmt.Errorf("make a folder for the pack: %w", err)
	}
	defer os.RemoveAll(dir)
	if _, err := Write(ctx, s, o, dir); err != nil {
		return err
	}
	z := zip.NewWriter(w)
	if err := errors.Join(z.AddFS(os.DirFS(dir)), z.Close()); err != nil {
		return fmt.Errorf("send the pack: %w", err)
	}
	return nil
}

// untested returns what the targets' states say is not tried.
func untested(ctx context.Context, s *store.Store, targets []*summary.Target) (map[string][]string, error) {
	all := map[string][]string{}
	for _, t := range targets {
		state, err := s.State(ctx, t.Name)
		if errors.Is(err, store.ErrNotFound) {
			continue
		} else if err != nil {
			return nil, err
		}
		for _, what := range slices.Sorted(maps.Keys(state.Untested)) {
			all[t.Name] = append(all[t.Name], what+": "+state.Untested[what])
		}
		for _, c := range state.Cells {
			if c.OutOfReach != "" {
				all[t.Name] = append(all[t.Name], c.Key().String()+": "+c.OutOfReach)
			}
		}
	}
	return all, nil
}
