//go:build real

// Package real drives the crosstalk binary against real servers and a real model,
// all on loopback. docs/real-servers.md says what it needs and what it showed.
package real

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"crosstalk/internal/testpg"
)

const (
	model    = "smollm2"
	alphaKey = "sk-alpha-7f3c91d2e8b4"
	bravoKey = "sk-bravo-52a06be9c1d7"
)

// binary is the path of crosstalk, built as it ships.
var binary string

func TestMain(m *testing.M) { os.Exit(buildAndRun(m)) }

func buildAndRun(m *testing.M) int {
	dir, err := os.MkdirTemp("", "crosstalk-real")
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	defer os.RemoveAll(dir)
	binary = filepath.Join(dir, "crosstalk")
	if out, err := exec.Command("go", "build", "-o", binary, "crosstalk/cmd/crosstalk").CombinedOutput(); err != nil {
		fmt.Fprintf(os.Stderr, "build crosstalk: %v\n%s", err, out)
		return 1
	}
	return testpg.Main(m)
}
