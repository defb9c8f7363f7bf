package store_test

import (
	"math"
	"sync"
	"testing"
	"time"

	"crosstalk/canary"
	"crosstalk/internal/testkit/testpg"
	"crosstalk/internal/testkit/teststore"
	"crosstalk/store"
)

// fleet is three replicas' stores on one database, with a clock that stands still.
type fleet struct {
	*testing.T
	*store.Store
	replicas []*store.Store
	now      time.Time
}

func eachFleet(t *testing.T, test func(f *fleet)) {
	t.Parallel()
	teststore.EachConfig(t, func(t *testing.T, cfg store.Config) { test(newFleet(t, cfg)) })
}

func postgresFleet(t *testing.T) *fleet {
	return newFleet(t, store.Config{DataDir: t.TempDir(), Database: canary.Secret(testpg.URL(t))})
}

func newFleet(t *testing.T, cfg store.Config) *fleet {
	f := &fleet{T: t, now: time.Date(2030, time.March, 4, 6, 0, 0, 0, time.UTC)}
	for range 3 {
		f.replicas = append(f.replicas, teststore.Open(t, cfg))
	}
	f.Store = f.replicas[0]
	return f
}

func (f *fleet) must(err error) { f.Helper(); teststore.Must(f, err) }

// together has every replica do the same at once.
func (f *fleet) together(do func(s *store.Store) error) {
	var wg sync.WaitGroup
	for _, s := range f.replicas {
		wg.Go(func() {
			if err := do(s); err != nil {
				f.Error(err)
			}
		})
	}
	wg.Wait()
}

// serve makes these the targets, and hands out what is due.
func (f *fleet) serve(targets ...canary.Target) {
	f.together(func(s *store.Store) error { return s.ServeTargets(f.Context(), targets, f.now) })
	f.together(func(s *store.Store) error { return s.HandOutSlots(f.Context(), f.now) })
}

func (f *fleet) open(target string) []canary.Round {
	f.Helper()
	rounds, err := f.OpenRounds(f.Context(), target)
	f.must(err)
	return rounds
}

// claim starts the target's first queued round.
func (f *fleet) claim(t canary.Target) canary.Round {
	f.Helper()
	for _, r := range f.open(t.Name) {
		if r.State == canary.Queued {
			_, err := f.ClaimRound(f.Context(), &r, t, f.now)
			f.must(err)
			return r
		}
	}
	f.Fatal("no round is queued")
	return canary.Round{}
}

func (f *fleet) round(id int64) canary.Round {
	f.Helper()
	r, err := f.Round(f.Context(), id)
	f.must(err)
	return r
}

// admission asks for width probes of 1,000 tokens at once, without a budget.
func (f *fleet) admission(r canary.Round, t canary.Target, width int) store.Admission {
	a := store.Admission{
		RoundID: r.ID, Target: t, Least: width, Most: width, Account: canary.ShortAccount,
		Available: func(map[canary.Account]canary.Spend) int64 { return math.MaxInt64 },
	}
	for range width {
		a.Intents = append(a.Intents, teststore.Intent(r, "alpha", 1000, f.now))
	}
	return a
}
