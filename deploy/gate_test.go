package deploy

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestGateExitsAsTheCheckDoesAndKeepsItsDataWhereItRuns(t *testing.T) {
	gate, err := filepath.Abs("gate/gate.sh")
	if err != nil {
		t.Fatal(err)
	}
	for status, want := range []string{"pass:", "leak:", "could not run", "suspect:", "blind:"} {
		dir := t.TempDir()
		check := fmt.Sprintf("#!/bin/sh\necho \"$GATE_DATA_DIR\"\nexit %d\n", status)
		if err := os.WriteFile(filepath.Join(dir, "crosstalk"), []byte(check), 0o700); err != nil {
			t.Fatal(err)
		}
		cmd := exec.CommandContext(t.Context(), gate)
		cmd.Dir, cmd.Env = dir, []string{"PWD=" + dir, "PATH=" + dir + ":" + os.Getenv("PATH")}
		said, _ := cmd.CombinedOutput()
		if got := cmd.ProcessState.ExitCode(); got != status || !strings.Contains(string(said), want) {
			t.Errorf("exit %d with %q, want %d with %q", got, said, status, want)
		}
		if got := read(t, filepath.Join(dir, "crosstalk-junit.xml")); got != dir+"/crosstalk-data\n" {
			t.Errorf("the data folder is %q, want one in %s", got, dir)
		}
	}
}
