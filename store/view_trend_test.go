package store_test

import (
	"fmt"
	"testing"
	"time"

	"crosstalk/canary"
	"crosstalk/internal/testkit/teststore"
	"crosstalk/store"
)

func TestTrendSumsByColumnAndStepAtEveryGrain(t *testing.T) {
	t.Parallel()
	teststore.Each(t, func(t *testing.T, s *store.Store) {
		short := shownProbe{"alpha", 400, canary.Pass}
		recordShown(t, s, "prod", viewNoon.Add(-25*time.Hour), short)
		recordShown(t, s, "prod", viewNoon.Add(-4*time.Minute), short)
		recordShown(t, s, "prod", viewNoon.Add(-time.Minute), short, shownProbe{"bravo", 700_000, canary.Leak})
		recordShown(t, s, "prod", viewNoon, shownProbe{"alpha", 2_000_000, canary.Suspect})
		recordShown(t, s, "staging", viewNoon, short)
		for width, want := range map[time.Duration]string{
			5 * time.Minute: "[0 512: 2 pass 100ms] [0 741455: 0 pass 50ms] [1 0: 0 pass 50ms] ",
			time.Hour:       "[0 512: 2 pass 100ms] [0 741455: 0 pass 50ms] [1 0: 0 pass 50ms] ",
			24 * time.Hour:  "[0 512: 1 pass 50ms] [1 0: 0 pass 50ms] [1 512: 2 pass 100ms] [1 741455: 0 pass 50ms] ",
			// Noon is on a Tuesday, so the day before is in its week.
			7 * 24 * time.Hour: "[1 0: 0 pass 50ms] [1 512: 3 pass 150ms] [1 741455: 0 pass 50ms] ",
		} {
			cells, err := s.Trend(t.Context(), "prod", store.ColumnsUntil(viewNoon, width, 2))
			teststore.Must(t, err)
			got := ""
			for _, c := range cells {
				got += fmt.Sprintf("[%d %d: %d pass %v] ", c.Column, c.Step, c.Pass, c.Duration)
			}
			if got != want {
				t.Errorf("columns of %v:\n got %s\nwant %s", width, got, want)
			}
		}

		trends, err := s.VerdictTrends(t.Context(), []string{"prod", "idle"}, store.ColumnsUntil(viewNoon, time.Hour, 2))
		teststore.Must(t, err)
		want := map[string][]store.Sums{"prod": {{Leak: 1, Pass: 2}, {Suspect: 1}}, "idle": {{}, {}}}
		if fmt.Sprint(trends) != fmt.Sprint(want) {
			t.Errorf("verdict trends = %v, want %v", trends, want)
		}

		for since, want := range map[time.Time]string{viewNoon.Add(-time.Hour): "[{prod alpha bravo 1}]", viewNoon: "[]"} {
			if got, err := s.Crossings(t.Context(), "prod", since); err != nil || fmt.Sprint(got) != want {
				t.Errorf("crossings since %v = %v, %v; want %s", since, got, err, want)
			}
		}
	})
}

func TestChecksSpendOnlyADeclaredBudget(t *testing.T) {
	t.Parallel()
	teststore.Each(t, func(t *testing.T, s *store.Store) {
		open, tokens, money := teststore.Target("a-open"), teststore.Target("b-tokens"), teststore.Target("c-money")
		tokens.Budget, money.Budget = canary.Budget{Tokens: 1e6}, canary.Budget{Money: 5, InputPrice: 2, OutputPrice: 2}
		targets := []canary.Target{open, tokens, money}
		teststore.Must(t, s.ServeTargets(t.Context(), targets, viewNoon))
		for _, target := range targets {
			for _, at := range []time.Time{viewNoon.AddDate(0, 0, -1), viewNoon} {
				r, err := s.BeginCheck(t.Context(), target, at)
				teststore.Must(t, err)
				intents := []canary.Intent{teststore.Intent(r, "alpha", 904, at)} // With 96 for the reply.
				teststore.Admit(t, s, r, target, intents, at)
				overrun := teststore.Right(s, intents[0], "")
				overrun.Refund = canary.Spend{Tokens: -50, Money: -7}
				batch := store.Batch{Round: r, Account: canary.CheckAccount, Probes: []store.Ended{overrun}, Release: true}
				teststore.Must(t, s.Record(t.Context(), batch, at))
			}
		}
		all, err := s.TargetSummaries(t.Context(), viewNoon)
		teststore.Must(t, err)
		got := ""
		for _, summary := range all {
			got += fmt.Sprint(summary.Config.Name, " ", summary.Spent, "; ")
		}
		if want := "a-open 1000; b-tokens 1050; c-money 2007; "; got != want {
			t.Errorf("spent: %s want %s", got, want)
		}
	})
}
