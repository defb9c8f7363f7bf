// Package guides follows the docs as their reader would, with the real binary.
package guides

import (
	"bytes"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"crosstalk/internal/testkit/testpg"
	"crosstalk/internal/testkit/teststore"
)

var must = teststore.Must

// bin is the folder that holds the binary.
var bin string

var build = sync.OnceValue(func() error {
	if out, err := exec.Command("go", "build", "-ldflags=-s -w", "-o", bin, "crosstalk/cmd/crosstalk").CombinedOutput(); err != nil {
		return fmt.Errorf("build: %w\n%s", err, out)
	}
	return nil
})

func TestMain(m *testing.M) {
	var err error
	if bin, err = os.MkdirTemp("", "crosstalk-guides-"); err != nil {
		panic(err)
	}
	code := testpg.Main(m)
	_ = os.RemoveAll(bin)
	os.Exit(code)
}

// screen is what a command writes, readable while it runs.
type screen struct {
	mu sync.Mutex
	b  bytes.Buffer
}

func (s *screen) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.b.Write(p)
}

func (s *screen) String() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.b.String()
}

// terminal runs shell commands in one folder, with the binary on its path.
type terminal struct {
	t   *testing.T
	dir string
	env []string
}

func newTerminal(t *testing.T) *terminal {
	t.Helper()
	must(t, build())
	dir := t.TempDir()
	return &terminal{t, dir, []string{"PATH=" + bin + string(filepath.ListSeparator) + os.Getenv("PATH"), "HOME=" + dir}}
}

func (term *terminal) command(line string) (*exec.Cmd, *screen) {
	out := &screen{}
	cmd := exec.CommandContext(term.t.Context(), "bash", "-c", line)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = term.dir, term.env, out, out
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.WaitDelay = time.Minute
	return cmd, out
}

// start runs a command until the test ends.
func (term *terminal) start(line string) *screen {
	cmd, out := term.command("exec " + line)
	must(term.t, cmd.Start())
	term.t.Cleanup(func() { _ = cmd.Wait() }) // It is stopped on purpose.
	return out
}

// eventually waits until try returns nil.
func eventually(t *testing.T, try func() error) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); ; time.Sleep(500 * time.Millisecond) {
		if err := try(); err == nil {
			return
		} else if time.Now().After(deadline) {
			t.Fatal(err)
		}
	}
}

// freeAddress stands in for a port that the docs name, which may be taken.
func freeAddress(t *testing.T) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer listener.Close()
	return listener.Addr().String()
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return string(data)
}

func holds(text, want string) error {
	if !strings.Contains(text, want) {
		return fmt.Errorf("%q is missing from:\n%s", want, text)
	}
	return nil
}
