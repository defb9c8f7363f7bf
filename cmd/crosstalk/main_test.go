package main

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"crosstalk/internal/sim"
	"crosstalk/internal/testkit/testpg"
	"crosstalk/internal/testkit/teststore"
	"crosstalk/store"
)

func TestMain(m *testing.M) { os.Exit(testpg.Main(m)) }

const (
	alphaKey = "sk-alpha-3f9a1c77e2b54d08"
	bravoKey = "sk-bravo-8d20b6f1a9c34e75"
)

// output is what a command writes, readable while it runs.
type output struct {
	mu sync.Mutex
	b  bytes.Buffer
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.b.Write(p)
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.b.String()
}

// execute runs a command to its end.
func execute(t *testing.T, args ...string) (code int, stdout, stderr string) {
	t.Helper()
	var out, errs output
	code = status(run(t.Context(), args, &out, &errs), &errs)
	return code, out.String(), errs.String()
}

// start runs a command until the test ends, and returns all that it writes.
func start(t *testing.T, args ...string) *output {
	t.Helper()
	ctx, stop := context.WithCancel(context.Background())
	out, done := &output{}, make(chan int, 1)
	go func() { done <- status(run(ctx, args, out, out), out) }()
	t.Cleanup(func() {
		stop()
		if code := <-done; code != 0 {
			t.Errorf("%s exited %d:\n%s", args[0], code, out)
		}
	})
	return out
}

// await waits until text holds want, and returns it.
func await(t *testing.T, want string, text func() string) string {
	t.Helper()
	for deadline := time.Now().Add(4 * time.Minute); ; time.Sleep(100 * time.Millisecond) {
		if got := text(); strings.Contains(got, want) {
			return got
		} else if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %q in:\n%s", want, got)
		}
	}
}

func serveHandler(t *testing.T, handler http.Handler) string {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func simulator(t *testing.T, cfg sim.Config) (*sim.Server, string) {
	t.Helper()
	cfg.Window, cfg.PrefillRate, cfg.DecodeRate = 16384, sim.Instant, sim.Instant
	engine, err := sim.New(cfg)
	teststore.Must(t, err)
	return engine, serveHandler(t, engine)
}

// writeConfig writes a config for one target at url. more is appended, so an
// indented line belongs to the target.
func writeConfig(t *testing.T, where store.Config, url, more string) string {
	t.Helper()
	text := fmt.Sprintf("listen: 127.0.0.1:0\ndata_dir: %q\n", where.DataDir)
	if where.Database != "" {
		text += fmt.Sprintf("database: %q\n", string(where.Database))
	}
	text += fmt.Sprintf(`targets:
  - name: prod
    url: %s/v1
    model: sim
    tenants:
      - {name: alpha, key: %s}
      - {name: bravo, key: %s}
%s`, url, alphaKey, bravoKey, more)
	path := filepath.Join(t.TempDir(), "crosstalk.yaml")
	teststore.Must(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func embedded(t *testing.T) store.Config { return store.Config{DataDir: t.TempDir()} }

func wantAll(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

func wantNone(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("%q must not be in:\n%s", part, text)
		}
	}
}
