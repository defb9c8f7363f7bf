package faults

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"sync"
	"testing"
	"time"

	"crosstalk/internal/sim"
	"crosstalk/internal/testkit/testpg"
)

var pooledRoundPassed = regexp.MustCompile(`msg="round ended" target=[abc] .* verdict=pass`)

// gauge follows how many requests an endpoint has in flight.
type gauge struct {
	mu        sync.Mutex
	now, most int
}

func (g *gauge) add(n int) (most int) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.now += n
	g.most = max(g.most, g.now)
	return g.most
}

func TestCapsAndSlotsHoldAcrossReplicas(t *testing.T) {
	t.Parallel()
	const concurrency, budget = 3, 120_000
	in := install(t, testpg.URL(t))
	pooled, metered := simulate(t, sim.Config{}), simulate(t, sim.Config{})
	var inFlight gauge
	pooled.intercept(func(w http.ResponseWriter, r *http.Request) bool {
		// The count falls before the reply leaves, so it never takes in a probe that has ended.
		inFlight.add(1)
		buffer(r)
		time.Sleep(150 * time.Millisecond)
		reply := httptest.NewRecorder()
		pooled.ServeHTTP(reply, r)
		inFlight.add(-1)
		w.Header().Set("Content-Type", reply.Header().Get("Content-Type"))
		w.WriteHeader(reply.Code)
		_, _ = reply.Body.WriteTo(w)
		return true
	})
	in.configure(`
pools: {gpu: {concurrency: %d}}
targets:
  - {name: a, url: %[2]q, pool: gpu}
  - {name: b, url: %[2]q, pool: gpu}
  - {name: c, url: %[2]q, pool: gpu}
  - {name: metered, url: %q, budget: %d}`, concurrency, pooled.url, metered.url, budget)

	var replicas []*replica
	for i := range 3 {
		replicas = append(replicas, in.launch(fmt.Sprint("replica-", i)))
	}
	for _, r := range replicas {
		r.ready()
	}
	await(t, "two replicas to have probed the pool", func() bool {
		idle := func(r *replica) bool { return !pooledRoundPassed.MatchString(r.log.String()) }
		return len(slices.DeleteFunc(slices.Clone(replicas), idle)) >= 2
	})
	await(t, "the pool to fill", func() bool { return inFlight.add(0) >= concurrency })
	for _, target := range []string{"a", "b", "c"} {
		in.awaitPass(target) // None is starved.
	}
	in.awaitRow(`rounds WHERE target = 'metered' AND kind = 'short' AND state = 'skipped' AND reason LIKE '%budget%'`)
	if most := inFlight.add(0); most != concurrency {
		t.Errorf("%d probes were in flight at once, want %d", most, concurrency)
	}
	for _, r := range replicas {
		r.stop()
	}

	spent := map[string]int{}
	for _, request := range metered.requests() {
		if request.Outcome == "ok" {
			spent[day(request.Time.UnixMicro())] += request.PromptTokens
		}
	}
	if len(spent) == 0 {
		t.Error("the budget bought nothing")
	}
	for day, tokens := range spent {
		if tokens > budget {
			t.Errorf("%d tokens were sent on %s, over the budget of %d", tokens, day, budget)
		}
	}
	in.wantSlotsEvery(time.Second)
	in.wantRunOnce(replicas)
	if n := in.count(`rounds WHERE kind = 'deep'`); n < 4 {
		t.Errorf("%d first deep rounds for four targets", n)
	}
}

func TestMarkerOfOneReplicaIsRecognisedByAnother(t *testing.T) {
	t.Parallel()
	in, e := install(t, testpg.URL(t)), simulate(t, sim.Config{})
	in.configureProd(e)
	sender := in.launch("sender").ready()
	in.awaitPass("prod")
	sender.stop()
	donor := in.answeredProbe()

	in.launch("receiver").ready()
	receiver := e.hold()
	receiver.leak(in.spell(donor))
	in.awaitAlert("|Incident 1")
	if in.count(`findings WHERE kind = 'cross_tenant_leak' AND probe_id = $1 AND tenant = 'bravo'
		AND donor_id = $2 AND donor_tenant = 'alpha' AND donor_target = 'prod'`, receiver.id, donor) != 1 {
		t.Errorf("no finding names probe %d as the donor of probe %d", donor, receiver.id)
	}
}
