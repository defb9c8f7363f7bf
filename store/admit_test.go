package store_test

import (
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"crosstalk/canary"
	"crosstalk/internal/testkit/teststore"
	"crosstalk/store"
)

func TestReplicasCannotOverspendABudget(t *testing.T) {
	eachFleet(t, func(f *fleet) {
		const each, affordable = 1096, 10
		target := teststore.Target("prod")
		var admitted atomic.Int64
		f.together(func(s *store.Store) error {
			r, err := s.BeginCheck(f.Context(), target, f.now)
			for err == nil {
				a := f.admission(r, target, 1)
				a.Available = func(spent map[canary.Account]canary.Spend) int64 {
					return affordable*each + each/2 - spent[canary.ShortAccount].Tokens
				}
				if _, err = s.Admit(f.Context(), a, f.now); err == nil {
					admitted.Add(1)
				} else if errors.Is(err, store.ErrBudget) {
					return nil
				}
			}
			return err
		})
		spent, err := f.Spent(f.Context(), "prod", f.now)
		f.must(err)
		if got := spent[canary.ShortAccount].Tokens; admitted.Load() != affordable || got != affordable*each {
			f.Errorf("admitted %d probes for %d tokens, want %d for %d", admitted.Load(), got, affordable, affordable*each)
		}
	})
}

func TestPoolsPermitsGoToWhoWaitedLongest(t *testing.T) {
	eachFleet(t, func(f *fleet) {
		a, b := teststore.Target("a"), teststore.Target("b")
		a.Caps = canary.Caps{Pool: "gpu", Concurrency: 2}
		b.Caps = a.Caps
		f.serve(a, b)
		holder, waiter := f.claim(a), f.claim(b)
		ask := func(r canary.Round, t canary.Target, want error) {
			f.Helper()
			f.now = f.now.Add(time.Millisecond)
			if _, err := f.Admit(f.Context(), f.admission(r, t, 2), f.now); !errors.Is(err, want) {
				f.Fatalf("%s was told %v, want %v", t.Name, err, want)
			}
		}
		ask(holder, a, nil)
		ask(waiter, b, store.ErrBusy)
		f.must(f.Record(f.Context(), store.Batch{Round: holder, Release: true}, f.now))
		ask(holder, a, store.ErrBusy)
		ask(waiter, b, nil)

		f.must(f.SetPaused(f.Context(), "b", true, "on-call", "", f.now))
		ask(waiter, b, store.ErrPaused)
	})
}

func TestReplicasShareOneRate(t *testing.T) {
	eachFleet(t, func(f *fleet) {
		target := teststore.Target("prod")
		target.Caps.RequestsPerMinute = 6
		var mu sync.Mutex
		var waits []time.Duration
		f.together(func(s *store.Store) error {
			at, err := s.Pace(f.Context(), target, 1000, f.now)
			mu.Lock()
			defer mu.Unlock()
			waits = append(waits, at.Sub(f.now))
			return err
		})
		slices.Sort(waits)
		if want := []time.Duration{0, 10 * time.Second, 20 * time.Second}; !slices.Equal(waits, want) {
			f.Errorf("waits = %v, want %v", waits, want)
		}
	})
}
