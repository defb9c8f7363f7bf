package faults

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"crosstalk/internal/testkit/testpg"
	"crosstalk/internal/testkit/teststore"
)

// binary is the program under test.
var binary string

func TestMain(m *testing.M) {
	code, err := buildAndRun(m)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		code = 1
	}
	os.Exit(code)
}

func buildAndRun(m *testing.M) (int, error) {
	// These tests mostly wait for leases and timers, so more run at once than there are cores.
	if err := flag.Set("test.parallel", "8"); err != nil {
		return 0, err
	}
	dir, err := os.MkdirTemp("", "crosstalk-faults-")
	if err != nil {
		return 0, err
	}
	defer os.RemoveAll(dir)
	binary = filepath.Join(dir, "crosstalk")
	if out, err := exec.Command("go", "build", "-o", binary, "crosstalk/cmd/crosstalk").CombinedOutput(); err != nil {
		return 0, fmt.Errorf("build crosstalk: %w\n%s", err, out)
	}
	return testpg.Main(m), nil
}

var must = teststore.Must

// patience bounds every wait. It is generous, for loaded machines.
const patience = 3 * time.Minute

// await returns once done reports true.
func await(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !done(); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("waited %s for %s", patience, what)
		}
	}
}

func wantText(t *testing.T, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			t.Errorf("missing %q in:\n%s", want, text)
		}
	}
}

// eachDatabase runs test on a new installation of each kind.
func eachDatabase(t *testing.T, test func(t *testing.T, in *installation)) {
	t.Parallel()
	t.Run("embedded", func(t *testing.T) {
		t.Parallel()
		test(t, install(t, ""))
	})
	t.Run("postgres", func(t *testing.T) {
		t.Parallel()
		test(t, install(t, testpg.URL(t)))
	})
}

// ownPostgres returns a server that the test may stop, and a database on it.
func ownPostgres(t *testing.T) (*testpg.Server, string) {
	t.Helper()
	testpg.Require(t)
	server, err := testpg.Start(testpg.Options{})
	must(t, err)
	t.Cleanup(func() { must(t, server.Close()) })
	url, err := server.NewDatabase()
	must(t, err)
	return server, url
}

// now is the time as the tables hold it.
func now() int64 { return time.Now().UnixMicro() }

func day(micros int64) string { return time.UnixMicro(micros).UTC().Format(time.DateOnly) }
