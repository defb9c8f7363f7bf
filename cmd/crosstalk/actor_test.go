package main

import (
	"testing"
	"time"

	"crosstalk/canary"
	"crosstalk/internal/testkit/teststore"
)

func TestActionUnderSudoIsRecordedAsItsCallers(t *testing.T) {
	where := embedded(t)
	where.Serve = true
	s := teststore.Open(t, where)
	target := teststore.Target("prod")
	teststore.Must(t, s.ServeTargets(t.Context(), []canary.Target{target}, time.Now()))
	teststore.Leak(t, s, target, time.Now())

	t.Setenv("SUDO_USER", canary.System)
	code, _, stderr := execute(t, "incident", "ack", "1", "--data-dir", where.DataDir)
	if wantAll(t, stderr, "--as"); code != couldNotRun {
		t.Errorf("as the service's own account: exit %d, want 2", code)
	}

	t.Setenv("SUDO_USER", "ada")
	execute(t, "incident", "ack", "1", "--data-dir", where.DataDir)
	_, stdout, _ := execute(t, "incident", "show", "1", "--format", "json", "--data-dir", where.DataDir)
	wantAll(t, stdout, `"acknowledged_by":"ada"`)
}
