// Package testbed runs the real rounds against a simulator on loopback, for
// tests and benchmarks. Its clock can be moved on, so that days take seconds, and
// rounds wait by moving it.
package testbed

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"time"

	"crosstalk/canary"
	"crosstalk/internal/app/round"
	"crosstalk/internal/base/config"
	"crosstalk/store"
)

// Name is the name of a bed's one target.
const Name = "prod"

// Bed is one target, its endpoint and a runner.
type Bed struct {
	Store  *store.Store
	Runner *round.Runner
	Prober *round.Prober
	Target canary.Target

	server *httptest.Server
	ahead  atomic.Int64

	mu     sync.Mutex
	random *rand.Rand
	probes []canary.Probe
	rounds []canary.Round
	found  []canary.Finding
	decoys int
}

// Options describe a bed.
type Options struct {
	Store   *store.Store
	DataDir string
	// Endpoint is served on loopback.
	Endpoint http.Handler
	// Settings are further fields of the target, as in a YAML flow mapping: `a: 1, b: 2`.
	Settings string
	Seed     uint64
	// OnFinding, if set, is called as each finding is made.
	OnFinding func(canary.Finding)
	// Start is the clock's first reading. Zero means now.
	Start time.Time
}

// New starts the endpoint and returns a bed, which must be closed.
func New(opts Options) (*Bed, error) {
	b := &Bed{Store: opts.Store, server: httptest.NewServer(opts.Endpoint), random: rand.New(rand.NewPCG(opts.Seed, 1))}
	if !opts.Start.IsZero() {
		b.Skip(time.Until(opts.Start))
	}
	if err := b.Configure(opts.Settings); err != nil {
		b.server.Close()
		return nil, err
	}
	b.Runner = round.New(round.Config{
		Store: opts.Store, DataDir: opts.DataDir, Now: b.Now,
		Sleep: func(ctx context.Context, d time.Duration) bool { b.Skip(max(d, 0)); return ctx.Err() == nil },
		Seed:  func() uint64 { defer b.lock()(); return b.random.Uint64() },
		Hooks: round.Hooks{
			Probe: func(p canary.Probe) { defer b.lock()(); b.probes = append(b.probes, p) },
			Round: func(r canary.Round) { defer b.lock()(); b.rounds = append(b.rounds, r) },
			Finding: func(f canary.Finding) {
				defer b.lock()()
				if b.found = append(b.found, f); opts.OnFinding != nil {
					opts.OnFinding(f)
				}
			},
			Decoy: func() { defer b.lock()(); b.decoys++ },
		},
	})
	return b, nil
}

// Configure replaces the target's settings, as a reload does. See Options.Settings.
func (b *Bed) Configure(settings string) error {
	cfg, err := config.Parse("testbed.yaml", fmt.Appendf(nil, `
defaults: {%s}
targets:
  - name: %s
    url: %s/v1
    model: sim
    tenants: [{name: alpha, key: key-of-alpha}, {name: bravo, key: key-of-bravo}]
`, settings, Name, b.server.URL))
	if err != nil {
		return err
	}
	prober, err := round.NewProber(cfg.Targets[0])
	if err != nil {
		return err
	}
	if b.Prober != nil {
		b.Prober.Close()
	}
	b.Target, b.Prober = cfg.Targets[0], prober
	return nil
}

func (b *Bed) lock() (unlock func()) {
	b.mu.Lock()
	return b.mu.Unlock
}

// Close stops the endpoint.
func (b *Bed) Close() {
	b.Prober.Close()
	b.server.CloseClientConnections()
	b.server.Close()
}

// Now reads the bed's clock, which runs on from wherever Skip put it.
func (b *Bed) Now() time.Time { return time.Now().Add(time.Duration(b.ahead.Load())).UTC() }

// Skip moves the clock on.
func (b *Bed) Skip(d time.Duration) { b.ahead.Add(int64(d)) }

// Seen is what the runner has done.
type Seen struct {
	Probes   []canary.Probe
	Rounds   []canary.Round
	Findings []canary.Finding
	Decoys   int
}

// Take returns what has happened since it was last called.
func (b *Bed) Take() Seen {
	defer b.lock()()
	seen := Seen{b.probes, b.rounds, b.found, b.decoys}
	b.probes, b.rounds, b.found, b.decoys = nil, nil, nil, 0
	return seen
}

// Check runs `check` on the target.
func (b *Bed) Check(ctx context.Context) (*round.Report, error) {
	return b.Runner.Check(ctx, b.Prober, round.CheckOptions{})
}

// Serve does what a server does over span, one round at a time, moving the clock
// on by step whenever nothing is due.
func (b *Bed) Serve(ctx context.Context, span, step time.Duration) error {
	if err := b.Store.ServeTargets(ctx, []canary.Target{b.Target}, b.Now()); err != nil {
		return err
	}
	for end := b.Now().Add(span); ; b.Skip(step) {
		err := errors.Join(b.Store.HandOutSlots(ctx, b.Now()), b.Store.ReviewTargets(ctx, b.Now()), b.runDue(ctx))
		if err != nil || !b.Now().Add(step).Before(end) {
			return err
		}
	}
}

func (b *Bed) runDue(ctx context.Context) error {
	for {
		open, err := b.Store.OpenRounds(ctx, Name)
		if err != nil {
			return err
		}
		if len(open) == 0 || open[0].Slot.After(b.Now()) {
			return nil
		}
		if err := b.Runner.RunQueued(ctx, open[0].ID, func(string) *round.Prober { return b.Prober }); err != nil {
			return err
		}
	}
}

// Standing is the target's verdict by the bed's clock.
func (b *Bed) Standing(ctx context.Context) (canary.Standing, error) {
	state, err := b.Store.State(ctx, Name)
	if err != nil {
		return canary.Standing{}, err
	}
	return state.Standing(b.Now()), nil
}
