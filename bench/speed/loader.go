package main

import (
	"context"
	"fmt"

	"crosstalk/canary"
	"crosstalk/canary/endpoint"
	"crosstalk/internal/app/round"
	"crosstalk/internal/base/config"
	"crosstalk/store"
)

// loader sends probes through the product's own path.
type loader struct {
	store  *store.Store
	runner *round.Runner
	prober *round.Prober
}

func openLoader(ctx context.Context, path string) (*loader, error) {
	cfg, err := config.Load(path)
	if err != nil {
		return nil, err
	}
	l := &loader{}
	if l.prober, err = round.NewProber(cfg.Targets[0]); err != nil {
		return nil, err
	}
	if l.store, err = store.Open(ctx, store.Config{Database: cfg.Database, DataDir: cfg.DataDir}); err != nil {
		return nil, err
	}
	l.runner = round.New(round.Config{Store: l.store, DataDir: cfg.DataDir})
	return l, nil
}

// send fails unless every probe passed.
func (l *loader) send(ctx context.Context, n, width, bytes int) error {
	report, err := l.runner.Load(ctx, l.prober, n, width, bytes)
	if err != nil {
		return err
	}
	for _, p := range report.Probes {
		if p.Outcome.Verdict != canary.Pass {
			return fmt.Errorf("probe %d gave %s, marked %q: %s", p.ID, p.Outcome.Verdict, p.Outcome.Mark, endpoint.Explain(p.Outcome.Receipt))
		}
	}
	if len(report.Probes) != n {
		return fmt.Errorf("%d of %d probes were sent: %s", len(report.Probes), n, report.Reason)
	}
	return nil
}
