package store_test

import (
	"errors"
	"fmt"
	"maps"
	"testing"
	"time"

	"crosstalk/canary"
	"crosstalk/internal/testkit/teststore"
	"crosstalk/store"
)

// rounds returns every round, in the order that they were made.
func (f *fleet) rounds() []canary.Round {
	f.Helper()
	var all []canary.Round
	for id := int64(1); ; id++ {
		r, err := f.Round(f.Context(), id)
		if errors.Is(err, store.ErrNotFound) {
			return all
		}
		f.must(err)
		all = append(all, r)
	}
}

func TestOfTheSlotsThatPassedOnlyTheLatestRuns(t *testing.T) {
	eachFleet(t, func(f *fleet) {
		target := teststore.Target("prod")
		f.serve(target)
		for range 2 {
			r := f.claim(target)
			r.State = canary.Completed
			f.must(f.EndRound(f.Context(), &r, f.now, func(*canary.State) store.Aftermath { return store.Aftermath{} }))
		}
		for _, wait := range []time.Duration{time.Hour, 5 * time.Minute} {
			f.now = f.now.Add(wait)
			f.serve(target)
		}

		states := map[canary.RoundState]int{}
		for _, r := range f.rounds() {
			if r.Kind == canary.ShortRound {
				states[r.State]++
			}
			if r.Kind == canary.ShortRound && r.State == canary.Queued && f.now.Sub(r.Slot) > 10*time.Minute {
				f.Errorf("the slot of %s is run at %s", r.Slot, f.now)
			}
		}
		// The last is skipped because the one before it has not ended.
		want := map[canary.RoundState]int{canary.Completed: 1, canary.Missed: 11, canary.Queued: 1, canary.Skipped: 1}
		if !maps.Equal(states, want) {
			f.Errorf("short rounds = %v, want %v", states, want)
		}
	})
}

func TestDeepSlotsOfFortyTargetsAreSpread(t *testing.T) {
	eachFleet(t, func(f *fleet) {
		var targets []canary.Target
		for i := range 40 {
			target := teststore.Target(fmt.Sprint("model-", i))
			target.Schedule = "@yearly"
			targets = append(targets, target)
		}
		start := f.now
		for _, at := range []time.Time{start, start.Add(24 * time.Hour)} {
			f.must(f.ServeTargets(f.Context(), targets, at))
			f.must(f.HandOutSlots(f.Context(), at))
		}

		slots, perHour := map[time.Time]bool{}, map[int]int{}
		for _, r := range f.rounds() {
			if r.Kind == canary.DeepRound && r.Slot.After(start) {
				slots[r.Slot.Truncate(time.Second)] = true
				perHour[r.Slot.Hour()]++
			}
		}
		if len(slots) != 40 {
			f.Errorf("40 deep rounds start in %d different seconds", len(slots))
		}
		for hour, n := range perHour {
			if n > 6 {
				f.Errorf("%d deep rounds start in hour %d", n, hour)
			}
		}
	})
}
