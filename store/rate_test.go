package store_test

import (
	"slices"
	"testing"
	"time"

	"crosstalk/canary"
	"crosstalk/internal/testkit/teststore"
	"crosstalk/store"
)

// Eight short probes are always waiting, beside two rounds with a long one each.
func TestLongProbesGetAQuarterOfABusyRate(t *testing.T) {
	eachFleet(t, func(f *fleet) {
		const perSecond, short, long = 1000, 500, 10_000
		target := teststore.Target("prod")
		target.Caps.TokensPerMinute = 60 * perSecond
		type sender struct {
			at           time.Time
			round        canary.Round
			tokens, owed int
		}
		start := f.now
		var waiting, left []sender
		var ids []int64
		for range 8 {
			waiting = append(waiting, sender{at: start, tokens: short, owed: short})
		}
		for range 2 {
			r, err := f.BeginCheck(f.Context(), target, f.now)
			f.must(err)
			waiting, ids = append(waiting, sender{start, r, long, long}), append(ids, r.ID)
		}
		for longs := 0; longs < 2; {
			slices.SortStableFunc(waiting, func(a, b sender) int { return a.at.Compare(b.at) })
			next := &waiting[0]
			if f.now = next.at; f.now.Sub(start) > 2*4*long/perSecond*time.Second+10*time.Second {
				f.Fatalf("%d long probes have left after %s, want both", longs, f.now.Sub(start))
			}
			if next.owed == 0 {
				left, next.owed = append(left, *next), next.tokens
				if next.tokens == long {
					_, err := f.Admit(f.Context(), f.admission(next.round, target, 1), f.now)
					f.must(err)
					f.must(f.Record(f.Context(), store.Batch{Round: next.round, Release: true}, f.now))
					waiting, longs = waiting[1:], longs+1
					continue
				}
			}
			var err error
			if next.tokens == long {
				next.owed, next.at, err = f.Save(f.Context(), next.round.ID, target, next.owed, f.now)
			} else {
				next.owed = 0
				if next.at, err = f.Pace(f.Context(), target, short, f.now); next.at.Sub(f.now) > 7*time.Second {
					f.Fatalf("a short probe waits %s", next.at.Sub(f.now))
				}
				if err == nil {
					_, err = f.RenewLeases(f.Context(), ids, f.now)
				}
			}
			f.must(err)
		}
		for i, first := range left {
			tokens := 0
			for _, last := range left[i:] {
				span := last.at.Sub(first.at)
				if tokens += last.tokens; float64(tokens) > span.Seconds()*perSecond+long+short {
					f.Fatalf("%d tokens left within %s", tokens, span)
				}
			}
		}
	})
}
