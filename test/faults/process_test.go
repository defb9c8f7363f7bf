package faults

import (
	"context"
	"errors"
	"io"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"
)

// transcript collects text from several goroutines.
type transcript struct {
	mu   sync.Mutex
	text strings.Builder
}

func (l *transcript) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(p)
}

func (l *transcript) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.String()
}

func (in *installation) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, binary, args...)
	cmd.Dir = in.dir
	cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "CROSSTALK_") })
	if in.secret != "" {
		cmd.Env = append(cmd.Env, "CROSSTALK_SECRET_KEY="+in.secret)
	}
	return cmd
}

// try runs a command to its end.
func (in *installation) try(args ...string) (stdout, stderr string, status int) {
	in.t.Helper()
	ctx, cancel := context.WithTimeout(in.t.Context(), patience)
	defer cancel()
	var out, log strings.Builder
	cmd := in.command(ctx, args...)
	cmd.Stdout, cmd.Stderr = &out, &log
	if err, exit := cmd.Run(), new(*exec.ExitError); !errors.As(err, exit) {
		must(in.t, err)
	}
	return out.String(), log.String(), cmd.ProcessState.ExitCode()
}

// run returns the output of a command that must succeed.
func (in *installation) run(args ...string) string {
	in.t.Helper()
	stdout, stderr, status := in.try(args...)
	if status != 0 {
		in.t.Fatalf("crosstalk %s exited %d:\n%s%s", args[0], status, stdout, stderr)
	}
	return stdout
}

// wantRefusal checks that a server will not start, and says why.
func (in *installation) wantRefusal(why ...string) {
	in.t.Helper()
	_, stderr, status := in.try("serve", "--config", "crosstalk.yaml")
	if status != 2 {
		in.t.Errorf("serve exited %d, want 2", status)
	}
	wantText(in.t, stderr, why...)
}

// replica is one run of `crosstalk serve`.
type replica struct {
	in     *installation
	cmd    *exec.Cmd
	log    *transcript
	exited chan struct{}
	url    string
}

// launch starts a server with its data in that folder, and does not wait for it.
func (in *installation) launch(dataDir string) *replica {
	in.t.Helper()
	r := &replica{in: in, log: &transcript{}, exited: make(chan struct{})}
	r.cmd = in.command(in.t.Context(), "serve", "--config", "crosstalk.yaml", "--log-level", "debug")
	r.cmd.Env, r.cmd.Stderr = append(r.cmd.Env, "REPLICA_DATA="+dataDir), r.log
	must(in.t, r.cmd.Start())
	go func() {
		_ = r.cmd.Wait() // ProcessState says how it ended.
		close(r.exited)
	}()
	in.t.Cleanup(func() {
		<-r.exited // The test's context has killed it.
		if log := r.log.String(); in.t.Failed() {
			in.t.Logf("the log of %s ends:\n%s", dataDir, log[max(0, len(log)-3000):])
		}
	})
	return r
}

// serve starts a server, and waits until it is ready.
func (in *installation) serve() *replica {
	in.t.Helper()
	return in.launch("data").ready()
}

var servingAt = regexp.MustCompile(`msg=serving url=(\S+)`)

func (r *replica) ready() *replica {
	r.in.t.Helper()
	r.awaitLog("msg=serving")
	r.url = servingAt.FindStringSubmatch(r.log.String())[1]
	await(r.in.t, "readiness", func() bool { return r.get("/readyz") == "ok\n" })
	return r
}

func (r *replica) running() bool {
	select {
	case <-r.exited:
		return false
	default:
		return true
	}
}

func (r *replica) awaitLog(text string) {
	r.in.t.Helper()
	await(r.in.t, "the log to say "+text, func() bool { return !r.running() || strings.Contains(r.log.String(), text) })
	if !strings.Contains(r.log.String(), text) {
		r.in.t.Fatalf("the server exited before it said %s", text)
	}
}

func (r *replica) get(path string) string {
	r.in.t.Helper()
	resp, err := (&http.Client{Timeout: patience}).Get(r.url + path)
	must(r.in.t, err)
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	must(r.in.t, err)
	return string(body)
}

func (r *replica) signal(s syscall.Signal) {
	r.in.t.Helper()
	must(r.in.t, r.cmd.Process.Signal(s))
}

func (r *replica) kill() {
	r.in.t.Helper()
	r.signal(syscall.SIGKILL)
	<-r.exited
}

// stop sends SIGTERM, and waits for a clean exit.
func (r *replica) stop() {
	r.in.t.Helper()
	r.signal(syscall.SIGTERM)
	r.awaitCleanExit()
}

func (r *replica) awaitCleanExit() {
	r.in.t.Helper()
	select {
	case <-r.exited:
	case <-time.After(patience):
		r.in.t.Fatal("the server did not exit")
	}
	if !r.cmd.ProcessState.Success() {
		r.in.t.Errorf("the server ended with %s", r.cmd.ProcessState)
	}
}
