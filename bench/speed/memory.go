package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"time"

	"crosstalk/internal/base/wait"
)

const (
	millionTokenBytes = 4_500_000
	// lengthsOnly leaves out what the instant endpoint is too simple for.
	lengthsOnly = "context_tokens: 4096, scenarios: {cancel: false, burst: false, return: false, lookalike: false, prefix: false}"
)

func (s *stage) memory(ctx context.Context) error {
	c, err := s.configure(postgres, 1, fmt.Sprintf("context_tokens: 2000000, concurrency: %d", longProbes))
	if err != nil {
		return err
	}
	child := exec.CommandContext(ctx, os.Args[0], "-child", "long-probes", c.path)
	child.Stdout, child.Stderr = os.Stdout, os.Stderr
	if err := child.Run(); err != nil {
		return err
	}

	if c, err = s.configure(postgres, 1, lengthsOnly); err != nil {
		return err
	}
	server, err := s.serve(ctx, c)
	if err != nil {
		return err
	}
	defer stop(server)
	if !wait.Sleep(ctx, 15*time.Second) {
		return ctx.Err()
	}
	pid := server.Process.Pid
	fmt.Printf("\nIdle after its first rounds, `serve` holds %.0f MB, of which %.0f MB are the program's own file.\n", megabytes(pid, "VmRSS"), megabytes(pid, "RssFile"))
	return nil
}

// sendLongProbes runs in a process of its own, whose peak is then all theirs.
func sendLongProbes(ctx context.Context, configPath string) error {
	l, err := openLoader(ctx, configPath)
	if err != nil {
		return err
	}
	defer l.store.Close()
	if err := l.send(ctx, longProbes, longProbes, millionTokenBytes); err != nil {
		return err
	}
	fmt.Printf("\n%d million-token probes in flight together: the process peaks at %.0f MB.\n", longProbes, megabytes(os.Getpid(), "VmHWM"))
	return nil
}

func (s *stage) soakMemory(ctx context.Context) error {
	const targets, samples = 10, 40
	c, err := s.configure(postgres, targets, lengthsOnly+`, schedule: "@every 2s", deep_schedule: "@every 1m"`)
	if err != nil {
		return err
	}
	server, err := s.serve(ctx, c)
	if err != nil {
		return err
	}
	defer stop(server)
	var held []float64
	for range samples {
		if !wait.Sleep(ctx, s.soak/samples) {
			return ctx.Err()
		}
		for _, path := range []string{"/", "/targets/t0", "/metrics"} {
			if _, err := fetch(pageClient, c.url+path); err != nil {
				return err
			}
		}
		held = append(held, megabytes(server.Process.Pid, "VmRSS"))
	}
	db, err := c.open()
	if err != nil {
		return err
	}
	defer db.Close()
	var probes int
	if err := db.QueryRowContext(ctx, `SELECT count(*) FROM outcomes`).Scan(&probes); err != nil {
		return err
	}
	fmt.Printf("\nA soak of %s and %d probes. Median memory in each quarter:", s.soak, probes)
	for quarter := range 4 {
		fmt.Printf(" %.1f", quantile(held[quarter*samples/4:(quarter+1)*samples/4], 0.5))
	}
	fmt.Println(" MB.")
	return nil
}
