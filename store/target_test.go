package store_test

import (
	"errors"
	"testing"
	"time"

	"crosstalk/canary"
	"crosstalk/internal/testkit/teststore"
	"crosstalk/store"
)

func TestOnlyANewEndpointIsProbedAtOnce(t *testing.T) {
	eachFleet(t, func(f *fleet) {
		target := teststore.Target("prod")
		for _, step := range []struct {
			name   string
			change func()
			want   int
		}{
			{"a new target", func() {}, 2},
			{"a restart", func() {}, 2},
			{"a new label", func() { target.Labels = map[string]string{"team": "inference"} }, 2},
			{"a new model", func() { target.Model = "other" }, 4},
		} {
			step.change()
			f.now = f.now.Add(time.Millisecond)
			f.serve(target)
			if got := len(f.rounds()); got != step.want {
				f.Errorf("after %s there are %d rounds, want %d", step.name, got, step.want)
			}
		}
		f.serve()
		f.now = f.now.Add(48 * time.Hour)
		f.serve()
		if got := len(f.rounds()); got != 4 {
			f.Errorf("the removed target has %d rounds, want the 4 that it had", got)
		}
	})
}

func TestOldEndpointHasNoSayInTheState(t *testing.T) {
	eachFleet(t, func(f *fleet) {
		old := teststore.Target("prod")
		moved := old
		moved.URL = "http://127.0.0.1:2/v1"
		f.serve(old)
		running, queued := f.claim(old), f.open("prod")[1]
		f.must(f.ServeTargets(f.Context(), []canary.Target{moved}, f.now))

		if _, err := f.ClaimRound(f.Context(), &queued, old, f.now); !errors.Is(err, store.ErrOtherEndpoint) {
			f.Errorf("a claim under the old config gave %v", err)
		}
		f.must(f.EndRound(f.Context(), &running, f.now, func(*canary.State) store.Aftermath {
			f.Error("a round of the old endpoint was folded into the state")
			return store.Aftermath{}
		}))
		if got := f.round(running.ID).State; got != canary.Failed {
			f.Errorf("that round is %s, want failed", got)
		}
		if got := f.claim(moved).SnapshotID; got != store.SnapshotID(moved) {
			f.Errorf("the queued round ran under config %s", got)
		}
	})
}
