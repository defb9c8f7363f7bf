package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"crosstalk/internal/base/keys"
	"crosstalk/internal/testkit/teststore"
	"crosstalk/store"
)

// killer is a context that kills its process at one step of a rotation. Each statement
// and transaction consults its context, so a step is a place in the store that does.
type killer struct {
	context.Context
	mu    sync.Mutex
	steps map[string]bool
	at    int
}

func (k *killer) Done() <-chan struct{} {
	callers := make([]uintptr, 64)
	frames := runtime.CallersFrames(callers[:runtime.Callers(0, callers)])
	var step string
	for frame, more := frames.Next(); more; frame, more = frames.Next() {
		if strings.HasPrefix(frame.Function, "crosstalk/store.") {
			step += fmt.Sprintln(frame.Function, frame.Line)
		}
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	switch {
	case strings.Contains(step, "RotateSecretTo"):
		k.steps[step] = true
	case strings.Contains(step, "Sequence"):
		k.steps["entering the ledger"] = true
	}
	if len(k.steps) == k.at {
		self, _ := os.FindProcess(os.Getpid()) // It exists.
		_ = self.Kill()
		select {}
	}
	return nil
}

func TestRotationKilledAtEveryStepLosesNothing(t *testing.T) {
	if at, err := strconv.Atoi(os.Getenv("KILL_AT_STEP")); err == nil {
		k := &killer{Context: context.Background(), steps: map[string]bool{}, at: at}
		teststore.Must(t, run(k, []string{"secret", "rotate", "--as", "ann", "--config", os.Getenv("KILL_CONFIG")}, io.Discard, io.Discard))
		return
	}
	t.Parallel()
	teststore.EachConfig(t, func(t *testing.T, where store.Config) {
		leak := teststore.Leak(t, teststore.Open(t, where), teststore.Target("prod"), time.Now())
		config := writeConfig(t, where, "http://127.0.0.1:1", "")
		outcomes := map[string]int{}
		for step := 1; outcomes["finished"] == 0; step++ {
			before, err := keys.Read(where.DataDir)
			teststore.Must(t, err)
			child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestRotationKilledAtEveryStepLosesNothing$")
			child.Env = append(os.Environ(), "KILL_AT_STEP="+strconv.Itoa(step), "KILL_CONFIG="+config)
			out, err := child.CombinedOutput()
			if err != nil && child.ProcessState.ExitCode() != -1 {
				t.Fatalf("step %d: %v: %s", step, err, out)
			}
			outcome := map[bool]string{true: "finished", false: "killed after the rename"}[err == nil]
			left, err := keys.Read(where.DataDir)
			teststore.Must(t, err)

			// A reset and an ordinary command take turns at meeting what was left.
			if step%2 == 0 {
				code, _, stderr := execute(t, "secret", "reset", "--config", config, "--as", "ann", "--reason", "Lost.", "--give-up-replies")
				if wantAll(t, stderr, "is not lost"); code != couldNotRun {
					t.Fatalf("step %d: a reset exits %d", step, code)
				}
			}
			s, err := store.Open(t.Context(), where)
			teststore.Must(t, err)
			text, err := s.Reveal(t.Context(), leak.ProbeID, "ann", "", time.Now())
			if teststore.Must(t, err); !strings.HasSuffix(text.Answer, s.MarkerKey().Spell(leak.Donor.ProbeID)) {
				t.Errorf("step %d: the reply no longer holds its donor's marker", step)
			}
			teststore.Must(t, s.Close())
			if after, _ := keys.Read(where.DataDir); after == before {
				outcome = "killed before the commit"
			} else if left == before {
				outcome = "killed between the commit and the rename"
			}
			outcomes[outcome]++
		}
		if t.Log(outcomes); len(outcomes) != 4 || outcomes["killed between the commit and the rename"] < 2 {
			t.Errorf("the kills missed a part of the rotation: %v", outcomes)
		}
		if _, err := os.Stat(keys.PendingFile(where.DataDir)); err == nil {
			t.Error("a pending key is left")
		}
	})
}

func TestResetRefusesWhileAKeyThatFitsIsAtHand(t *testing.T) {
	t.Parallel()
	where, next := store.Config{DataDir: t.TempDir()}, filepath.Join(t.TempDir(), "next.key")
	teststore.Must(t, teststore.Open(t, where).Close())
	config := writeConfig(t, where, "http://127.0.0.1:1", "secret_key: another-secret-key\n")
	reset := []string{"secret", "reset", "--config", config, "--as", "ann", "--reason", "Lost.", "--give-up-replies"}
	wantPointedTo := func(path string) {
		t.Helper()
		for _, args := range [][]string{{"key", "--config", config}, reset} {
			code, _, stderr := execute(t, args...)
			if wantAll(t, stderr, "the key in "+path+" "); code != couldNotRun || strings.Contains(stderr, "secret reset") {
				t.Errorf("%s exits %d with %q, want 2 and no advice to reset", args[0], code, stderr)
			}
		}
	}
	wantPointedTo(keys.File(where.DataDir))
	teststore.Must(t, os.Rename(keys.File(where.DataDir), keys.PendingFile(where.DataDir)))
	wantPointedTo(keys.PendingFile(where.DataDir))
	if code, _, stderr := execute(t, "secret", "rotate", "--data-dir", where.DataDir, "--as", "ann", "--new-key-file", next); code != 0 {
		t.Fatal(stderr)
	}
	wantPointedTo(next)
	teststore.Must(t, os.Remove(next))
	if code, _, stderr := execute(t, reset...); code != 0 {
		t.Errorf("with the key lost, a reset exits %d: %s", code, stderr)
	}
}
