package faults

import (
	"os"
	"os/exec"
	"testing"
	"time"

	"crosstalk/canary/marker"
	"crosstalk/internal/sim"
	"crosstalk/internal/testkit/testpg"
)

// The steps are those of "Back up" and "Restore" in docs/deploy.md.
func TestBackupRestoresKeysRepliesAndEvidence(t *testing.T) {
	eachDatabase(t, func(t *testing.T, in *installation) {
		e := simulate(t, sim.Config{})
		in.configureProd(e)
		server := in.serve()
		in.awaitPass("prod")
		donor := in.answeredProbe()
		leaked, key := in.spell(donor), in.run("key", "--config", "crosstalk.yaml")

		restored := install(t, "")
		if in.database == "" {
			server.stop()
			must(t, os.CopyFS(restored.path("data"), os.DirFS(in.path("data"))))
			server = in.serve()
		} else {
			dump := in.path("crosstalk.dump")
			postgresProgram(t, "pg_dump", "--format=custom", "--file="+dump, in.database)
			restored = install(t, testpg.URL(t))
			postgresProgram(t, "pg_restore", "--no-owner", "--dbname", restored.database, dump)
		}
		in.awaitPass("prod")
		server.stop()
		lost, restoredAt := column[int64](in, `SELECT max(id) FROM probes`)[0], now()
		restored.configureProd(e)
		if got := restored.run("key", "--config", "crosstalk.yaml"); got != key {
			t.Errorf("the public key is %q, want %q", got, key)
		}
		text, err := restored.open().Reveal(t.Context(), marker.ID(donor), "investigator", "", time.Now())
		must(t, err)
		wantText(t, text.Answer, leaked)

		server = restored.serve()
		restored.awaitPass("prod")
		e.hold().leak(leaked)
		restored.awaitAlert("|Incident 1")
		server.stop()
		if restored.count(`findings WHERE donor_id = $1 AND donor_tenant = 'alpha'`, donor) != 1 {
			t.Error("a marker from before the backup was not traced to its donor")
		}
		restored.wantNone("ids from after the backup were given out again", `probes WHERE created_at > $1 AND id <= $2`, restoredAt, lost)
		restored.wantSlotsEvery(time.Second)
		restored.wantWholeEvidence()
	})
}

func postgresProgram(t *testing.T, name string, args ...string) {
	t.Helper()
	path, err := testpg.Program(name)
	must(t, err)
	if out, err := exec.CommandContext(t.Context(), path, args...).CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", name, err, out)
	}
}
