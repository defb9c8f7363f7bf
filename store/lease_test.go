package store_test

import (
	"errors"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"crosstalk/canary"
	"crosstalk/internal/testkit/teststore"
	"crosstalk/store"
)

func TestRoundIsClaimedOnce(t *testing.T) {
	eachFleet(t, func(f *fleet) {
		target := teststore.Target("prod")
		f.serve(target)
		queued := f.open("prod")[0]
		var claims atomic.Int64
		f.together(func(s *store.Store) error {
			_, err := s.ClaimRound(f.Context(), new(queued), target, f.now)
			if err == nil {
				claims.Add(1)
			} else if errors.Is(err, store.ErrRoundOver) {
				return nil
			}
			return err
		})
		if claims.Load() != 1 {
			f.Errorf("%d claims, want 1", claims.Load())
		}
	})
}

func TestOnlyRoundsThatAreNotRenewedFail(t *testing.T) {
	eachFleet(t, func(f *fleet) {
		target, waiting := teststore.Target("prod"), teststore.Target("waiting")
		f.serve(target, waiting)
		dead, living := f.claim(target), f.claim(target)
		inFlight := f.admission(dead, target, 1)
		_, err := f.Admit(f.Context(), inFlight, f.now)
		f.must(err)
		_, err = f.RenewLeases(f.Context(), []int64{living.ID}, f.now.Add(store.Lease/2))
		f.must(err)

		f.now = f.now.Add(store.Lease + time.Second)
		f.together(func(s *store.Store) error { return s.ReapRounds(f.Context(), f.now) })
		if got := f.round(dead.ID); got.State != canary.Failed || got.Probes != 1 {
			f.Errorf("the round without a process is %s with %d probes, want failed with 1", got.State, got.Probes)
		}
		p, err := f.Probe(f.Context(), inFlight.Intents[0].ID)
		f.must(err)
		if p.Outcome.Status != canary.Lost || p.Outcome.Verdict != canary.Blind {
			f.Errorf("its probe is %s and %s, want lost and blind", p.Outcome.Status, p.Outcome.Verdict)
		}
		held, err := f.RenewLeases(f.Context(), []int64{dead.ID, living.ID}, f.now)
		f.must(err)
		if !slices.Equal(held, []int64{living.ID}) {
			f.Errorf("leases held = %v, want only %d", held, living.ID)
		}
		if _, err := f.Admit(f.Context(), f.admission(dead, target, 1), f.now); !errors.Is(err, store.ErrRoundOver) {
			f.Errorf("admitting to the failed round gave %v", err)
		}
		f.claim(waiting) // It was only queued, so it can still run.
	})
}

func TestRoundReapedDuringAnAdmissionSendsNothing(t *testing.T) {
	t.Parallel()
	f := postgresFleet(t) // The embedded database runs one transaction at a time.
	target := teststore.Target("prod")
	f.serve(target)
	r := f.claim(target)
	a := f.admission(r, target, 1)
	a.Available = func(map[canary.Account]canary.Spend) int64 {
		if err := f.ReapRounds(f.Context(), f.now.Add(2*store.Lease)); err != nil {
			f.Error(err)
		}
		return 1 << 30
	}
	if _, err := f.Admit(f.Context(), a, f.now); !errors.Is(err, store.ErrRoundOver) {
		f.Errorf("the admission gave %v, want ErrRoundOver", err)
	}
}

func TestRepeatedBatchDoesNotUndoAResolution(t *testing.T) {
	eachFleet(t, func(f *fleet) {
		target := teststore.Target("prod")
		f.serve(target)
		b := store.Batch{Round: f.claim(target), Findings: []canary.Finding{teststore.Leak(f, f.Store, target, f.now)}}
		f.must(f.Resolve(f.Context(), 1, "on-call", canary.Fixed, "", f.now))
		f.must(f.Record(f.Context(), b, f.now))
		state, err := f.State(f.Context(), "prod")
		f.must(err)
		if state.Standing(f.now).Verdict == canary.Leak {
			f.Error("the leak stands again, with no incident to resolve")
		}
	})
}

func TestBatchOfAnotherHistoryIsNotKnown(t *testing.T) {
	eachFleet(t, func(f *fleet) {
		target := teststore.Target("prod")
		f.serve(target)
		r := f.claim(target)
		a := f.admission(r, target, 1)
		_, err := f.Admit(f.Context(), a, f.now)
		f.must(err)
		otherRound, otherProbe := r, a.Intents[0]
		otherRound.StartedAt, otherProbe.CreatedAt = f.now.Add(-time.Hour), f.now.Add(-time.Hour)
		for _, c := range []struct {
			name   string
			round  canary.Round
			intent canary.Intent
			want   bool
		}{
			{"its own", r, a.Intents[0], true},
			{"another round with its id", otherRound, a.Intents[0], false},
			{"another probe with its id", r, otherProbe, false},
		} {
			known, err := f.Knows(f.Context(), store.Batch{Round: c.round, Probes: []store.Ended{teststore.Right(f.Store, c.intent, "")}})
			f.must(err)
			if known != c.want {
				f.Errorf("%s: known = %t", c.name, known)
			}
		}
	})
}
