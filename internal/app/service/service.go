// Package service is `crosstalk serve`: it wires the schedule, the rounds, the
// alerts, the ledger and the pages into one process, which may be one of many.
package service

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net"
	"net/http"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/riverqueue/river"
	"golang.org/x/sync/errgroup"

	"crosstalk/alert"
	"crosstalk/canary"
	"crosstalk/evidence"
	"crosstalk/internal/app/round"
	"crosstalk/internal/base/change"
	"crosstalk/internal/base/config"
	"crosstalk/store"
	"crosstalk/web"
)

// Options hold what a service needs.
type Options struct {
	Config *config.Config
	// Load reads the config again. Nil turns reloading off.
	Load func() (*config.Config, error)
	// Reload asks for a reload even though no file has changed.
	Reload   <-chan os.Signal
	Store    *store.Store
	Listener net.Listener
	Logger   *slog.Logger
}

// Service is one replica.
type Service struct {
	opts    Options
	store   *store.Store
	log     *slog.Logger
	runner  *round.Runner
	alerts  *alert.Dispatcher
	metrics *web.Metrics

	// applying is held to change written, and config, which is the same with the
	// templates' targets added.
	applying  sync.Mutex
	written   atomic.Pointer[written]
	config    atomic.Pointer[config.Config]
	probers   atomic.Pointer[map[string]*round.Prober]
	reloadErr atomic.Pointer[error]
	ready     atomic.Bool
	// stalledSince is set while slots that are due cannot be handed out.
	stalledSince atomic.Pointer[time.Time]
}

// New returns a service. It starts nothing.
func New(opts Options) *Service {
	s := &Service{
		opts: opts, store: opts.Store, log: opts.Logger,
		alerts: alert.New(opts.Store, opts.Logger), metrics: web.NewMetrics(),
	}
	s.runner = round.New(round.Config{
		Store: opts.Store, DataDir: opts.Config.DataDir, Logger: opts.Logger,
		Hooks: round.Hooks{
			Probe: s.metrics.ObserveProbe, Finding: s.found, Round: s.roundEnded, Decoy: s.metrics.ObserveDecoy,
			Unstored: func(f canary.Finding) { s.alerts.PageDirectly(context.Background(), f) },
		},
	})
	s.metrics.WatchLag(s.runner.Lag)
	return s
}

// URL is where people reach the UI.
func (s *Service) URL() string {
	cfg := s.config.Load()
	if cfg == nil {
		cfg = s.opts.Config
	}
	return s.urlFor(cfg)
}

func (s *Service) urlFor(cfg *config.Config) string {
	if cfg.ExternalURL != "" {
		return cfg.ExternalURL
	}
	host, port, _ := net.SplitHostPort(s.opts.Listener.Addr().String())
	if ip := net.ParseIP(host); ip != nil && ip.IsUnspecified() {
		host = "localhost"
	}
	return "http://" + net.JoinHostPort(host, port)
}

const (
	// drainFor is how long rounds get to finish once the service is told to stop.
	drainFor = 5 * time.Second
	// recordFor is how long they then get to record what was in flight.
	recordFor = 20 * time.Second
	// alertFor is how long the alerts that are then due get.
	alertFor = 3 * time.Second
)

// Run serves until ctx ends, then finishes or records what is in flight.
func (s *Service) Run(ctx context.Context) error {
	defer s.opts.Listener.Close()
	if err := s.apply(ctx, s.opts.Config, change.Start); err != nil {
		return err
	}
	defer func() {
		for _, p := range *s.probers.Load() {
			p.Close()
		}
	}()
	server, err := s.server()
	if err != nil {
		return err
	}
	workers := river.NewWorkers()
	river.AddWorker(workers, &roundWorker{service: s})
	queues := roundQueues(len(s.config.Load().Targets))
	maps.Copy(queues, s.alerts.Register(workers))
	jobs, err := s.store.NewWorker(workers, queues)
	if err != nil {
		return err
	}

	// These outlive ctx: rounds that are ending still need their leases and alerts.
	background, stopBackground := context.WithCancel(context.WithoutCancel(ctx))
	var helpers sync.WaitGroup
	defer helpers.Wait()
	defer stopBackground()
	keeper := evidence.NewKeeper(s.store, s.config.Load, s.log)
	helpers.Go(func() { s.runner.Keep(background) })
	helpers.Go(func() { s.report("alerting stopped", s.alerts.Run(background)) })
	helpers.Go(func() { s.report("the ledger stopped", keeper.Run(background)) })
	if err := jobs.Start(background); err != nil {
		return fmt.Errorf("start the job queue: %w", err)
	}

	g, running := errgroup.WithContext(ctx)
	g.Go(func() error { s.schedule(running); return nil })
	g.Go(func() error { s.housekeep(running); return nil })
	g.Go(func() error { s.watchDatabase(running); return nil })
	g.Go(func() error { s.watchConfig(running); return nil })
	g.Go(func() error { s.discover(running); return nil })
	g.Go(func() error {
		if err := server.Serve(s.opts.Listener); !errors.Is(err, http.ErrServerClosed) {
			return fmt.Errorf("serve the UI: %w", err)
		}
		return nil
	})
	g.Go(func() error {
		s.ready.Store(true)
		<-running.Done()
		s.ready.Store(false)
		s.log.Info("stopping")
		if within(drainFor, jobs.Stop) != nil {
			s.report("rounds were still recording at exit", within(recordFor, jobs.StopAndCancel))
		}
		// What those rounds found may have no other process to send it.
		_ = within(alertFor, func(ctx context.Context) error { s.alerts.Flush(ctx); return nil })
		if within(time.Second, server.Shutdown) != nil {
			return server.Close()
		}
		return nil
	})
	return g.Wait()
}

func within(d time.Duration, stop func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(context.Background(), d)
	defer cancel()
	return stop(ctx)
}

func (s *Service) report(what string, err error) {
	if err != nil && !errors.Is(err, context.Canceled) {
		s.log.Error("a part of the service failed", "what", what, "error", err)
	}
}

func (s *Service) server() (*http.Server, error) {
	handler, err := web.New(web.Config{
		Store: s.store, Metrics: s.metrics, Logger: s.log, Config: s.config.Load, Ready: s.ready.Load,
		ReloadError: func() error {
			if err := s.reloadErr.Load(); err != nil {
				return *err
			}
			return nil
		},
	})
	if err != nil {
		return nil, err
	}
	return &http.Server{
		Handler: handler, ReadHeaderTimeout: 10 * time.Second, ReadTimeout: time.Minute, IdleTimeout: 2 * time.Minute,
		MaxHeaderBytes: 64 << 10, ErrorLog: slog.NewLogLogger(s.log.Handler(), slog.LevelWarn),
	}, nil
}

func (s *Service) found(f canary.Finding) {
	s.metrics.ObserveFinding(f)
	s.log.Warn("finding", "target", f.Target, "kind", f.Kind, "probe_id", f.ProbeID, "summary", f.Summary)
}

func (s *Service) roundEnded(r canary.Round) {
	s.metrics.ObserveRound(r)
	s.alerts.RoundCompleted(r)
	// Short rounds that pass, and the steps of a follow-up, are too many to read.
	level := slog.LevelInfo
	if r.Kind == canary.ShortRound && r.Verdict == canary.Pass || r.Kind == canary.FollowUpRound || r.State == canary.Skipped {
		level = slog.LevelDebug
	}
	s.log.Log(context.Background(), level, "round ended",
		"target", r.Target, "round_id", r.ID, "kind", r.Kind, "state", r.State, "verdict", r.Verdict, "reason", r.Reason)
}
