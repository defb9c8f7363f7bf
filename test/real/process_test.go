//go:build real

package real

import (
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"
	"time"
)

// process is a server that a test started. It is stopped when the test ends.
type process struct {
	cmd     *exec.Cmd
	logPath string
	exited  chan struct{}
}

// start runs a server, at low priority, and waits until ready answers 200.
func start(t *testing.T, ready string, env []string, program string, args ...string) *process {
	t.Helper()
	dir := t.TempDir()
	p := &process{logPath: filepath.Join(dir, "log"), exited: make(chan struct{})}
	log, err := os.Create(p.logPath)
	must(t, err)
	defer log.Close()

	p.cmd = exec.Command("nice", append([]string{"-n", "10", program}, args...)...)
	p.cmd.Dir, p.cmd.Env, p.cmd.Stdout, p.cmd.Stderr = dir, append(os.Environ(), env...), log, log
	must(t, p.cmd.Start())
	go func() {
		_ = p.cmd.Wait() // The exit code is read from ProcessState.
		close(p.exited)
	}()
	t.Cleanup(func() {
		p.stop()
		if t.Failed() {
			t.Logf("the end of %s's log:\n%s", filepath.Base(program), lastOf(p.log(t)))
		}
	})

	deadline := time.After(10 * time.Minute)
	for !answers(ready) {
		select {
		case <-p.exited:
			t.Fatalf("%s ended before it was ready", program)
		case <-deadline:
			t.Fatalf("%s did not become ready", program)
		case <-time.After(250 * time.Millisecond):
		}
	}
	return p
}

// stop asks the process to end, kills it if it will not, and returns its exit code.
func (p *process) stop() int {
	_ = p.cmd.Process.Signal(syscall.SIGTERM) // It may have ended already.
	select {
	case <-p.exited:
	case <-time.After(time.Minute):
		_ = p.cmd.Process.Kill()
		<-p.exited
	}
	return p.cmd.ProcessState.ExitCode()
}

func (p *process) log(t *testing.T) string {
	t.Helper()
	text, err := os.ReadFile(p.logPath)
	must(t, err)
	return string(text)
}

func answers(url string) bool {
	client := http.Client{Timeout: 10 * time.Second}
	resp, err := client.Get(url)
	if err != nil {
		return false
	}
	defer resp.Body.Close()
	return resp.StatusCode == http.StatusOK
}

// freePort returns a loopback port and its http:// address.
func freePort(t *testing.T) (port, url string) {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer listener.Close()
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port), "http://" + listener.Addr().String()
}

func writeFile(t *testing.T, dir, name, text string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	must(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func lastOf(log string) string { return log[max(0, len(log)-3000):] }
