package simulation

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	"crosstalk/alert"
	"crosstalk/canary"
	"crosstalk/internal/app/round"
	"crosstalk/internal/base/config"
	"crosstalk/store"
)

const target = "prod"

// settings are the parts of the config that a story changes.
type settings struct {
	// path tells one endpoint from another.
	path string
	// declared is the window in the config. Zero leaves it to the endpoint to say.
	declared     int
	short, deep  time.Duration
	excludeAbove int
	budget       int
	scenarios    []canary.Scenario
	engine       canary.EngineKind
}

func (s settings) String() string {
	return fmt.Sprintf("rounds every %s and %s, the scenarios %v and engine %s", s.short, s.deep, s.scenarios, s.engine)
}

func (s settings) config(endpointURL, receiverURL string) (*config.Config, error) {
	var fields, off []string
	for name, n := range map[string]int{"context_tokens": s.declared, "exclude_above": s.excludeAbove, "budget": s.budget} {
		if n > 0 {
			fields = append(fields, fmt.Sprintf("%s: %d", name, n))
		}
	}
	for _, scenario := range canary.Scenarios() {
		if !scenario.Info().InShortRounds && !slices.Contains(s.scenarios, scenario) {
			off = append(off, string(scenario)+": false")
		}
	}
	return config.Parse("simulation.yaml", fmt.Appendf(nil, `
defaults: {%s}
targets:
  - name: %s
    url: %s/%s/v1
    model: sim
    schedule: "@every %s"
    deep_schedule: "@every %s"
    scenarios: {%s}
    engine: %s
    concurrency: 1
    tenants: [{name: alpha, key: key-of-alpha}, {name: bravo, key: key-of-bravo}]
alerts:
  - {type: webhook, url: %q, signing_secret: whsec_c2ltdWxhdGlvbi1zaW11bGF0aW9uLXNpbXVsYXRpb24h}
`, strings.Join(fields, ", "), target, endpointURL, s.path, s.short, s.deep, strings.Join(off, ", "), s.engine, receiverURL))
}

// process is one life of the service. It does what package service does, but on
// the story's clock, and one round at a time.
type process struct {
	ctx    context.Context
	stop   context.CancelFunc
	clock  *clock
	store  *store.Store
	runner *round.Runner
	prober *round.Prober
	alerts *alert.Dispatcher
}

func startProcess(ctx context.Context, dir string, c *clock, seed func() uint64) (*process, error) {
	log := slog.New(slog.DiscardHandler)
	s, err := store.Open(ctx, store.Config{DataDir: dir, Logger: log})
	if err != nil {
		return nil, err
	}
	p := &process{clock: c, store: s, alerts: alert.New(s, log)}
	p.ctx, p.stop = context.WithCancel(ctx)
	p.runner = round.New(round.Config{Store: s, DataDir: dir, Now: c.wall, Sleep: c.sleep, Seed: seed})
	p.alerts.SetClock(c.wall)
	return p, nil
}

func (p *process) apply(cfg *config.Config) error {
	prober, err := round.NewProber(cfg.Targets[0])
	if err != nil {
		return err
	}
	old := p.prober
	p.prober = prober
	p.alerts.Configure(cfg, "http://localhost")
	err = p.store.ServeTargets(p.ctx, cfg.Targets, p.clock.wall())
	if old != nil {
		if old.Close(); !old.Target().SameEndpoint(prober.Target()) {
			p.runner.Abandon(old.Target())
		}
	}
	return err
}

func (p *process) chores() error {
	var err error
	for _, chore := range []func(context.Context, time.Time) error{
		p.store.HandOutSlots, p.store.ReviewTargets, p.store.ReapRounds, p.store.ReviewIncidents, p.store.PromoteDeliveries,
	} {
		err = errors.Join(err, chore(p.ctx, p.clock.wall()))
	}
	p.alerts.Flush(p.ctx)
	return err
}

// due returns a round that should run now, if any.
func (p *process) due() (canary.Round, error) {
	open, err := p.store.OpenRounds(p.ctx, target)
	now := p.clock.wall()
	if i := slices.IndexFunc(open, func(r canary.Round) bool { return r.State == canary.Queued && !r.Slot.After(now) }); i >= 0 {
		return open[i], nil
	}
	return canary.Round{}, err
}

// kill lets nothing more be written, as when the process dies.
func (p *process) kill() error {
	defer p.stop()
	return p.store.Close()
}

func (p *process) close() error {
	p.prober.Close()
	return p.kill()
}
