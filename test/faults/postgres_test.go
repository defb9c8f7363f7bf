package faults

import (
	"fmt"
	"net/url"
	"strings"
	"testing"
	"time"

	"crosstalk/internal/sim"
	"crosstalk/internal/testkit/testpg"
)

func TestServesThroughAStockPgBouncer(t *testing.T) {
	t.Parallel()
	for _, mode := range []string{"session", "transaction"} {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			postgres, database := ownPostgres(t)
			direct, in, e := install(t, database), install(t, postgres.Pool(t, database, mode)), simulate(t, sim.Config{})
			in.db = direct.sql()
			in.configureProd(e)
			a, b := in.launch("a"), in.launch("b") // Both find the database empty.
			a.ready()
			b.ready()
			in.awaitPass("prod")
			for range 3 {
				in.run("key", "--config", "crosstalk.yaml")
			}
			in.wantNone("rounds failed", `rounds WHERE state = 'failed'`)
			if log := a.log.String() + b.log.String(); strings.Contains(log, "level=ERROR") {
				t.Errorf("an error was logged:\n%s", log)
			}

			b.stop()
			direct.readOnlyUntilNoticed(a)
			direct.wantSteadyProbing()
			e.hold().leak(direct.spell(in.answeredProbe()))
			in.awaitAlert("|Incident 1")
			in.wantWholeEvidence()
			a.stop()
		})
	}
}

func TestSessionsOpenedWhileReadOnlyAreNotKept(t *testing.T) {
	t.Parallel()
	in := install(t, testpg.URL(t))
	in.configureProd(simulate(t, sim.Config{}))
	server := in.serve()
	in.awaitPass("prod")
	in.readOnlyUntilNoticed(server)
	in.wantSteadyProbing()
}

// readOnlyUntilNoticed cuts all connections, and for a while makes each new one
// read-only for life.
func (in *installation) readOnlyUntilNoticed(r *replica) {
	in.t.Helper()
	in.sql().SetMaxOpenConns(1) // This one stays, and can write.
	name := column[string](in, `SELECT current_database()`)[0]
	column[any](in, `ALTER DATABASE `+name+` SET default_transaction_read_only = on`)
	column[any](in, `SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = $1 AND pid <> pg_backend_pid()`, name)
	time.Sleep(3 * time.Second)
	// A pooler replaces what was cut with read-only sessions, and hands them out.
	await(in.t, "an error in the log", func() bool { return strings.Contains(r.log.String(), "level=ERROR") })
	column[any](in, `ALTER DATABASE `+name+` RESET default_transaction_read_only`)
}

// wantSteadyProbing waits for five short rounds in a row to pass, with no slot missed.
func (in *installation) wantSteadyProbing() {
	in.t.Helper()
	since := now()
	await(in.t, "five rounds in a row", func() bool {
		return in.count(`(SELECT verdict FROM rounds WHERE kind = 'short' AND slot > $1 AND state IN ('completed', 'failed', 'missed')
			ORDER BY slot DESC LIMIT 5) latest WHERE verdict = 'pass'`, since) == 5
	})
}

func TestProbingFollowsAPromotedStandbyAndRepeatsNoMarker(t *testing.T) {
	t.Parallel()
	primary, database := ownPostgres(t)
	standby, err := primary.Standby()
	must(t, err)
	t.Cleanup(func() { must(t, standby.Close()) })
	both, err := url.Parse(database)
	must(t, err)
	both.Host = standby.Address() + "," + primary.Address()
	in, e := install(t, both.String()), simulate(t, sim.Config{})
	in.db = install(t, database).sql()
	in.configureProd(e)
	server := in.serve()
	in.awaitPass("prod")

	// The standby falls behind, and the primary's last probes die with it.
	promoted := install(t, strings.Replace(database, primary.Address(), standby.Address(), 1))
	await(t, "the standby to catch up", func() bool { return promoted.count(`pg_tables WHERE tablename = 'river_job'`) > 0 })
	promoted.awaitRow(`rounds WHERE verdict = 'pass'`)
	must(t, standby.Stop())
	in.awaitPass("prod")
	in.awaitPass("prod")
	lost := column[int64](in, `SELECT max(id) FROM probes WHERE marker_of = 0`)[0]
	must(t, primary.Crash())
	must(t, standby.Start())
	promoted.db = nil
	if promoted.count(`probes WHERE id >= $1`, lost) > 0 {
		t.Fatal("the standby lost nothing")
	}
	failedOver := now()
	must(t, standby.Promote())

	promoted.awaitRow(`probes WHERE created_at > $1`, failedOver)
	promoted.wantNone("ids were given out again", `probes WHERE created_at > $1 AND id <= $2`, failedOver, lost)
	promoted.wantSteadyProbing()
	e.hold().leak(promoted.spell(lost))
	in.awaitAlert("|Incident 1")
	server.stop()
}

func TestASlowDatabaseThinsTheScheduleAndSaysSo(t *testing.T) {
	t.Parallel()
	in := install(t, testpg.URL(t))
	var targets []string
	for e, i := simulate(t, sim.Config{}), 0; i < 10; i++ {
		targets = append(targets, fmt.Sprintf(`{name: t%d, url: "%s"}`, i, e.url))
	}
	in.configure(`targets: [%s]`, strings.Join(targets, ", "))
	server := in.serve()
	in.awaitPass("t0")
	column[any](in, `CREATE FUNCTION dawdle() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_sleep(0.3); RETURN NULL; END'`)
	column[any](in, `CREATE TRIGGER dawdle AFTER INSERT ON probes EXECUTE FUNCTION dawdle()`)
	server.awaitLog("this replica is behind")
	server.awaitMetric("crosstalk_replica_behind 1")
	in.awaitRow(`rounds WHERE state = 'skipped'`)
	in.wantNone("rounds failed", `rounds WHERE state = 'failed'`)
}
