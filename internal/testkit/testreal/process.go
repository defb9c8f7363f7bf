package testreal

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

// Process is a server that a test started. It is stopped when the test ends.
type Process struct {
	name    string
	cmd     *exec.Cmd
	logPath string
	Exited  chan struct{} // Closed when it has ended.
}

// Start launches a server, and waits until ready answers 200.
func Start(t *testing.T, ready string, env []string, program string, args ...string) *Process {
	t.Helper()
	p := Launch(t, env, program, args...)
	p.Await(t, func() bool { return Answers(ready) })
	return p
}

// Launch runs a server at low priority, with env added to the environment.
func Launch(t *testing.T, env []string, program string, args ...string) *Process {
	t.Helper()
	dir := t.TempDir()
	p := &Process{name: filepath.Base(program), logPath: filepath.Join(dir, "log"), Exited: make(chan struct{})}
	log, err := os.Create(p.logPath)
	Must(t, err)
	defer log.Close()

	p.cmd = exec.Command("nice", append([]string{"-n", "10", program}, args...)...)
	p.cmd.Dir, p.cmd.Env, p.cmd.Stdout, p.cmd.Stderr = dir, append(os.Environ(), env...), log, log
	Must(t, p.cmd.Start())
	go func() {
		_ = p.cmd.Wait() // The exit code is read from ProcessState.
		close(p.Exited)
	}()
	t.Cleanup(func() {
		p.Stop()
		if t.Failed() {
			t.Logf("the end of %s's log:\n%s", p.name, lastOf(p.Log(t)))
		}
	})
	return p
}

// Await waits until ready reports true, and ends the test if the server ends first.
func (p *Process) Await(t *testing.T, ready func() bool) {
	t.Helper()
	deadline := time.After(10 * time.Minute)
	for !ready() {
		select {
		case <-p.Exited:
			t.Fatalf("%s ended before it was ready", p.name)
		case <-deadline:
			t.Fatalf("%s did not become ready", p.name)
		case <-time.After(250 * time.Millisecond):
		}
	}
}

// Stop asks the process to end, kills it if it will not, and returns its exit code.
func (p *Process) Stop() int {
	_ = p.cmd.Process.Signal(syscall.SIGTERM) // It may have ended already.
	select {
	case <-p.Exited:
	case <-time.After(time.Minute):
		_ = p.cmd.Process.Kill()
		<-p.Exited
	}
	return p.cmd.ProcessState.ExitCode()
}

// CPU returns the processor time that a stopped process used.
func (p *Process) CPU() time.Duration {
	return p.cmd.ProcessState.UserTime() + p.cmd.ProcessState.SystemTime()
}

// Log returns what the process has printed so far.
func (p *Process) Log(t *testing.T) string {
	t.Helper()
	text, err := os.ReadFile(p.logPath)
	Must(t, err)
	return string(text)
}

// Answers reports whether a GET of url gives 200.
func Answers(url string) bool {
	client := http.Client{Timeout: 10 * time.Second}
	resp, err := client.Get(url)
	if err != nil {
		return false
	}
	defer resp.Body.Close()
	return resp.StatusCode == http.StatusOK
}

// FreePort returns a loopback port and its http:// address.
func FreePort(t *testing.T) (port, url string) {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	Must(t, err)
	defer listener.Close()
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port), "http://" + listener.Addr().String()
}

// WriteFile writes a file in dir, and returns its path.
func WriteFile(t *testing.T, dir, name, text string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	Must(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func lastOf(log string) string { return log[max(0, len(log)-3000):] }
