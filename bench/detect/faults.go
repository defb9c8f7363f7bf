package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"crosstalk/canary"
	"crosstalk/internal/sim"
	"crosstalk/internal/testkit/testbed"
)

// faultWindow keeps thousands of runs affordable. The Cloudflare part uses the
// real size.
const faultWindow = 65536

// catch is what one check took to reach its first finding.
type catch struct {
	caught         bool
	probes, tokens int
}

func (b bench) eachFault(ctx context.Context) error {
	modes := slices.DeleteFunc(slices.Clone(sim.Modes()), func(m sim.Mode) bool { return !chosen(b.modes, m) })
	for _, background := range []float64{0, 0.95} {
		if !chosen(b.backgrounds, fmt.Sprint(background)) {
			continue
		}
		fmt.Printf("\nBackground traffic %.0f%%. Checks of %d that gave a finding; median probes and tokens to the first.\n\n| Class | Fault |", 100*background, b.seeds)
		for _, mode := range modes {
			fmt.Printf(" %s |", mode)
		}
		fmt.Printf("\n|---|---|%s\n", strings.Repeat("---|", len(modes)))
		for _, fault := range sim.Faults() {
			if !chosen(b.faults, fault.Name) {
				continue
			}
			row := fmt.Sprintf("| %s | `%s` |", strings.TrimPrefix(fmt.Sprint(fault.Class), "0"), fault.Name)
			for _, mode := range modes {
				catches, err := overSeeds(b, b.parallel, func(seed uint64) (catch, error) {
					cfg := sim.Config{Window: faultWindow, Seed: seed, Faults: []sim.Fault{fault.Name}, Mode: mode, Background: background}
					return firstFinding(ctx, cfg, settingsFor(fault), 1)
				})
				if err != nil {
					return err
				}
				row += " " + summarise(catches) + " |"
			}
			fmt.Println(row)
		}
	}
	return nil
}

// settingsFor leaves the defaults, except that the engine is not asked: that
// would give some faults away without a probe.
func settingsFor(fault sim.FaultInfo) string {
	const storedReplyClass = 15
	switch {
	case fault.NeedsPressure:
		return "engine: off, intrusive: true"
	case fault.Class == storedReplyClass:
		return "engine: off, api: openai-responses"
	default:
		return "engine: off"
	}
}

// firstFinding runs up to that many checks, and stops at the first finding.
func firstFinding(ctx context.Context, cfg sim.Config, settings string, checks int) (c catch, err error) {
	probing, stop := context.WithCancel(ctx)
	defer stop()
	opts := testbed.Options{Settings: settings, OnFinding: func(canary.Finding) { stop() }}
	err = withBed(ctx, cfg, opts, func(bed *testbed.Bed, _ *sim.Server) error {
		for range checks {
			report, err := bed.Check(probing)
			if err != nil && !errors.Is(err, context.Canceled) {
				return err
			}
			for _, p := range report.Probes {
				c.probes, c.tokens = c.probes+1, c.tokens+int(bed.Target.Budget.Spent(p).Tokens)
				if len(report.Findings) > 0 && p.ID == report.Findings[0].ProbeID {
					break
				}
			}
			if c.caught = len(report.Findings) > 0; c.caught {
				break
			}
		}
		return nil
	})
	return c, err
}

func summarise(catches []catch) string {
	probes := column(catches, func(c catch) (float64, bool) { return float64(c.probes), c.caught })
	if len(probes) == 0 {
		return "**0**"
	}
	caught := fmt.Sprint(len(probes))
	if 100*len(probes) < 95*len(catches) {
		caught = "**" + caught + "**"
	}
	tokens := column(catches, func(c catch) (float64, bool) { return float64(c.tokens), c.caught })
	return fmt.Sprintf("%s; %.0f, %s", caught, median(probes), canary.FormatTokens(int(median(tokens))))
}
