package main

import (
	"context"
	"fmt"
	"strings"

	"crosstalk/internal/sim"
)

const (
	fleetSize   = 30
	fleetWindow = 16384
	// mostChecks gives up on a fleet that keeps passing.
	mostChecks = 200
)

// fleet puts the Cloudflare fault on one backend, and repeats checks of the
// ladder and overflow until one finds it.
func (b bench) fleet(ctx context.Context) error {
	const lengthsOnly = "engine: off, backend_header: X-Backend, scenarios: {cancel: false, burst: false, return: false, lookalike: false, prefix: false}"
	var pins []string
	for i := range fleetSize {
		pins = append(pins, fmt.Sprintf(`{name: backend-%d, headers: {X-Backend: backend-%d}}`, i, i))
	}
	fmt.Printf("\nOne faulty backend in %d; %d fleets each.\n\n| Backends | Found | Probes | Tokens, in windows |\n|---|---|---|---|\n", fleetSize, b.seeds)
	for _, way := range [][2]string{{"Pinned", ", backends: [" + strings.Join(pins, ", ") + "]"}, {"Left to the balancer", ""}} {
		catches, err := overSeeds(b, b.parallel, func(seed uint64) (catch, error) {
			return firstFinding(ctx, sim.Config{
				Window: fleetWindow, Seed: seed, Faults: []sim.Fault{sim.Cloudflare}, PrefillRate: sim.Instant, DecodeRate: sim.Instant,
				Backends: fleetSize, FaultyBackends: []int{int(seed * 7 % fleetSize)},
			}, lengthsOnly+way[1], mostChecks)
		})
		if err != nil {
			return err
		}
		fmt.Printf("| %s | %d | %s | %s |\n", way[0], count(catches, func(c catch) bool { return c.caught }),
			spread(column(catches, func(c catch) (float64, bool) { return float64(c.probes), c.caught }), "%.0f"),
			spread(column(catches, func(c catch) (float64, bool) { return float64(c.tokens) / fleetWindow, c.caught }), "%.0f"))
	}
	return nil
}
