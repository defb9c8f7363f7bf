package round_test

import (
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"crosstalk/canary"
	"crosstalk/internal/sim"
	"crosstalk/internal/testkit/testbed"
	"crosstalk/internal/testkit/teststore"
	"crosstalk/store"
)

func roundsOf(seen testbed.Seen, kind canary.RoundKind) []canary.Round {
	return slices.DeleteFunc(slices.Clone(seen.Rounds), func(r canary.Round) bool { return r.Kind != kind })
}

func TestLeakIsLocatedHeldRetestedAndResolved(t *testing.T) {
	t.Parallel()
	teststore.Each(t, func(t *testing.T, s *store.Store) {
		ctx, engine := t.Context(), instant(t, sim.Config{Mode: sim.Copy})
		bed := bedOn(t, s, engine, `schedule: "@every 20m", deep_schedule: "@every 1h", `+only(canary.Overflow))
		must(t, bed.Serve(ctx, time.Minute, time.Minute))
		wantVerdict(t, bed, canary.Pass)

		engine.SetFaults(sim.Cloudflare)
		must(t, bed.Serve(ctx, 61*time.Minute, time.Minute))
		wantVerdict(t, bed, canary.Leak)
		incident := unresolved(t, bed, canary.CrossTenantLeak)[0]
		if !strings.Contains(incident.Conclusion, "from between 2") || !strings.Contains(incident.Conclusion, "held") {
			t.Fatalf("conclusion = %q, want a boundary near 21k, and a hold", incident.Conclusion)
		}

		// Short probes go on and are clean. That clears nothing, and none goes near the fault.
		bed.Take()
		must(t, bed.Serve(ctx, 3*time.Hour, time.Minute))
		wantVerdict(t, bed, canary.Leak)
		seen := bed.Take()
		if len(seen.Probes) == 0 || len(seen.Findings) > 0 {
			t.Fatalf("while held: %d probes and %d findings, want some and none", len(seen.Probes), len(seen.Findings))
		}

		retest := func() canary.Incident {
			must(t, s.Retest(ctx, incident.ID, "on-call", bed.Now()))
			must(t, bed.Serve(ctx, time.Minute, time.Minute))
			now, err := s.Incident(ctx, incident.ID)
			must(t, err)
			return now
		}
		if retest().Verified {
			t.Fatal("a retest passed with the fault still on")
		}
		engine.SetFaults()
		if !retest().Verified {
			t.Fatal("a retest did not pass with the fault off")
		}
		wantVerdict(t, bed, canary.Leak) // Until a person says otherwise.
		for _, i := range unresolved(t, bed, "") {
			must(t, s.Resolve(ctx, i.ID, "on-call", canary.Fixed, "upgraded", bed.Now()))
		}
		must(t, bed.Serve(ctx, 21*time.Minute, time.Minute))
		wantVerdict(t, bed, canary.Pass)
		if blind, err := s.Incidents(ctx, store.IncidentFilter{Kind: canary.Blindness}); err != nil || len(blind) > 0 {
			t.Errorf("the leak also opened %+v (%v)", blind, err)
		}
	})
}

func TestTargetBrokenFromItsFirstDayPages(t *testing.T) {
	t.Parallel()
	bed := newBed(t, instant(t, sim.Config{Faults: []sim.Fault{sim.Cloudflare}, Mode: sim.Loop}), only(canary.Overflow))
	must(t, bed.Serve(t.Context(), time.Minute, time.Minute))
	open := unresolved(t, bed, "")
	if len(open) != 1 || open[0].Kind != canary.WrongAnswer || open[0].Severity != canary.Critical {
		t.Fatalf("incidents = %+v, want one critical wrong_answer", open)
	}
}

func TestModelThatFumblesPagesNobody(t *testing.T) {
	t.Parallel()
	bed := newBed(t, instant(t, sim.Config{Window: 8192, FumbleRate: 0.1, MiscopyRate: 0.05, RefuseRate: 0.03, InventRate: 0.03}), lengthsOnly)
	must(t, bed.Serve(t.Context(), 5*time.Hour, 5*time.Minute))
	seen := bed.Take()
	if len(roundsOf(seen, canary.FollowUpRound)) < 10 {
		t.Fatal("too few fumbles were followed up for this to show anything")
	}
	if len(seen.Findings) > 0 {
		t.Errorf("found %v: %s", kindsOf(seen.Findings), seen.Findings[0].Summary)
	}
}

func TestLastingBlindnessOpensAnIncidentAndClears(t *testing.T) {
	t.Parallel()
	var down atomic.Bool
	down.Store(true)
	bed := newBed(t, inFront(instant(t, sim.Config{}), func(w http.ResponseWriter, _ *http.Request) bool {
		if down.Load() {
			w.WriteHeader(http.StatusUnauthorized)
		}
		return down.Load()
	}), lengthsOnly)
	must(t, bed.Serve(t.Context(), 20*time.Minute, time.Minute))
	wantVerdict(t, bed, canary.Blind)
	if open := unresolved(t, bed, ""); len(open) != 1 || open[0].Kind != canary.Blindness {
		t.Fatalf("incidents = %+v, want one for blindness", open)
	}

	// The deep round that failed is made up for at once, not the next day.
	down.Store(false)
	must(t, bed.Serve(t.Context(), 7*time.Minute, time.Minute))
	wantVerdict(t, bed, canary.Pass)
	must(t, bed.Serve(t.Context(), 20*time.Minute, time.Minute))
	if open := unresolved(t, bed, ""); len(open) > 0 {
		t.Errorf("incidents = %+v, want none", open)
	}
}

func TestStaleTargetIsBlindThoughNothingRuns(t *testing.T) {
	t.Parallel()
	bed := newBed(t, instant(t, sim.Config{}), only())
	must(t, bed.Serve(t.Context(), time.Minute, time.Minute))
	standing := wantVerdict(t, bed, canary.Pass)
	if got := standing.At(bed.Now().Add(time.Hour)).Verdict; got != canary.Blind {
		t.Errorf("verdict an hour later = %s, want blind", got)
	}
}

func TestEngineChangeStartsOneDeepRound(t *testing.T) {
	t.Parallel()
	var current atomic.Pointer[sim.Server]
	current.Store(instant(t, sim.Config{Version: "0.5.22"}))
	bed := newBed(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { current.Load().ServeHTTP(w, r) }), lengthsOnly)
	must(t, bed.Serve(t.Context(), 11*time.Minute, time.Minute))
	current.Store(instant(t, sim.Config{Version: "0.5.23"}))
	must(t, bed.Serve(t.Context(), 40*time.Minute, time.Minute))
	if got := len(roundsOf(bed.Take(), canary.RolloutRound)); got != 1 {
		t.Errorf("%d rollout rounds after one change, want 1", got)
	}

	for range 3 { // Every worker's pipeline calls.
		_, err := bed.Store.Deployed(t.Context(), testbed.Name, "v42", "pipeline", bed.Now())
		must(t, err)
		must(t, bed.Serve(t.Context(), time.Minute, time.Minute))
	}
	if got := len(roundsOf(bed.Take(), canary.RolloutRound)); got != 1 {
		t.Errorf("%d rollout rounds after one deploy, want 1", got)
	}
}

func TestSessionsAreVisitedMinutesAndHoursLater(t *testing.T) {
	t.Parallel()
	bed := newBed(t, instant(t, sim.Config{}), `schedule: "@every 1h", deep_schedule: "0 0 1 1 *", `+only(canary.Return))
	must(t, bed.Serve(t.Context(), 4*time.Hour, time.Minute))
	var waits []time.Duration
	for _, r := range roundsOf(bed.Take(), canary.VisitRound) {
		if waits = append(waits, r.Slot.Sub(morning).Truncate(5*time.Minute)); r.Verdict != canary.Pass {
			t.Errorf("visit = %s (%s), want pass", r.Verdict, r.Reason)
		}
	}
	if !slices.Equal(waits, []time.Duration{5 * time.Minute, 3 * time.Hour}) {
		t.Errorf("visits after %v, want 5m and 3h", waits)
	}
}

func TestScenarioKeepsItsOwnSchedule(t *testing.T) {
	t.Parallel()
	bed := newBed(t, instant(t, sim.Config{}), `schedule: "@every 1h", scenarios: {cancel: false, burst: false, return: false, prefix: {schedule: "@every 10m"}}`)
	must(t, bed.Serve(t.Context(), 30*time.Minute, time.Minute))
	seen := bed.Take()
	own := roundsOf(seen, canary.ScenarioRound)
	for _, p := range seen.Probes {
		if p.Scenario == canary.Prefix && !slices.ContainsFunc(own, func(r canary.Round) bool { return r.ID == p.RoundID }) {
			t.Fatal("the scenario also ran outside its own rounds")
		}
	}
	if len(own) < 3 || len(own) > 4 {
		t.Errorf("%d rounds in half an hour, want the first and one every 10m", len(own))
	}
}

func TestSmallBudgetIsPacedAndStillReachesTheEdge(t *testing.T) {
	t.Parallel()
	const budget = 200_000 // The schedules would need 500,000.
	bed := newBed(t, instant(t, sim.Config{}), `budget: 200000, schedule: "@every 20m", `+lengthsOnly)
	bed.Skip(18 * time.Hour) // To midnight.
	must(t, bed.Serve(t.Context(), 72*time.Hour, 10*time.Minute))

	spent, quarters, edges := map[int]int{}, map[[2]int]bool{}, 0
	for _, p := range bed.Take().Probes {
		at, usage := p.CreatedAt, p.Outcome.Usage
		spent[at.Day()] += usage.Prompt + usage.Reply
		quarters[[2]int{at.Day(), at.Hour() / 6}] = true
		if usage.Prompt > smallWindow*97/100 {
			edges++
		}
	}
	for day, tokens := range spent {
		if tokens > budget || tokens < budget/2 {
			t.Errorf("day %d spent %d tokens, want most of %d and no more", day, tokens, budget)
		}
	}
	if len(quarters) < 12 || edges == 0 {
		t.Errorf("probes in these quarters of a day: %v, and %d at the edge; want all 12 and some", quarters, edges)
	}
	wantVerdict(t, bed, canary.Pass)
	if incidents, err := bed.Store.Incidents(t.Context(), store.IncidentFilter{}); err != nil || len(incidents) > 0 {
		t.Errorf("incidents = %+v, %v; want none", incidents, err)
	}
}

func TestBandOutOfTheBudgetsReachIsBlind(t *testing.T) {
	t.Parallel()
	bed := newBed(t, instant(t, sim.Config{}), "budget: 30000, "+lengthsOnly)
	must(t, bed.Serve(t.Context(), 10*time.Minute, time.Minute))
	if reason := wantVerdict(t, bed, canary.Blind).Reason; !strings.Contains(reason, "budget's reach") {
		t.Errorf("reason = %q, want the budget", reason)
	}
}
