// Command pack measures `crosstalk report` and `crosstalk verify` on a year of
// records. Run it from the repository's root: go run ./bench/pack
//
// It loads synthetic rows in bulk, enters them in the ledger with the product's
// sequencer, and then runs the real binary. It removes its data when it ends.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"crosstalk/canary"
	"crosstalk/internal/base/config"
	"crosstalk/internal/testkit/testpg"
	"crosstalk/store"
)

var (
	days     = flag.Int("days", 365, "days of records")
	targets  = flag.Int("targets", 10, "targets")
	embedded = flag.Bool("embedded", false, "use the embedded database instead of a throwaway Postgres")
	keep     = flag.String("keep", "", "a folder to copy the PDF and HTML reports into")
)

func main() {
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "pack:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context) error {
	if *days < 1 || *targets < 1 {
		return errors.New("-days and -targets must be at least 1")
	}
	dir, err := os.MkdirTemp("", "crosstalk-bench-pack-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	binary, configFile, pack := filepath.Join(dir, "crosstalk"), filepath.Join(dir, "crosstalk.yaml"), filepath.Join(dir, "pack")
	if out, err := exec.CommandContext(ctx, "go", "build", "-o", binary, "./cmd/crosstalk").CombinedOutput(); err != nil {
		return fmt.Errorf("build crosstalk: %w\n%s", err, out)
	}

	var url string
	if !*embedded {
		server, err := testpg.Start(testpg.Options{})
		if err != nil {
			return err
		}
		defer server.Close()
		if url, err = server.NewDatabase(); err != nil {
			return err
		}
	}
	if err := os.WriteFile(configFile, []byte(configText(url)), 0o600); err != nil {
		return err
	}
	cfg, err := config.Load(configFile)
	if err != nil {
		return err
	}
	s, err := store.Open(ctx, store.Config{Database: canary.Secret(url), DataDir: cfg.DataDir, SecretKey: cfg.SecretKey})
	if err != nil {
		return err
	}
	defer s.Close()
	db, err := openLoader(ctx, url, cfg.DataDir)
	if err != nil {
		return err
	}
	defer db.Close()

	first := time.Now().UTC().Truncate(24*time.Hour).AddDate(0, 0, -*days)
	if err := fill(ctx, s, db, cfg.Targets, first); err != nil {
		return err
	}
	signer, err := s.Signer()
	if err != nil {
		return err
	}
	before := db.serverCPU(ctx)
	err = measure(ctx, binary, "report", "--config", configFile, "--out", pack,
		"--from", first.Format(time.DateOnly), "--to", first.AddDate(0, 0, *days-1).Format(time.DateOnly))
	if err != nil {
		return err
	}
	if used := db.serverCPU(ctx) - before; used > 0 {
		fmt.Printf("Postgres, for the report: %.1f s CPU\n", used.Seconds())
	}
	if err := describePack(pack); err != nil {
		return err
	}
	return measure(ctx, binary, "verify", pack, "--key", signer.PublicKey())
}

func configText(database string) string {
	text := "defaults: {model: bench, url: \"http://127.0.0.1:1/v1\", context_tokens: 1048576, simulated: true, objectives: {coverage: 99%}}\n"
	if database != "" {
		text += fmt.Sprintf("database: %q\nsecret_key: the-benchmark-keeps-no-secret\n", database)
	}
	text += "targets:\n"
	for i := range *targets {
		text += fmt.Sprintf("  - {name: target-%02d, tenants: [{name: alpha, key: key-of-alpha}, {name: bravo, key: key-of-bravo}]}\n", i+1)
	}
	return text
}

// measure runs a command, and prints its time and its peak memory.
func measure(ctx context.Context, binary string, args ...string) error {
	cmd := exec.CommandContext(ctx, binary, args...)
	cmd.Stdout, cmd.Stderr = os.Stderr, os.Stderr
	start := time.Now()
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("crosstalk %s: %w", args[0], err)
	}
	state := cmd.ProcessState
	fmt.Printf("%s: %.1f s wall, %.1f s CPU, %.0f MB peak memory\n", args[0], time.Since(start).Seconds(),
		(state.UserTime() + state.SystemTime()).Seconds(), peakMemory(state)/1e6)
	return nil
}

func describePack(dir string) error {
	var total int64
	err := filepath.WalkDir(dir, func(path string, e fs.DirEntry, err error) error {
		if err != nil || e.IsDir() {
			return err
		}
		info, err := e.Info()
		if err != nil {
			return err
		}
		if total += info.Size(); *keep == "" || !strings.HasPrefix(e.Name(), "report.") {
			return nil
		}
		data, err := os.ReadFile(path)
		return errors.Join(err, os.MkdirAll(*keep, 0o750), os.WriteFile(filepath.Join(*keep, e.Name()), data, 0o600))
	})
	fmt.Printf("pack: %.0f MB\n", float64(total)/1e6)
	return err
}
