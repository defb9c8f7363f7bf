package main

import (
	"context"
	"fmt"
	"slices"

	"crosstalk/canary"
	"crosstalk/internal/round"
	"crosstalk/internal/sim"
	"crosstalk/internal/testbed"
)

const (
	realWindow = 1_048_576
	realPool   = 681_280
)

// replay is one whole check at the real sizes. Token counts are in windows.
type replay struct {
	report              *round.Report
	accepted, firstBad  float64
	followUp, precision float64
	located             bool
}

func (r replay) found(is func(canary.Kind) bool) bool {
	return slices.ContainsFunc(r.report.Findings, func(f canary.Finding) bool { return is(f.Kind) })
}

func (b bench) cloudflare(ctx context.Context) error {
	fmt.Printf("\nThe Cloudflare replay at its real sizes, with capacity reading off; %d checks each. Tokens are in windows.\n\n", b.seeds)
	fmt.Println("| Pool | Pages | `leak` | To the first bad reply | Located | Width of the boundary | Follow-up's tokens |\n|---|---|---|---|---|---|---|")
	for _, pool := range []struct {
		name       string
		background float64
	}{{"Quiet", 0}, {"95% background", 0.95}} {
		runs, err := b.replays(ctx, sim.Config{Faults: []sim.Fault{sim.Cloudflare}, Background: pool.background})
		if err != nil {
			return err
		}
		fmt.Printf("| %s | %d | %d | %s | %d | %s | %s |\n", pool.name,
			count(runs, func(r replay) bool { return r.found(canary.Kind.Grave) }),
			count(runs, func(r replay) bool { return r.report.Verdict == canary.Leak }),
			spread(column(runs, func(r replay) (float64, bool) { return r.firstBad, r.firstBad > 0 }), "%.2f"),
			count(runs, func(r replay) bool { return r.located }),
			spread(column(runs, func(r replay) (float64, bool) { return 100 * r.precision, r.located }), "%.1f%%"),
			spread(column(runs, func(r replay) (float64, bool) { return r.followUp, r.located }), "%.1f"))
	}
	runs, err := b.replays(ctx, sim.Config{})
	if err != nil {
		return err
	}
	fmt.Printf("\nA healthy target: %d of %d checks pass, for %s windows of accepted tokens.\n",
		count(runs, func(r replay) bool { return r.report.Verdict == canary.Pass }), b.seeds,
		spread(column(runs, func(r replay) (float64, bool) { return r.accepted, true }), "%.2f"))
	return nil
}

func (b bench) replays(ctx context.Context, cfg sim.Config) ([]replay, error) {
	return overSeeds(b, min(4, b.parallel), func(seed uint64) (r replay, err error) {
		cfg := cfg
		cfg.Seed = seed
		err = withBed(ctx, cfg, testbed.Options{Settings: "engine: off"}, func(bed *testbed.Bed, engine *sim.Server) error {
			if r.report, err = bed.Check(ctx); err != nil {
				return err
			}
			r.accepted = float64(engine.Stats().PromptTokens) / realWindow
			r.measure()
			return nil
		})
		return r, err
	})
}

func (r *replay) measure() {
	// Prefix is the last scenario of a round; what comes after is follow-up.
	spent, planned := 0.0, 0.0
	for _, p := range r.report.Probes {
		spent += float64(p.Outcome.Usage.Prompt) / realWindow
		if p.Outcome.Answer == canary.Wrong && r.firstBad == 0 {
			r.firstBad = spent
		}
		if p.Scenario == canary.Prefix {
			planned = spent
		}
	}
	r.followUp = spent - planned
	for _, f := range r.report.State.Faults {
		// The lengths are planned ones, good to the calibration's 0.3%.
		const slack = realPool * 3 / 1000
		clean, faulty := f.Lengths.Low, f.Tokens[0]
		if clean <= realPool+slack && faulty >= realPool-slack && faulty-clean <= realWindow/50 {
			r.located, r.precision = true, float64(faulty-clean)/realWindow
		}
	}
}
