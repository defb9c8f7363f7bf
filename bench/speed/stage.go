package main

import (
	"bufio"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"crosstalk/internal/base/wait"
	"crosstalk/internal/testkit/testpg"
	"crosstalk/store"
)

// stage is what all parts share: a Postgres, the built binary and the endpoint.
type stage struct {
	options
	dir, binary, endpoint string
	postgres              *testpg.Server
	endpointProcess       *exec.Cmd
}

func newStage(ctx context.Context, o options) (s *stage, err error) {
	s = &stage{options: o}
	if s.dir, err = os.MkdirTemp("", "crosstalk-speed-"); err != nil {
		return nil, err
	}
	s.binary = filepath.Join(s.dir, "crosstalk")
	if out, err := exec.CommandContext(ctx, "go", "build", "-o", s.binary, "crosstalk/cmd/crosstalk").CombinedOutput(); err != nil {
		return nil, errors.Join(fmt.Errorf("build: %w\n%s", err, out), os.RemoveAll(s.dir))
	}
	if s.postgres, err = testpg.Start(testpg.Options{Durable: true}); err == nil {
		err = s.startEndpoint()
	}
	if err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

// startEndpoint gives the endpoint a process of its own, so that its memory and
// its garbage are nobody else's. It ends when its input is closed.
func (s *stage) startEndpoint() error {
	cmd := exec.Command(os.Args[0], "-child", "endpoint")
	_, err := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	if err = errors.Join(err, outErr, cmd.Start()); err != nil {
		return err
	}
	s.endpointProcess = cmd
	line, err := bufio.NewReader(out).ReadString('\n')
	s.endpoint = strings.TrimSpace(line)
	return err
}

func (s *stage) close() {
	stop(s.endpointProcess)
	if s.postgres != nil {
		_ = s.postgres.Close()
	}
	_ = os.RemoveAll(s.dir)
}

func stop(cmd *exec.Cmd) {
	if cmd != nil {
		_ = cmd.Process.Signal(syscall.SIGTERM)
		_ = cmd.Wait()
	}
}

func freeAddress() (string, error) {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	return l.Addr().String(), l.Close()
}

type database string

const (
	postgres database = "Postgres"
	embedded database = "the embedded database"
)

// setup is one installation's config file.
type setup struct {
	database     database
	path, source string
	address, url string
}

// configure writes a config with a new database and n targets, which take their
// further fields from defaults.
func (s *stage) configure(database database, n int, defaults string) (c setup, err error) {
	dir, err := os.MkdirTemp(s.dir, "")
	address, addressErr := freeAddress()
	c = setup{database: database, path: filepath.Join(dir, "crosstalk.yaml"), address: address, url: "http://" + address}
	if err = errors.Join(err, addressErr); err == nil && database == postgres {
		c.source, err = s.postgres.NewDatabase()
	}
	if err != nil {
		return c, err
	}
	return c, s.reconfigure(c, n, defaults)
}

func (s *stage) reconfigure(c setup, n int, defaults string) error {
	text := fmt.Sprintf("listen: %s\ndata_dir: data\ndefaults: {%s}\ntargets:\n", c.address, defaults)
	for i := range n {
		text += fmt.Sprintf("  - {name: t%d, url: %s/v1, model: m, engine: off, tenants: [{name: alpha, key: key-of-alpha}, {name: bravo, key: key-of-bravo}]}\n", i, s.endpoint)
	}
	if c.database == postgres {
		text += fmt.Sprintf("database: %q\n", c.source)
	}
	return os.WriteFile(c.path, []byte(text), 0o600)
}

// open connects to an installation's tables.
func (c setup) open() (*sql.DB, error) {
	if c.database == postgres {
		return sql.Open("pgx", c.source)
	}
	return sql.Open("sqlite", "file:"+filepath.Join(filepath.Dir(c.path), "data", store.EmbeddedFile)+"?_pragma=busy_timeout(60000)")
}

// serve starts the real binary and waits until it is ready.
func (s *stage) serve(ctx context.Context, c setup) (*exec.Cmd, error) {
	cmd := exec.Command(s.binary, "serve", "--config", c.path, "--log-level", "error")
	cmd.Stderr = os.Stderr
	return cmd, startAndAwait(ctx, cmd, c.url+"/readyz")
}

func startAndAwait(ctx context.Context, cmd *exec.Cmd, url string) error {
	if err := cmd.Start(); err != nil {
		return err
	}
	err := until(ctx, 2*time.Minute, func() bool { _, err := fetch(http.DefaultClient, url); return err == nil })
	if err != nil {
		stop(cmd)
	}
	return err
}

func until(ctx context.Context, limit time.Duration, done func() bool) error {
	for deadline := time.Now().Add(limit); !done(); {
		if time.Now().After(deadline) {
			return fmt.Errorf("gave up waiting after %s", limit)
		}
		if !wait.Sleep(ctx, 200*time.Millisecond) {
			return ctx.Err()
		}
	}
	return nil
}

func fetch(client *http.Client, url string) ([]byte, error) {
	reply, err := client.Get(url)
	if err != nil {
		return nil, err
	}
	defer reply.Body.Close()
	if reply.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s: HTTP %d", url, reply.StatusCode)
	}
	return io.ReadAll(reply.Body)
}

// megabytes reads one line of a process's status, such as VmRSS.
func megabytes(pid int, field string) float64 {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, rest, _ := strings.Cut(string(status), field+":")
	var kB float64
	_, _ = fmt.Sscan(rest, &kB)
	return kB * 1024 / 1e6
}
