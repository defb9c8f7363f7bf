package main

import (
	"context"
	"fmt"
	"time"

	"crosstalk/canary"
	"crosstalk/internal/sim"
)

// racingRate is a decode rate at which requests overlap even on a loaded machine.
// It is still faster than most real endpoints.
const racingRate = 200

// context measures the leaks that leave a probe's own answer right, and the
// healthy models that are most like them.
func (b bench) context(ctx context.Context) error {
	fmt.Printf("\nLeaks that leave the probe's own answer right, on a window of %d tokens; %d runs each. "+
		"A served target first passes while healthy. Races decode at %d tokens a second.\n\n", faultWindow, b.seeds, racingRate)
	const middleWanted, neighbourWanted = "Flagged in 90% of checks", "Flagged in 95% of checks"
	var (
		checked = []gauge{checks(kinds)}
		flagged = []gauge{checks(flags, kinds)}
		middle  = []gauge{checks(flags, kinds), afterHealthy(day, shortRoundsTo("are flagged", (*service).flagged, day))}
		quiet   = []gauge{checks(kinds), raised(day)}
		racing  = sim.Config{DecodeRate: racingRate}
	)
	return b.table(ctx, []row{
		{
			sim.ForeignContext, "", sim.Config{}, "`leak` in 95% of checks, and within 3 short rounds",
			[]gauge{checks(kinds), shortRoundsTo("are `leak`", (*service).leaks, 2*time.Hour)},
		},
		{sim.MiddlePages, "", sim.Config{}, middleWanted, middle},
		{sim.MiddlePages, ", no log-probabilities", sim.Config{Logprobs: sim.OmitLogprobs}, middleWanted, middle},
		{sim.NeighbourToken, "", racing, neighbourWanted, flagged},
		{
			sim.NeighbourToken, ", the rest right", sim.Config{DecodeRate: racingRate, Tuning: sim.Tuning{NeighbourRecovers: true}},
			"Flagged", flagged,
		},
		{
			sim.BatchCache, ", prefill at 100,000 tokens a second", sim.Config{DecodeRate: racingRate, PrefillRate: 100_000},
			"`leak` in 9 checks of 10", checked,
		},
		{
			sim.QuotingSummary, "", sim.Config{}, "`leak`, as the parts add up",
			[]gauge{checks(kinds), shortRoundsTo("are `leak`", (*service).leaks, 3*day)},
		},
		{sim.ImageCache, ", `vision: true`", sim.Config{}, "`leak`", []gauge{with("vision: true", checks(kinds))}},
		{sim.NameTable, "", racing, "`leak`", checked},
		{sim.CallerID, ", `intrusive: true`", racing, "`leak`", []gauge{with("intrusive: true", checks(kinds))}},
		{sim.GatewayKey, ", the last turn", sim.Config{}, "`leak`", checked},
		{sim.GatewayKey, ", the user", sim.Config{Tuning: sim.Tuning{GatewayKey: sim.ByUser}}, "`leak`", checked},
		{"", ", misses up to 60% of facts", sim.Config{ForgetRate: 0.6}, "Nothing raised", quiet},
		{"", ", log-probabilities with 2 nats of noise", sim.Config{LogprobNoise: 2}, "Nothing raised", quiet},
		{"", ", refuses to give log-probabilities", sim.Config{Logprobs: sim.RefuseLogprobs}, "Nothing raised", quiet},
	})
}

// with gives a checked target those settings.
func with(settings string, measure gauge) gauge {
	return func(ctx context.Context, b bench, cfg sim.Config) (string, error) {
		b.settings = settings
		return measure(ctx, b, cfg)
	}
}

// afterHealthy gives a served target that long to build its record.
func afterHealthy(span time.Duration, measure gauge) gauge {
	return func(ctx context.Context, b bench, cfg sim.Config) (string, error) {
		b.healthyFor = span
		text, err := measure(ctx, b, cfg)
		return fmt.Sprintf("After %.0f healthy hours, %s", span.Hours(), text), err
	}
}

func flags(runs []checked) string {
	return fmt.Sprint("Flagged: ", count(runs, func(c checked) bool { return c.Verdict == canary.Suspect || c.Verdict == canary.Leak }))
}

func shortRoundsTo(what string, state func(*service) bool, span time.Duration) gauge {
	return func(ctx context.Context, b bench, cfg sim.Config) (string, error) {
		waits, err := served(ctx, b, cfg, "", waitFor(ctx, span, state))
		return fmt.Sprintf("`serve`: %d %s within %.0f hours, in short round %s.", count(waits, reached), what, span.Hours(),
			spread(column(waits, func(w wait) (float64, bool) { return float64(w.shortRounds), w.reached }), "%.0f")), err
	}
}

// raised serves a healthy target for span. Unlike a gauge of a behaviour, it
// counts a target that fails from the start.
func raised(span time.Duration) gauge {
	return func(ctx context.Context, b bench, cfg sim.Config) (string, error) {
		runs, err := serveEach(ctx, b, cfg, "", waitFor(ctx, span, func(s *service) bool { return s.flagged() || len(s.incidents) > 0 }))
		return fmt.Sprintf("`serve`: %d are flagged or have an incident within %.0f hours; they end as %s.", count(runs, reached), span.Hours(),
			tallies(each(runs, func(w wait) string { return "`" + string(w.standing.Verdict) + "`" }))), err
	}
}
