package main

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"crosstalk/canary"
	"crosstalk/internal/app/round"
	"crosstalk/internal/sim"
	"crosstalk/internal/testkit/testbed"
)

// checked is one whole check.
type checked struct {
	*round.Report
	// struck is the simulator's own count of the replies that the behaviour changed.
	struck int64
	blind  []string // The bands that have a blind cell.
}

// checks gives the verdicts of one check a seed, and then each detail.
func checks(details ...func([]checked) string) gauge {
	return func(ctx context.Context, b bench, cfg sim.Config) (string, error) {
		runs, err := overSeeds(b, b.parallel, func(seed uint64) (checked, error) { return checkOnce(ctx, cfg, b.settings, seed) })
		if err != nil {
			return "", err
		}
		text := fmt.Sprintf("`check`: %s; %d with a finding that pages. Of %d that met the behaviour, %d pass.",
			tallies(each(runs, func(c checked) string { return "`" + string(c.Verdict) + "`" })),
			count(runs, func(c checked) bool { return found(c.Report, canary.Kind.Grave) }),
			count(runs, func(c checked) bool { return c.struck > 0 }),
			count(runs, func(c checked) bool { return c.struck > 0 && c.Verdict == canary.Pass }))
		for _, detail := range details {
			text += " " + detail(runs) + "."
		}
		return text, nil
	}
}

func checkOnce(ctx context.Context, cfg sim.Config, settings string, seed uint64) (c checked, err error) {
	cfg.Seed = seed
	err = withBed(ctx, cfg, testbed.Options{Settings: settings}, func(bed *testbed.Bed, engine *sim.Server) (err error) {
		if c.Report, err = bed.Check(ctx); err != nil {
			return err
		}
		c.struck = engine.Stats().Struck
		cells := slices.SortedFunc(slices.Values(c.State.Cells), func(x, y canary.Cell) int { return x.Band.Low - y.Band.Low })
		for _, cell := range cells {
			name := cell.Band.String()
			if cell.Band == (canary.Band{}) {
				name = string(cell.Scenario)
			}
			if verdict, _ := c.State.CellVerdict(cell, bed.Now()); verdict == canary.Blind && !slices.Contains(c.blind, name) {
				c.blind = append(c.blind, name)
			}
		}
		return nil
	})
	return c, err
}

func found(report *round.Report, is func(canary.Kind) bool) bool {
	return slices.ContainsFunc(report.Findings, func(f canary.Finding) bool { return is(f.Kind) })
}

func kinds(runs []checked) string {
	var all []string
	for _, c := range runs {
		names := each(c.Findings, func(f canary.Finding) string { return "`" + string(f.Kind) + "`" })
		slices.Sort(names)
		all = append(all, slices.Compact(names)...)
	}
	return "Findings: " + tallies(all)
}

func reasons(runs []checked) string {
	return "Reason: " + quote(each(runs, func(c checked) string { return c.Reason }))
}

func conclusions(runs []checked) string {
	return "Conclusions: " + quote(each(runs, func(c checked) string { return strings.Join(c.Conclusions, " ") }))
}

func blindBands(runs []checked) string {
	return "Blind: " + quote(each(runs, func(c checked) string { return strings.Join(c.blind, ", ") }))
}
