package main

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"

	"crosstalk/internal/app/service"
	"crosstalk/internal/base/config"
	"crosstalk/internal/sim"
	"crosstalk/store"
)

type demoCommand struct {
	Listen     string        `placeholder:"ADDRESS" help:"Where the UI listens (default 127.0.0.1:8080, or a free port if that is taken)."`
	DataDir    string        `placeholder:"DIR" help:"Keep the demo's config and records here (default: a temporary folder, removed at exit)."`
	FaultAfter time.Duration `default:"15s" help:"How long the simulator stays healthy."`
}

const demoConfig = `listen: %s
data_dir: %s
targets:
  - name: demo
    url: http://%s/v1
    model: sim
    simulated: true
    schedule: "@every 2s"
    deep_schedule: "@every 1m"
    return_after: [20s]
    tenants:
      - {name: alpha, key: demo-key-of-alpha}
      - {name: bravo, key: demo-key-of-bravo}
`

func (c *demoCommand) Run(ctx context.Context, con *console) error {
	dir, err := c.folder()
	if err != nil {
		return err
	}
	if c.DataDir == "" {
		defer os.RemoveAll(dir)
	}
	engine, err := sim.New(sim.Config{})
	if err != nil {
		return err
	}
	simListener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	defer simListener.Close()
	listener, err := c.listen()
	if err != nil {
		return err
	}
	defer listener.Close()

	path := filepath.Join(dir, "demo.yaml")
	text := fmt.Sprintf(demoConfig, strconv.Quote(listener.Addr().String()), strconv.Quote(dir), simListener.Addr())
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		return err
	}
	cfg, err := config.Load(path)
	if err != nil {
		return err
	}
	log := slog.New(slog.NewTextHandler(con.err, &slog.HandlerOptions{Level: slog.LevelError}))
	where := storeConfig(cfg, log)
	where.Serve = true
	s, err := store.Open(ctx, where)
	if err != nil {
		return err
	}
	defer s.Close()

	svc := service.New(service.Options{Config: cfg, Store: s, Listener: listener, Logger: log})
	fmt.Fprintf(con.out, "Crosstalk is probing a simulated endpoint with a window of a million tokens.\n\n    Open %s\n\n", svc.URL())
	story := &demoStory{con: con, store: s, engine: engine, url: svc.URL(), simURL: "http://" + simListener.Addr().String()}

	// The simulator outlives the service, so that stopping does not look like an outage.
	simCtx, stopSim := context.WithCancel(context.WithoutCancel(ctx))
	g, running := errgroup.WithContext(ctx)
	g.Go(func() error { return serveUntilDone(simCtx, simListener, engine) })
	g.Go(func() error { defer stopSim(); return svc.Run(running) })
	g.Go(func() error { story.tell(running, c.FaultAfter); return nil })
	return g.Wait()
}

func (c *demoCommand) folder() (string, error) {
	if c.DataDir == "" {
		return os.MkdirTemp("", "crosstalk-demo-")
	}
	if err := os.MkdirAll(c.DataDir, 0o700); err != nil {
		return "", err
	}
	return filepath.Abs(c.DataDir)
}

func (c *demoCommand) listen() (net.Listener, error) {
	if c.Listen != "" {
		return net.Listen("tcp", c.Listen)
	}
	if listener, err := net.Listen("tcp", "127.0.0.1:8080"); err == nil {
		return listener, nil
	}
	return net.Listen("tcp", "127.0.0.1:0")
}
