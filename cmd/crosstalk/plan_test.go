package main

import (
	"fmt"
	"strings"
	"testing"

	"crosstalk/canary"
	"crosstalk/canary/schedule"
	"crosstalk/internal/sim"
	"crosstalk/internal/testkit/teststore"
)

func TestPlanWarnsOfRatesThatShortRoundsOutrun(t *testing.T) {
	t.Parallel()
	_, url := simulator(t, sim.Config{})
	plan := func(settings string) string {
		_, stdout, _ := execute(t, "plan", "--config", writeConfig(t, embedded(t), url, settings))
		wantAll(t, stdout, "Budget:")
		return stdout
	}
	const limits = "    tokens_per_minute: 5000\n    requests_per_minute: 10\n"
	wantNone(t, plan(limits), "Warning")
	wantAll(t, plan(limits+"    schedule: \"@every 3s\"\n"), "tokens_per_minute allows 5000", "requests_per_minute allows 10")
}

func TestTargetsOfAPoolShareItsRates(t *testing.T) {
	t.Parallel()
	var plans []*schedule.Plan
	for i, pool := range []string{"gpu", "gpu", ""} {
		target := teststore.Target(fmt.Sprint("t", i))
		target.Caps.Pool = pool
		p, err := schedule.NewPlan(target, canary.State{Window: teststore.Window})
		teststore.Must(t, err)
		tokens, _ := p.ShortRate()
		p.Target.Caps.TokensPerMinute = int(1.5 * tokens)
		plans = append(plans, p)
	}
	wantAll(t, strings.Join(rateWarnings(plans[0], plans), ""), `the short rounds of pool "gpu" alone need`)
	if warnings := rateWarnings(plans[2], plans); warnings != nil {
		t.Errorf("a target outside the pool is warned: %s", warnings)
	}
}
