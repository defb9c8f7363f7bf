package round_test

import (
	"net/http"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"crosstalk/canary"
	"crosstalk/internal/sim"
	"crosstalk/internal/testkit/testbed"
)

func reload(t *testing.T, bed *testbed.Bed, settings string) {
	t.Helper()
	must(t, bed.Configure(settings))
	must(t, bed.Store.ServeTargets(t.Context(), []canary.Target{bed.Target}, bed.Now()))
}

func TestCellThatAReloadAddsIsOwedAtOnce(t *testing.T) {
	t.Parallel()
	var pending atomic.Bool
	var bed *testbed.Bed
	bed = newBed(t, inFront(instant(t, sim.Config{Window: 4096}), func(http.ResponseWriter, *http.Request) bool {
		if pending.Swap(false) {
			reload(t, bed, only(canary.Overflow, canary.Prefix))
		}
		return false
	}), only())
	serve(t, bed, time.Minute)
	reload(t, bed, only(canary.Overflow))
	wantVerdict(t, bed, canary.Blind)
	serve(t, bed, 10*time.Minute)
	wantVerdict(t, bed, canary.Pass)

	// The round under way ends with the plan that it began with.
	pending.Store(true)
	bed.Skip(5 * time.Minute)
	serve(t, bed, time.Minute)
	wantVerdict(t, bed, canary.Blind)
}

func TestSlowerScheduleDoesNotAlertAsStale(t *testing.T) {
	t.Parallel()
	bed := newBed(t, instant(t, sim.Config{Window: 4096}), `schedule: "@every 1m", `+only())
	serve(t, bed, time.Minute)
	reload(t, bed, `schedule: "0 12 * * *", `+only())
	serve(t, bed, time.Hour)
	wantVerdict(t, bed, canary.Pass)
	wantNoIncident(t, bed, canary.Blindness)
}

func TestRaisedBudgetEndsAFollowUpsWait(t *testing.T) {
	t.Parallel()
	engine := denying(t, 10_000)
	bed := newBed(t, engine, often+only(canary.Overflow))
	serve(t, bed, time.Minute)
	engine.SetFaults(sim.Denial)
	reload(t, bed, often+"budget: 150k, "+only(canary.Overflow))
	waiting := func() bool {
		state, err := bed.Store.State(t.Context(), testbed.Name)
		must(t, err)
		return len(state.FollowUps) > 0 && state.FollowUps[0].NotBefore.Sub(bed.Now()) > 15*time.Minute
	}
	for end := bed.Now().Add(72 * time.Hour); !waiting(); bed.Skip(time.Hour) {
		if serve(t, bed, time.Minute); bed.Now().After(end) {
			t.Fatal("no follow-up had to wait for the budget")
		}
	}
	reload(t, bed, often+"budget: 50M, "+only(canary.Overflow))
	serve(t, bed, time.Minute)
	if open := unresolved(t, bed, canary.WrongAnswer); len(open) != 1 || open[0].Conclusion == "" {
		t.Errorf("incidents = %+v, want the follow-up to have concluded", open)
	}
}

func TestUnaskedRetestKeepsToTheConfig(t *testing.T) {
	t.Parallel()
	const slowly = `schedule: "@every 6h", `
	engine := denying(t, 10_000)
	engine.SetFaults(sim.Denial)
	bed := newBed(t, engine, slowly+only(canary.Overflow))
	serveUntil(t, bed, canary.WrongAnswer, time.Minute)
	reload(t, bed, slowly+"exclude_above: 9000, "+only(canary.Overflow))
	bed.Take()
	must(t, bed.Serve(t.Context(), 30*time.Hour, time.Hour))
	if probes := bed.Take().Probes; len(probes) == 0 || slices.ContainsFunc(probes, func(p canary.Probe) bool { return p.Tokens > 9000 }) {
		t.Errorf("of %d probes, want some, and none above exclude_above", len(probes))
	}
}

func TestSmallerPlanIsNotChargedForWhatALargerOneSpent(t *testing.T) {
	t.Parallel()
	bed := newBed(t, instant(t, sim.Config{Window: 1 << 18}), `schedule: "@every 1h", `+only(canary.Overflow))
	serve(t, bed, time.Minute)
	reload(t, bed, `schedule: "@every 1h", context_tokens: 4096, `+only())
	bed.Skip(time.Hour)
	serve(t, bed, time.Minute)
	wantVerdict(t, bed, canary.Pass)
}
