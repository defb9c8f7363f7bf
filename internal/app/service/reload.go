package service

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"reflect"
	"slices"
	"time"

	"crosstalk/internal/app/discovery"
	"crosstalk/internal/app/round"
	"crosstalk/internal/base/change"
	"crosstalk/internal/base/config"
	"crosstalk/internal/base/wait"
	"crosstalk/store"
)

// apply reads cfg's model lists, records what has changed, and puts it into force.
func (s *Service) apply(ctx context.Context, cfg *config.Config, via change.Via) error {
	readings := discovery.Read(ctx, cfg.Templates)
	s.applying.Lock()
	defer s.applying.Unlock()
	now, id := time.Now(), store.SnapshotID(slices.Concat(cfg.Targets, cfg.Templates))
	if err := s.store.ServeTemplates(ctx, cfg.Templates, id, now); err != nil {
		return err
	}
	w, err := s.withReadings(ctx, written{Config: cfg, id: id}, readings, now)
	if err != nil {
		return err
	}
	return s.putInForce(w, func(whole *config.Config) error {
		settings := *cfg
		settings.Targets = nil // Each has a snapshot of its own.
		if err := s.store.RecordSettingsVia(ctx, settings, via, now); err != nil {
			return err
		}
		if err := s.store.RecordSecrets(ctx, cfg, via, now); err != nil {
			return err
		}
		return s.store.Serve(ctx, store.Serving{Targets: whole.Targets, Templates: cfg.Templates, Listings: w.listings, Via: via}, time.Now())
	})
}

// putInForce has this process probe by w, once serve has stored it. If that fails,
// the process goes on as it was. The caller holds s.applying.
func (s *Service) putInForce(w *written, serve func(*config.Config) error) error {
	cfg := discovery.Expand(w.Config, w.listings)
	var old map[string]*round.Prober
	if p := s.probers.Load(); p != nil {
		old = *p
	}
	probers := make(map[string]*round.Prober, len(cfg.Targets))
	for _, t := range cfg.Targets {
		p := old[t.Name]
		if p == nil || !reflect.DeepEqual(p.Target(), t) {
			var err error
			if p, err = round.NewProber(t); err != nil {
				return err
			} else if t.Trouble != "" {
				s.log.Warn("a target cannot be probed", "target", t.Name, "reason", t.Trouble)
			}
		}
		probers[t.Name] = p
	}

	// The new probers must be in place before the store makes their first rounds due.
	s.probers.Store(&probers)
	s.alerts.Configure(cfg, s.urlFor(cfg))
	if err := serve(cfg); err != nil {
		if before := s.config.Load(); before != nil {
			s.probers.Store(&old)
			s.alerts.Configure(before, s.urlFor(before))
		}
		return err
	}
	s.written.Store(w)
	s.config.Store(cfg)
	for name, p := range old {
		if now := probers[name]; now == nil || !now.Target().SameEndpoint(p.Target()) {
			s.runner.Abandon(p.Target())
		}
		if probers[name] != p {
			p.Close()
		}
	}
	return nil
}

const (
	watchEvery = time.Second
	// retryReloadEvery covers a reload that failed for a reason outside the watched
	// files, such as the database or a key file that did not exist yet.
	retryReloadEvery = 10 * time.Second
	// mostWatchedBytes is more than the config reader accepts of any file.
	mostWatchedBytes = 16 << 20
)

// watchConfig reloads when asked, and when the config file or a file that it names
// changes. It compares contents, since a mounted secret changes by a swap of links.
func (s *Service) watchConfig(ctx context.Context) {
	if s.opts.Load == nil {
		return
	}
	loaded := contentsAsOf(s.config.Load().Files, processStart)
	seen, tried := loaded, time.Now()
	var via change.Via // A retry keeps that of the reload that failed.
	for asked := range wait.TicksOr(ctx, watchEvery, s.opts.Reload) {
		if asked {
			via = change.Signal
		} else {
			// A file must stand still for a tick: half of a config can be a valid one.
			before := seen
			seen = contents(s.config.Load().Files)
			retry := s.reloadErr.Load() != nil && time.Since(tried) > retryReloadEvery
			if seen != before || seen == loaded && !retry {
				continue
			} else if seen != loaded {
				via = change.FileWatch
			}
		}
		files := s.config.Load().Files
		loaded, tried = contents(files), time.Now()
		s.reload(ctx, via)
		if now := s.config.Load().Files; !reflect.DeepEqual(now, files) {
			loaded = contentsAsOf(now, tried)
		}
	}
}

func (s *Service) reload(ctx context.Context, via change.Via) {
	cfg, err := s.opts.Load()
	if err == nil {
		err = needsRestart(s.config.Load(), cfg)
	}
	if err == nil {
		limited, cancel := context.WithTimeout(ctx, choreTimeout)
		defer cancel()
		err = s.apply(limited, cfg, via)
	}
	if err == nil {
		s.reloadErr.Store(nil)
		s.log.Info("config reloaded", "targets", len(s.config.Load().Targets), "via", via)
	} else if before := s.reloadErr.Swap(&err); before == nil || (*before).Error() != err.Error() {
		s.log.Error("the config was not reloaded; the one before stays in force", "error", err)
	}
}

func needsRestart(old, cfg *config.Config) error {
	for _, field := range []struct {
		name    string
		changed bool
	}{
		{"listen", old.Listen != cfg.Listen},
		{"data_dir", old.DataDir != cfg.DataDir},
		{"database", old.Database != cfg.Database},
	} {
		if field.changed {
			return fmt.Errorf("%s changed, which takes a restart", field.name)
		}
	}
	return nil
}

// processStart is before the first reading of the config. Opening the database
// comes between that and the watching, and can take minutes.
var processStart = time.Now()

// contentsAsOf digests the files as they were at t. If one has been written since,
// that is unknown, and the digest matches none.
func contentsAsOf(paths []string, t time.Time) [sha256.Size]byte {
	sum := contents(paths)
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && info.ModTime().After(t) {
			return [sha256.Size]byte{}
		}
	}
	return sum
}

// contents digests the files. One that cannot be read counts as empty.
func contents(paths []string) (sum [sha256.Size]byte) {
	h := sha256.New()
	for _, path := range paths {
		// Opening a pipe, such as a shell's process substitution, could block.
		if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
			continue
		}
		if f, err := os.Open(path); err == nil {
			n, _ := io.Copy(h, io.LimitReader(f, mostWatchedBytes))
			fmt.Fprintf(h, "\x00%d\x00", n)
			_ = f.Close()
		}
	}
	return [sha256.Size]byte(h.Sum(nil))
}
