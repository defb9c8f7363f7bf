package store_test

import (
	"strings"
	"testing"
	"time"

	"crosstalk/canary"
	"crosstalk/internal/testkit/teststore"
	"crosstalk/store"
)

func TestLeakIsStoredAndTurnsTheTarget(t *testing.T) {
	t.Parallel()
	teststore.Each(t, func(t *testing.T, s *store.Store) {
		now, target := time.Now(), teststore.Target("prod")
		teststore.Must(t, s.ServeTargets(t.Context(), []canary.Target{target}, now))
		teststore.Must(t, s.HandOutSlots(t.Context(), now))
		f := teststore.Leak(t, s, target, now)

		state, err := s.State(t.Context(), "prod")
		teststore.Must(t, err)
		if got := state.Standing(now).Verdict; got != canary.Leak {
			t.Errorf("verdict = %s, want leak", got)
		}
		donor, err := s.Donor(t.Context(), f.Donor.ProbeID)
		teststore.Must(t, err)
		if donor.Tenant != "alpha" || donor.Target != "prod" {
			t.Errorf("donor = %+v, want alpha of prod", donor)
		}
		p, err := s.Probe(t.Context(), f.ProbeID)
		teststore.Must(t, err)
		if p.Outcome.RequestID != f.RequestID || p.Outcome.FirstToken != 20*time.Millisecond || p.Outcome.Usage.Prompt != 700_000 {
			t.Errorf("outcome = %+v", p.Outcome)
		}
		text, err := s.Reveal(t.Context(), f.ProbeID, "investigator", "", now)
		teststore.Must(t, err)
		if !strings.Contains(text.Answer, teststore.LeakedText) {
			t.Error("the revealed text is not the reply")
		}
	})
}

func TestDatabaseKnowsWhetherAServerHasUsedIt(t *testing.T) {
	t.Parallel()
	teststore.Each(t, func(t *testing.T, s *store.Store) {
		_, err := s.BeginCheck(t.Context(), teststore.Target("prod"), time.Now())
		teststore.Must(t, err)
		for _, want := range []bool{false, true} {
			if got, err := s.EverServed(t.Context()); err != nil || got != want {
				t.Errorf("served = %v, %v; want %v", got, err, want)
			}
			teststore.Must(t, s.RecordSettings(t.Context(), "settings", time.Now()))
		}
	})
}
