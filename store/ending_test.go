package store_test

import (
	"strings"
	"testing"
	"time"

	"crosstalk/canary"
	"crosstalk/canary/schedule"
	"crosstalk/internal/testkit/teststore"
	"crosstalk/store"
)

// ending is one target of a store, whose incidents are made to end.
type ending struct {
	*testing.T
	s      *store.Store
	target canary.Target
	now    time.Time
}

var longest = canary.CellKey{Scenario: canary.Ladder, Band: canary.BandOf(700_000, teststore.Window)}

func (e *ending) serve(targets ...canary.Target) {
	teststore.Must(e, e.s.ServeTargets(e.Context(), targets, e.now))
}

func (e *ending) reload(change func(*canary.Target)) {
	change(&e.target)
	e.serve(e.target)
}

// round ends a round in which every cell was clean, except that the longest had that trouble.
func (e *ending) round(trouble string, kinds ...canary.Kind) {
	r, err := e.s.BeginCheck(e.Context(), e.target, e.now)
	teststore.Must(e, err)
	r.Kind, r.State = canary.DeepRound, canary.Completed
	teststore.Must(e, e.s.EndRound(e.Context(), &r, e.now, func(state *canary.State) (after store.Aftermath) {
		state.Window = teststore.Window
		plan, err := schedule.NewPlan(e.target, *state)
		teststore.Must(e, err)
		state.Replan(e.target, plan.Window, plan.Cells, e.now)
		state.Tenants = map[string]*canary.Party{"alpha": {RightAt: e.now}, "bravo": {RightAt: e.now}}
		for i := range state.Cells {
			c := &state.Cells[i]
			if c.CleanAt = e.now; c.Key() == longest {
				c.Trouble = trouble
			}
		}
		for _, kind := range kinds {
			after.Findings = append(after.Findings, canary.Finding{
				Kind: kind, Target: e.target.Name, At: e.now, Scenario: longest.Scenario, Band: longest.Band, Tokens: 700_000, Summary: "Amiss.",
			})
		}
		return after
	}))
}

func (e *ending) wait() {
	e.now = e.now.Add(schedule.AlertAfter(e.target) + time.Second)
}

// last returns the target's latest incident of a kind, and its last event.
func (e *ending) last(kind canary.Kind) (canary.Incident, canary.Event) {
	all, err := e.s.Incidents(e.Context(), store.IncidentFilter{Target: e.target.Name, Kind: kind})
	if teststore.Must(e, err); len(all) == 0 {
		return canary.Incident{}, canary.Event{}
	}
	events, err := e.s.Timeline(e.Context(), all[0].ID)
	teststore.Must(e, err)
	return all[0], events[len(events)-1]
}

func TestEveryEndingCarriesItsTrueCause(t *testing.T) {
	t.Parallel()
	const down = "HTTP 503."
	remove := func(e *ending) { e.serve() }
	exclude := func(e *ending) { e.reload(func(t *canary.Target) { t.ExcludeAbove = 100_000 }) }
	recovers := func(e *ending) { e.round(""); e.wait(); e.round("") }
	s := teststore.Open(t, store.Config{DataDir: t.TempDir()})
	for name, c := range map[string]struct {
		kind canary.Kind
		act  func(*ending)
		want canary.Resolution
	}{
		"blind-recovers": {canary.Blindness, recovers, canary.Cleared},
		"blind-new-label": {canary.Blindness, func(e *ending) {
			e.reload(func(t *canary.Target) { t.Labels = map[string]string{"team": "a"} })
			recovers(e)
		}, canary.Cleared},
		"blind-removed":   {canary.Blindness, remove, canary.Removed},
		"blind-excluded":  {canary.Blindness, exclude, canary.Reconfigured},
		"blind-new-model": {canary.Blindness, func(e *ending) { e.reload(func(t *canary.Target) { t.Model = "other" }) }, canary.Reconfigured},
		"blind-paused": {canary.Blindness, func(e *ending) {
			teststore.Must(e, s.SetPaused(e.Context(), e.target.Name, true, "ada", "", e.now))
			e.wait()
			e.round(down)
		}, canary.OnPause},
		"blind-leaks": {canary.Blindness, func(e *ending) {
			e.round("", canary.CrossTenantLeak)
			e.wait()
			e.round("", canary.CrossTenantLeak)
		}, canary.Superseded},
		"warning-removed":  {canary.TruncatedPrompt, remove, canary.Removed},
		"warning-excluded": {canary.TruncatedPrompt, exclude, canary.Reconfigured},
		"cache-accepted":   {canary.SharedCache, func(e *ending) { e.reload(func(t *canary.Target) { t.SharedCacheAccepted = true }) }, canary.Accepted},
	} {
		e := &ending{t, s, teststore.Target(name), time.Date(2026, 9, 1, 3, 0, 0, 0, time.UTC)}
		if e.serve(e.target); c.kind == canary.Blindness {
			e.round(down)
			e.wait()
			e.round(down)
		} else {
			e.round("", c.kind)
		}
		if i, _ := e.last(c.kind); i.ID == 0 || i.State() != canary.IncidentOpen {
			t.Fatalf("%s: the incident is %+v, want it open", name, i)
		}
		e.wait()
		c.act(e)
		if i, event := e.last(c.kind); i.Resolution != c.want || event.Text != c.want.Ending() || event.Detail["resolution"] != string(c.want) {
			t.Errorf("%s: ended as %q with %+v, want %q", name, i.Resolution, event, c.want)
		}
	}
}

func TestRemovedTargetKeepsItsLeakOpenAndIsNeverBlind(t *testing.T) {
	t.Parallel()
	e := &ending{t, teststore.Open(t, store.Config{DataDir: t.TempDir()}), teststore.Target("prod"), time.Date(2026, 9, 1, 3, 0, 0, 0, time.UTC)}
	e.serve(e.target)
	e.round("", canary.CrossTenantLeak)
	e.serve()
	leak, note := e.last(canary.CrossTenantLeak)
	if leak.State() != canary.IncidentOpen || !strings.HasPrefix(note.Text, "The target was removed") {
		t.Errorf("the leak is %s, and its last event %+v; want it open, with a note of the removal", leak.State(), note)
	}
	for range 3 {
		e.now = e.now.Add(2 * time.Hour)
		teststore.Must(t, e.s.Note(t.Context(), leak.ID, "ada", "Still looking.", e.now))
	}
	if blind, _ := e.last(canary.Blindness); blind.ID != 0 {
		t.Errorf("acting on the leak opened %+v", blind)
	}
}
