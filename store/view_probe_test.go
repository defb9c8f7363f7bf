package store_test

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"crosstalk/canary"
	"crosstalk/canary/marker"
	"crosstalk/internal/testkit/teststore"
	"crosstalk/store"
)

var viewNoon = time.Date(2026, 9, 1, 12, 0, 0, 0, time.UTC)

// shownProbe is a probe to put into a history.
type shownProbe struct {
	tenant  string
	tokens  int
	verdict canary.Verdict
}

// recordShown stores one served round. Each leak in it gives a finding, whose
// donor is probe 1 of tenant alpha.
func recordShown(t *testing.T, s *store.Store, target string, at time.Time, probes ...shownProbe) {
	t.Helper()
	r, err := s.BeginCheck(t.Context(), teststore.Target(target), at)
	teststore.Must(t, err)
	var intents []canary.Intent
	for _, p := range probes {
		intents = append(intents, teststore.Intent(r, p.tenant, p.tokens, at))
	}
	teststore.Admit(t, s, r, teststore.Target(target), intents, at)
	r.Kind = canary.DeepRound
	batch := store.Batch{Round: r, Release: true}
	for i, p := range probes {
		ended := teststore.Right(s, intents[i], "")
		if o := &ended.Probe.Outcome; p.verdict == canary.Blind {
			o.Verdict, o.Answer, o.Status = p.verdict, "", canary.Throttled
		} else if p.verdict != canary.Pass {
			o.Verdict, o.Answer = p.verdict, canary.Wrong
		}
		if batch.Probes = append(batch.Probes, ended); p.verdict == canary.Leak {
			f := ended.Probe.Finding(canary.CrossTenantLeak, "A leak.")
			f.Donor = &canary.Donor{ProbeID: 1, Target: target, Tenant: "alpha"}
			batch.Findings = append(batch.Findings, f)
		}
	}
	teststore.Must(t, s.Record(t.Context(), batch, at))
}

func shownIDs(page store.ProbePage) string {
	var ids []marker.ID
	for _, p := range page.Probes {
		ids = append(ids, p.ID)
	}
	return fmt.Sprint(ids, " next ", page.Next)
}

func TestSearchProbesFiltersAndPages(t *testing.T) {
	t.Parallel()
	teststore.Each(t, func(t *testing.T, s *store.Store) {
		recordShown(t, s, "prod", viewNoon, shownProbe{"alpha", 400, canary.Pass}, shownProbe{"bravo", 700_000, canary.Leak})
		recordShown(t, s, "staging", viewNoon.Add(time.Hour), shownProbe{"alpha", 400, canary.Suspect}, shownProbe{"bravo", 700_000, canary.Leak})
		recordShown(t, s, "prod", viewNoon.Add(2*time.Hour), shownProbe{"bravo", 400, canary.Blind}, shownProbe{"alpha", 600_000, canary.Pass})
		for _, tc := range []struct {
			search store.ProbeSearch
			want   string
		}{
			{store.ProbeSearch{}, "[6 5 4] next 4"},
			{store.ProbeSearch{Before: 4}, "[3 2 1] next 0"},
			{store.ProbeSearch{Target: "prod"}, "[6 5 2] next 2"},
			{store.ProbeSearch{Target: "prod", Before: 2}, "[1] next 0"},
			{store.ProbeSearch{Target: "pro"}, "[] next 0"},
			{store.ProbeSearch{Verdict: canary.Leak}, "[4 2] next 0"},
			{store.ProbeSearch{Verdict: canary.Leak, Target: "prod"}, "[2] next 0"},
			{store.ProbeSearch{Verdict: canary.Suspect}, "[3] next 0"},
			{store.ProbeSearch{Verdict: canary.Blind, Target: "prod"}, "[5] next 0"},
			{store.ProbeSearch{Verdict: canary.Pass}, "[6 1] next 0"},
			{store.ProbeSearch{Tenant: "alpha"}, "[6 3 1] next 0"},
			{store.ProbeSearch{Status: canary.Throttled}, "[5] next 0"},
			{store.ProbeSearch{Scenario: canary.Burst}, "[] next 0"},
			{store.ProbeSearch{RoundID: 1}, "[2 1] next 0"},
			{store.ProbeSearch{MinTokens: 401, MaxTokens: 600_000}, "[6] next 0"},
			{store.ProbeSearch{Target: "prod", Band: canary.BandOf(600_000, teststore.Window)}, "[6 2] next 0"},
			{store.ProbeSearch{Target: "prod", Band: canary.BandOf(400, teststore.Window)}, "[5 1] next 0"},
			{store.ProbeSearch{Until: viewNoon.Add(time.Hour)}, "[2 1] next 0"},
			{store.ProbeSearch{Until: viewNoon}, "[] next 0"},
			{store.ProbeSearch{Until: viewNoon.Add(3 * time.Hour)}, "[6 5 4] next 4"},
		} {
			tc.search.Limit = 3
			page, err := s.SearchProbes(t.Context(), tc.search)
			teststore.Must(t, err)
			if got := shownIDs(page); got != tc.want {
				t.Errorf("%+v gives %s, want %s", tc.search, got, tc.want)
			}
		}
	})
}

func TestSearchProbesStopsAtItsLimitAndGoesOn(t *testing.T) {
	t.Parallel()
	teststore.Each(t, func(t *testing.T, s *store.Store) {
		recordShown(t, s, "prod", viewNoon, shownProbe{"rare", 400, canary.Pass})
		later := viewNoon.Add(time.Hour)
		r, err := s.BeginCheck(t.Context(), teststore.Target("prod"), later)
		teststore.Must(t, err)
		intents := make([]canary.Intent, store.SearchLimit)
		for i := range intents {
			intents[i] = teststore.Intent(r, "alpha", 400, later)
		}
		teststore.Admit(t, s, r, teststore.Target("prod"), intents, later)

		search := store.ProbeSearch{Tenant: "rare", Limit: 10}
		page, err := s.SearchProbes(t.Context(), search)
		teststore.Must(t, err)
		if got := shownIDs(page); got != "[] next 2" || !page.StoppedAt.Equal(later) {
			t.Errorf("the first page is %s, stopped at %v", got, page.StoppedAt)
		}
		search.Before = page.Next
		page, err = s.SearchProbes(t.Context(), search)
		teststore.Must(t, err)
		if got := shownIDs(page); got != "[1] next 0" || !page.StoppedAt.IsZero() {
			t.Errorf("the second page is %s, stopped at %v", got, page.StoppedAt)
		}
	})
}

func TestExposureRunsFromTheLastCleanProbeAboveTheBoundary(t *testing.T) {
	t.Parallel()
	teststore.Each(t, func(t *testing.T, s *store.Store) {
		hour := func(n time.Duration) time.Time { return viewNoon.Add(n * time.Hour) }
		for n, text := range map[time.Duration]string{-1: "too early", 1: "between", 5: "too late"} {
			teststore.Must(t, s.RecordEvent(t.Context(), canary.Event{At: hour(n), Type: canary.EngineChanged, Target: "prod", Text: text}))
		}
		recordShown(t, s, "prod", hour(0), shownProbe{"alpha", 900_000, canary.Pass})
		recordShown(t, s, "prod", hour(2), shownProbe{"alpha", 600_000, canary.Pass}) // Same band, below the boundary.
		recordShown(t, s, "prod", hour(3), shownProbe{"alpha", 800_000, canary.Suspect}, shownProbe{"alpha", 800_000, canary.Blind})
		recordShown(t, s, "prod", hour(4), shownProbe{"bravo", 1_000_000, canary.Leak}, shownProbe{"bravo", 700_000, canary.Leak})

		e, err := s.Exposure(t.Context(), 1)
		teststore.Must(t, err)
		if e.LastClean == nil || e.LastClean.ID != 1 || e.FirstBad.ID != 3 || len(e.Changes) != 1 || e.Changes[0].Text != "between" {
			t.Errorf("last clean %+v, first bad %d, changes %+v", e.LastClean, e.FirstBad.ID, e.Changes)
		}

		recordShown(t, s, "new", hour(6), shownProbe{"alpha", 900_000, canary.Pass}, shownProbe{"bravo", 700_000, canary.Leak})
		newest, err := s.Incidents(t.Context(), store.IncidentFilter{Target: "new", Kind: canary.CrossTenantLeak})
		teststore.Must(t, err)
		if e, err = s.Exposure(t.Context(), newest[0].ID); err != nil || e.LastClean != nil {
			t.Errorf("a pass in the leak's own round gives last clean %+v, %v", e.LastClean, err)
		}
		if _, err := s.Exposure(t.Context(), 99); !errors.Is(err, store.ErrNotFound) {
			t.Errorf("an unknown incident gives %v", err)
		}
	})
}
