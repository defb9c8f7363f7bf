// Package testreal installs and starts real servers on loopback, and runs the
// crosstalk binary against them. It serves test/real and test/wild.
package testreal

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

// The model's name on every server, and the two tenants' keys.
const (
	Model    = "smollm2"
	AlphaKey = "sk-alpha-7f3c91d2e8b4"
	BravoKey = "sk-bravo-52a06be9c1d7"
)

// Binary is the path of crosstalk, built as it ships. Main sets it.
var Binary string

// Main builds the binary, calls run, and returns the exit code for TestMain.
func Main(run func() int) int {
	dir, err := os.MkdirTemp("", "crosstalk-real")
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	defer os.RemoveAll(dir)
	Binary = filepath.Join(dir, "crosstalk")
	if out, err := exec.Command("go", "build", "-o", Binary, "crosstalk/cmd/crosstalk").CombinedOutput(); err != nil {
		fmt.Fprintf(os.Stderr, "build crosstalk: %v\n%s", err, out)
		return 1
	}
	return run()
}
