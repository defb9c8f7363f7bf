package store_test

import (
	"errors"
	"fmt"
	"math"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"crosstalk/canary"
	"crosstalk/internal/testkit/teststore"
	"crosstalk/store"
)

func TestTargetsThatAskAtOnceCannotPassTheFleetsBudget(t *testing.T) {
	t.Parallel()
	teststore.Each(t, func(t *testing.T, s *store.Store) {
		const budget = 3500
		var wg sync.WaitGroup
		var admitted atomic.Int32
		now := time.Now()
		for i := range 8 {
			target := teststore.Target(fmt.Sprint("t", i))
			target.Budget.Fleet.Tokens = budget
			r, err := s.BeginCheck(t.Context(), target, now)
			teststore.Must(t, err)
			intent := teststore.Intent(r, "alpha", 1000, now)
			wg.Go(func() {
				_, err := s.Admit(t.Context(), store.Admission{
					RoundID: r.ID, Target: target, Intents: []canary.Intent{intent}, Least: 1, Most: 1, Account: canary.ShortAccount,
					Available: func(map[canary.Account]canary.Spend) int64 { return math.MaxInt64 },
				}, now)
				if err == nil {
					admitted.Add(1)
				} else if !errors.Is(err, store.ErrBudget) {
					t.Error(err)
				}
			})
		}
		wg.Wait()
		spent, err := s.SpentTogether(t.Context(), canary.WholeFleet, now)
		if teststore.Must(t, err); admitted.Load() != 3 || spent.Tokens > budget {
			t.Errorf("%d were admitted, for %d tokens of %d", admitted.Load(), spent.Tokens, budget)
		}
	})
}
