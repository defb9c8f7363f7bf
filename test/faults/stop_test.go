package faults

import (
	"syscall"
	"testing"

	"crosstalk/internal/sim"
)

func TestSIGTERMRecordsWhatDoesNotFinish(t *testing.T) {
	eachDatabase(t, func(t *testing.T, in *installation) {
		e := simulate(t, sim.Config{})
		in.configureProd(e)
		server := in.serve()
		probe := e.hold()
		server.stop()

		got := column[string](in, `SELECT status || ', ' || state || ': ' || reason
			FROM outcomes JOIN probes p ON p.id = probe_id JOIN rounds r ON r.id = round_id WHERE p.id = $1`, probe.id)
		if want := "interrupted, failed: Crosstalk was stopped."; len(got) != 1 || got[0] != want {
			t.Errorf("the probe in flight and its round ended as %q, want %q", got, want)
		}
		in.wantNone("rounds are left running", `rounds WHERE state = 'running'`)
		in.wantNone("probes have no outcome", `probes LEFT JOIN outcomes ON probe_id = id WHERE probe_id IS NULL`)
		in.wantNone("findings came of stopping", `findings`)
	})
}

func TestLeakFoundWhileStoppingIsAlertedBeforeTheExit(t *testing.T) {
	t.Parallel()
	in, e := install(t, ""), simulate(t, sim.Config{})
	in.configureProd(e)
	server := in.serve()
	in.awaitPass("prod")
	leaked := in.spell(in.answeredProbe())

	probe := e.hold()
	server.signal(syscall.SIGTERM)
	server.awaitLog("msg=stopping")
	probe.leak(leaked)
	server.awaitCleanExit()
	wantText(t, in.slack.String(), "|Incident 1")
}
