package round_test

import (
	"fmt"
	"net/http/httptest"
	"testing"
	"time"

	"crosstalk/canary"
	"crosstalk/internal/app/round"
	"crosstalk/internal/base/config"
	"crosstalk/internal/sim"
	"crosstalk/internal/testkit/teststore"
	"crosstalk/store"
)

// The greedy target goes first in every hour, and its schedules alone need more than the fleet has.
func TestSharedBudgetsHoldAndStarveNoTarget(t *testing.T) {
	t.Parallel()
	teststore.Each(t, func(t *testing.T, s *store.Store) {
		const fleetBudget, poolBudget = 300_000, 160_000
		engine := instant(t, sim.Config{Window: 4096})
		server := httptest.NewServer(engine)
		defer server.Close()
		cfg, err := config.Parse("fleet.yaml", fmt.Appendf(nil, `
budget: %d
pools: {gpu: {budget: %d}}
defaults:
  url: %s/v1
  model: sim
  schedule: "0 */4 * * *"
  tenants: [{name: alpha, key: key-of-alpha}, {name: bravo, key: key-of-bravo}]
  %s
targets:
  - {name: greedy, pool: gpu, schedule: "@hourly", deep_schedule: "@hourly"}
  - {name: modest, pool: gpu}
  - {name: outside}
`, fleetBudget, poolBudget, server.URL, lengthsOnly))
		must(t, err)
		bed, ctx, probers := bedOn(t, s, engine, ""), t.Context(), map[string]*round.Prober{}
		for _, target := range cfg.Targets {
			probers[target.Name], err = round.NewProber(target)
			must(t, err)
			defer probers[target.Name].Close()
		}
		must(t, s.ServeTargets(ctx, cfg.Targets, bed.Now()))
		for range 17 {
			must(t, s.HandOutSlots(ctx, bed.Now()))
			for _, target := range cfg.Targets {
				open, err := s.OpenRounds(ctx, target.Name)
				must(t, err)
				for _, r := range open {
					must(t, bed.Runner.RunQueued(ctx, r.ID, func(name string) *round.Prober { return probers[name] }))
				}
			}
			bed.Skip(time.Hour)
		}

		evening := map[string]bool{}
		for _, r := range bed.Take().Rounds {
			evening[r.Target] = evening[r.Target] || r.Verdict == canary.Pass && r.Slot.Hour() >= 18
		}
		for _, target := range cfg.Targets {
			state, err := s.State(ctx, target.Name)
			must(t, err)
			if standing := state.Standing(bed.Now()); standing.Verdict != canary.Pass || !evening[target.Name] {
				t.Errorf("%s is %s (%s); probed in the evening: %v", target.Name, standing.Verdict, standing.Reason, evening[target.Name])
			}
		}
		for pool, budget := range map[string]int64{"gpu": poolBudget, canary.WholeFleet: fleetBudget} {
			spent, err := s.SpentTogether(ctx, pool, morning)
			if must(t, err); spent.Tokens > budget || spent.Tokens < budget/3 {
				t.Errorf("pool %q spent %d of %d", pool, spent.Tokens, budget)
			}
		}
	})
}
