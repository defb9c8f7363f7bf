package faults

import (
	"strings"
	"syscall"
	"testing"
	"time"

	"crosstalk/internal/sim"
	"crosstalk/internal/testkit/testpg"
)

func (r *replica) awaitMetric(line string) {
	r.in.t.Helper()
	await(r.in.t, "the metric "+line, func() bool { return strings.Contains(r.get("/metrics"), "\n"+line+"\n") })
}

func TestConfigReloadsAndABadFileKeepsTheOldOne(t *testing.T) {
	t.Parallel()
	in, e := install(t, ""), simulate(t, sim.Config{})
	in.configureProd(e)
	server := in.serve()
	server.signal(syscall.SIGHUP)
	server.awaitLog(`msg="config reloaded" targets=1`)

	in.configure(`targets: [{name: prod, url: %q}, {name: added, url: %[1]q}]`, e.url)
	in.awaitPass("added")

	in.configure(`targets: [{name: prod, url: %q, modle: sim}]`, e.url)
	server.awaitMetric("crosstalk_config_reload_ok 0")
	wantText(t, server.get("/"), "The config was not reloaded", "did you mean model?")
	in.awaitPass("added")

	in.configureProd(e)
	server.awaitMetric("crosstalk_config_reload_ok 1")
	if strings.Contains(server.get("/"), "The config was not reloaded") {
		t.Error("the page still shows the refusal")
	}
	in.wantNone("schedules of the removed target are left", `cursors WHERE target = 'added'`)
	in.awaitPass("prod")
}

func TestChangedKeyFileIsUsed(t *testing.T) {
	t.Parallel()
	in, e := install(t, ""), simulate(t, sim.Config{Keys: []string{"key-of-alpha", "new-key-of-bravo"}})
	in.configureProd(e)
	server := in.serve()
	in.awaitRow(`rounds WHERE verdict = 'blind'`)
	in.write("bravo.key", "new-key-of-bravo\n")
	in.awaitPass("prod")
	if strings.Contains(server.log.String(), "key-of-") {
		t.Error("a key is in the log")
	}
}

// A rollout leaves replicas with different configs for a while.
func TestReplicaWithAnOldConfigCannotPassTheNewEndpoint(t *testing.T) {
	t.Parallel()
	database := testpg.URL(t)
	before, after := install(t, database), install(t, database)
	old, replacement := simulate(t, sim.Config{}), simulate(t, sim.Config{Keys: []string{"nobody's"}})
	before.configureProd(old)
	after.configureProd(replacement)
	before.serve()
	before.awaitPass("prod")

	newer := after.serve()
	changed := now()
	await(t, "rounds of the new endpoint", func() bool { return after.count(`rounds WHERE slot > $1 AND verdict = 'blind'`, changed) >= 3 })
	newer.stop()
	time.Sleep(3 * time.Second) // Only the old replica is offered these slots.
	after.wantNone("rounds passed on the old endpoint", `rounds WHERE slot > $1 AND verdict = 'pass'`, changed)
	after.wantNone("targets pass", `targets WHERE verdict = 'pass'`)
}
