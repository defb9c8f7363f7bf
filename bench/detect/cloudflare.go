package main

import (
	"context"
	"fmt"
	"time"

	"crosstalk/canary"
	"crosstalk/internal/app/round"
	"crosstalk/internal/sim"
	"crosstalk/internal/testkit/testbed"
)

const (
	realWindow = 1_048_576
	realPool   = 681_280
)

// replay is one whole check at the real sizes. Token counts are in windows.
type replay struct {
	report             *round.Report
	accepted, firstBad float64
	precision          float64
	located            bool
}

func (b bench) cloudflare(ctx context.Context) error {
	healthy, err := b.replays(ctx, sim.Config{})
	if err != nil {
		return err
	}
	usual := column(healthy, func(r replay) (float64, bool) { return r.accepted, true })
	fmt.Printf("\nThe Cloudflare replay at its real sizes, with capacity reading off; %d checks each. Tokens are in windows.\n\n", b.seeds)
	fmt.Println("| Pool | Pages | `leak` | To the first bad reply | Located | Width of the boundary | Tokens beyond a healthy check's |\n|---|---|---|---|---|---|---|")
	for _, pool := range []struct {
		name       string
		background float64
	}{{"Quiet", 0}, {"95% background", 0.95}} {
		runs, err := b.replays(ctx, sim.Config{Faults: []sim.Fault{sim.Cloudflare}, Background: pool.background})
		if err != nil {
			return err
		}
		fmt.Printf("| %s | %d | %d | %s | %d | %s | %s |\n", pool.name,
			count(runs, func(r replay) bool { return found(r.report, canary.Kind.Grave) }),
			count(runs, func(r replay) bool { return r.report.Verdict == canary.Leak }),
			spread(column(runs, func(r replay) (float64, bool) { return r.firstBad, r.firstBad > 0 }), "%.2f"),
			count(runs, func(r replay) bool { return r.located }),
			spread(column(runs, func(r replay) (float64, bool) { return 100 * r.precision, r.located }), "%.1f%%"),
			spread(column(runs, func(r replay) (float64, bool) { return r.accepted - median(usual), r.located }), "%.1f"))
	}
	fmt.Printf("\nA healthy target: %d of %d checks pass, for %s windows of accepted tokens.\n",
		count(healthy, func(r replay) bool { return r.report.Verdict == canary.Pass }), b.seeds, spread(usual, "%.2f"))
	return b.tokensToPage(ctx)
}

// tokensToPage serves a new target on the busy pool. Its first short and deep
// rounds start at once, and the tokens of both count.
func (b bench) tokensToPage(ctx context.Context) error {
	type page struct {
		paged   bool
		windows float64
	}
	pages, err := overSeeds(b, min(4, b.parallel), func(seed uint64) (p page, err error) {
		s := &service{}
		opts := testbed.Options{Settings: "engine: off", OnFinding: func(f canary.Finding) {
			if f.Kind.Grave() && p.windows == 0 {
				p.windows = float64(s.engine.Stats().PromptTokens) / realWindow
			}
		}}
		cfg := sim.Config{Seed: seed, Faults: []sim.Fault{sim.Cloudflare}, Background: 0.95}
		err = withBed(ctx, cfg, opts, func(bed *testbed.Bed, engine *sim.Server) (err error) {
			s.bed, s.engine = bed, engine
			p.paged, err = s.until(ctx, time.Hour, (*service).paged)
			return err
		})
		return p, err
	})
	if err != nil {
		return err
	}
	windows := column(pages, func(p page) (float64, bool) { return p.windows, p.paged })
	fmt.Printf("\nServed on the busy pool, %d of %d page within an hour. Accepted tokens, in windows, from the round's start until the page: %s. Wanted: at most 4.\n",
		len(windows), b.seeds, spread(windows, "%.2f"))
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
	spent := 0.0
	for _, p := range r.report.Probes {
		spent += float64(p.Outcome.Usage.Prompt) / realWindow
		if notRight(p) {
			r.firstBad = spent
			break
		}
	}
	for _, f := range r.report.State.Faults {
		// The lengths are planned ones, good to the calibration's 0.3%.
		const slack = realPool * 3 / 1000
		clean, faulty := f.Lengths.Low, f.Tokens[0]
		if clean <= realPool+slack && faulty >= realPool-slack && faulty-clean <= realWindow/50 {
			r.located, r.precision = true, float64(faulty-clean)/realWindow
		}
	}
}
