// Package round runs rounds: it sends what the scenarios ask for, has each reply
// scanned and judged, and records all of it.
package round

import (
	"context"
	"log/slog"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"crosstalk/canary"
	"crosstalk/internal/base/wait"
	"crosstalk/store"
)

// Config holds what a Runner needs. Only Store and DataDir are required.
type Config struct {
	Store *store.Store
	// DataDir is where results wait, sealed, while the database is down.
	DataDir string
	Logger  *slog.Logger
	Hooks   Hooks
	// Now, Sleep and Seed replace the clock, waiting on it and the source of
	// randomness, so that a long stretch of time can be played through. Sleep is
	// used for declared rates and Retry-After, and reports false if ctx ended first.
	Now   func() time.Time
	Sleep func(ctx context.Context, d time.Duration) bool
	Seed  func() uint64
}

// Hooks are told what happens. They may be called concurrently and must not block.
type Hooks struct {
	Probe   func(canary.Probe)
	Finding func(canary.Finding)
	Round   func(canary.Round)
	// Decoy is called when a reply matches part of a marker that was never sent.
	Decoy func()
	// Unstored is given a leak that could not be committed, and so has no alert.
	Unstored func(canary.Finding)
}

// Runner runs the rounds of one process. Keep must be running while it does.
type Runner struct {
	store   *store.Store
	log     *slog.Logger
	hooks   Hooks
	now     func() time.Time
	sleep   func(context.Context, time.Duration) bool
	seed    func() uint64
	scanner *scanner
	spool   *spool

	// downSince is when the database stopped answering, and upSince when it last
	// began to, in Unix nanoseconds. One of them is zero.
	downSince, upSince atomic.Int64

	lag lag

	mu      sync.Mutex
	running map[int64]*session
}

// New returns a runner. It starts nothing.
func New(cfg Config) *Runner {
	r := &Runner{
		store: cfg.Store, log: cfg.Logger, hooks: cfg.Hooks.complete(), now: cfg.Now, sleep: cfg.Sleep, seed: cfg.Seed,
		spool: newSpool(cfg.Store, cfg.DataDir), running: map[int64]*session{},
	}
	if r.log == nil {
		r.log = slog.New(slog.DiscardHandler)
	}
	if r.now == nil {
		r.now = time.Now
	}
	if r.sleep == nil {
		r.sleep = wait.Sleep
	}
	if r.seed == nil {
		r.seed = rand.Uint64
	}
	r.scanner = newScanner(cfg.Store, r.hooks.Decoy)
	return r
}

func (h Hooks) complete() Hooks {
	if h.Probe == nil {
		h.Probe = func(canary.Probe) {}
	}
	if h.Finding == nil {
		h.Finding = func(canary.Finding) {}
	}
	if h.Round == nil {
		h.Round = func(canary.Round) {}
	}
	if h.Decoy == nil {
		h.Decoy = func() {}
	}
	if h.Unstored == nil {
		h.Unstored = func(canary.Finding) {}
	}
	return h
}
