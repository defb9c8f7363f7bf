package faults

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"crosstalk/canary"
	"crosstalk/internal/sim"
	"crosstalk/internal/testkit/testpg"
	"crosstalk/store"
)

// ordeal is three replicas that probe a leaking and a healthy simulator, while
// they are killed and their Postgres is taken away.
type ordeal struct {
	*installation
	postgres         *testpg.Server
	leaking, healthy *endpoint
	replicas         [3]*replica
	all              []*replica
	onCall           *store.Store
	// During the outage, every replica knew of it from noticed until back.
	down, noticed, back time.Time
	alertedAfter        time.Duration
}

const (
	ordealTargets = 4 // On each simulator.
	ordealEvery   = 2 * time.Second
)

func TestReplicasOutlastKillsAndOutages(t *testing.T) {
	t.Parallel()
	o := beginOrdeal(t)
	o.kill(kills / 2)
	must(t, o.postgres.Crash())
	must(t, o.postgres.Start())
	o.reconnect()
	o.kill(kills / 2)
	o.outage()
	o.settle()

	o.wantEveryRequestRecorded()
	o.wantEveryFindingAlerted()
	o.wantNoIncidentDoubled()
	o.wantEverySlotOnce()
	o.wantQuietOutage()
	o.wantWholeEvidence()
	o.summarise()
}

func beginOrdeal(t *testing.T) *ordeal {
	postgres, url := ownPostgres(t)
	// Slow replies keep rounds in flight for the kills to hit.
	o := &ordeal{
		installation: install(t, url), postgres: postgres, healthy: simulate(t, sim.Config{DecodeRate: 100}),
		leaking: simulate(t, sim.Config{DecodeRate: 100, Faults: []sim.Fault{sim.ReplyCache}}),
	}
	var targets strings.Builder
	for i := range ordealTargets {
		const line = "  - {name: %s-%d, url: %q, schedule: %s, alert_after: 6s%s}\n"
		fmt.Fprintf(&targets, line, "leaking", i, o.leaking.url, ordealEvery, ", scenarios: {lookalike: {schedule: 4s}}")
		fmt.Fprintf(&targets, line, "healthy", i, o.healthy.url, ordealEvery, "")
	}
	o.configure("targets:\n%s", targets.String())
	for i := range o.replicas { // All three meet an empty database.
		o.restart(i)
	}
	for _, r := range o.replicas {
		r.ready()
	}
	o.onCall = o.open()
	o.awaitRow(`findings WHERE kind = 'cross_tenant_leak'`)
	return o
}

func (o *ordeal) restart(i int) {
	o.replicas[i] = o.launch(fmt.Sprint("replica-", i))
	o.all = append(o.all, o.replicas[i])
}

// kill kills n replicas at random moments, some of them while they start.
func (o *ordeal) kill(n int) {
	for range n {
		time.Sleep(rand.N(2 * killEvery))
		i := rand.IntN(len(o.replicas))
		o.replicas[i].kill()
		o.restart(i)
		o.resolve()
	}
	for _, r := range o.replicas { // None can start without the database.
		r.ready()
	}
}

// resolve does as on-call would with the leaks that they have been told of. It
// lifts the holds on probing, so that new incidents keep opening.
func (o *ordeal) resolve() {
	for _, id := range column[int64](o.installation, `SELECT id FROM incidents WHERE resolved_at = 0 AND notified_at > 0 AND severity = 'critical'`) {
		must(o.t, o.onCall.Resolve(o.t.Context(), id, "on-call", canary.Fixed, "", time.Now()))
	}
}

// reconnect replaces the test's own connections after Postgres has restarted.
func (o *ordeal) reconnect() {
	o.db, o.onCall = nil, o.open()
}

func (o *ordeal) outage() {
	const noticing = "the database cannot be reached"
	var before [3]int
	for i, r := range o.replicas {
		await(o.t, "the restart to be over", func() bool {
			log := r.log.String()
			before[i] = strings.Count(log, noticing)
			return before[i] == strings.Count(log, "the database is back")
		})
	}
	await(o.t, "the outage to begin with probes in flight", func() bool {
		return o.count(`probes WHERE created_at > $1`, now()-200_000) > 0
	})
	must(o.t, o.postgres.Stop())
	o.down = time.Now()
	for i, r := range o.replicas {
		await(o.t, "the outage to be noticed", func() bool { return strings.Count(r.log.String(), noticing) > before[i] })
	}
	o.noticed = time.Now()
	o.awaitAlert("has not reached its database")
	o.alertedAfter = time.Since(o.down)
	time.Sleep(leastOutage - time.Since(o.down))
	o.back = time.Now()
	must(o.t, o.postgres.Start())
	o.reconnect()
	o.awaitAlert("The database is back")
}

// settle waits until all that the kills left behind is dealt with, and stops the replicas.
func (o *ordeal) settle() {
	back := o.back.UnixMicro()
	await(o.t, "the rounds of killed replicas to be reaped", func() bool {
		return o.count(`rounds WHERE ended_at = 0 AND slot < $1`, back) == 0
	})
	for i := range ordealTargets {
		o.awaitRow(`rounds WHERE target = $1 AND slot > $2 AND verdict = 'pass'`, fmt.Sprint("healthy-", i), back)
	}
	await(o.t, "the outbox to empty", func() bool { return o.count(`deliveries WHERE ended_at = 0 AND state = 'pending'`) == 0 })
	for _, r := range o.replicas {
		r.stop()
	}
}

func (o *ordeal) summarise() {
	rounds := func(state canary.RoundState) int { return o.count(`rounds WHERE state = $1`, state) }
	o.t.Logf("%d kills; an outage of %.0f s, noticed by all in %.1f s and alerted in %.1f s",
		kills, o.back.Sub(o.down).Seconds(), o.noticed.Sub(o.down).Seconds(), o.alertedAfter.Seconds())
	o.t.Logf("%d requests seen, %d probes stored, %d of them lost",
		len(o.requests()), o.count(`probes`), o.count(`outcomes WHERE status = 'lost'`))
	o.t.Logf("rounds: %d completed, %d failed, %d skipped, %d missed",
		rounds(canary.Completed), rounds(canary.Failed), rounds(canary.Skipped), rounds(canary.Missed))
	o.t.Logf("%d findings in %d incidents, %d of them critical; %d alerts sent, %d after more than one attempt",
		o.count(`findings`), o.count(`incidents`), o.count(`incidents WHERE severity = 'critical'`),
		o.count(`deliveries WHERE state = 'sent'`), o.count(`deliveries WHERE attempts > 1`))
}
