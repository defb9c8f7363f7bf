package round_test

import (
	"context"
	"io"
	"net/http"
	"sync"
	"testing"
	"time"

	"crosstalk/canary"
	"crosstalk/internal/sim"
	"crosstalk/internal/testkit/testbed"
)

func TestPauseStopsAProbeInFlight(t *testing.T) {
	t.Parallel()
	arrived := make(chan struct{}, 1)
	bed := newBed(t, inFront(instant(t, sim.Config{}), func(_ http.ResponseWriter, r *http.Request) bool {
		_, _ = io.Copy(io.Discard, r.Body)
		arrived <- struct{}{}
		<-r.Context().Done()
		return true
	}), only())
	ctx, stop := context.WithCancel(t.Context())
	var wg sync.WaitGroup
	defer wg.Wait()
	defer stop()
	wg.Go(func() { bed.Runner.Keep(ctx) })
	wg.Go(func() {
		<-arrived
		if err := bed.Store.SetPaused(ctx, testbed.Name, true, "on-call", "", bed.Now()); err != nil {
			t.Error(err)
		}
	})

	must(t, bed.Serve(ctx, 11*time.Minute, time.Minute))
	seen := bed.Take()
	if got := seen.Probes[0].Outcome.Status; got != canary.Interrupted {
		t.Errorf("the probe in flight ended as %s, want interrupted", got)
	}
	for _, p := range seen.Probes[1:] {
		if p.Outcome.Status != canary.Unsent {
			t.Errorf("probe %d ended as %s after the pause", p.ID, p.Outcome.Status)
		}
	}
	wantVerdict(t, bed, canary.Blind)
	if open := unresolved(t, bed, ""); len(open) > 0 {
		t.Errorf("a pause opened %+v", open)
	}
}

func TestConcurrencyCapHoldsAcrossRounds(t *testing.T) {
	t.Parallel()
	var mu sync.Mutex
	inFlight, most := 0, 0
	count := func(n int) {
		mu.Lock()
		defer mu.Unlock()
		inFlight += n
		most = max(most, inFlight)
	}
	engine := instant(t, sim.Config{Window: 4096})
	bed := newBed(t, inFront(engine, func(http.ResponseWriter, *http.Request) bool {
		count(1)
		time.Sleep(20 * time.Millisecond)
		count(-1)
		return false
	}), "concurrency: 3, "+only(canary.Burst))
	var wg sync.WaitGroup
	for range 2 {
		wg.Go(func() {
			if report, err := bed.Check(t.Context()); err != nil || report.Verdict != canary.Pass {
				t.Errorf("check = %+v, %v", report.Reason, err)
			}
		})
	}
	wg.Wait()
	if most != 3 {
		t.Errorf("at most %d requests were in flight, want 3", most)
	}
}
