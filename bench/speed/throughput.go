package main

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/pprof"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"crosstalk/canary"
	"crosstalk/canary/endpoint"
	"crosstalk/evidence"
	"crosstalk/internal/config"
	"crosstalk/internal/round"
	"crosstalk/store"
)

const (
	promptBytes = 4000
	atATime     = 16
	groupSize   = 2048
	passes      = 3
)

var plainBody = fmt.Appendf(nil, `{"model":"m","messages":[{"role":"user","content":"The pass phrase is none. %s"}]}`,
	bytes.Repeat([]byte("word "), promptBytes/5))

// contender does requests for a while, and returns how many.
type contender struct {
	name string
	run  func(ctx context.Context, d time.Duration) (int, error)
}

// throughput runs the contenders in turn, three times over, so that a slow spell
// of the machine hits all alike.
func (s *stage) throughput(ctx context.Context) error {
	c, err := s.configure(1, fmt.Sprintf("context_tokens: %d", instantWindow))
	if err != nil {
		return err
	}
	l, err := openLoader(ctx, c.path)
	if err != nil {
		return err
	}
	defer l.store.Close()
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: atATime}}
	contenders := []contender{{"A bare Go HTTP loop", loop(func() error {
		reply, err := client.Post(s.endpoint+"/v1/chat/completions", "application/json", bytes.NewReader(plainBody))
		if err != nil {
			return err
		}
		_, err = io.Copy(io.Discard, reply.Body)
		return errors.Join(err, reply.Body.Close())
	})}, {"Crosstalk: generated, judged, sealed, stored and entered in the ledger", l.shortProbes}}
	blackbox, process, err := s.blackbox(ctx, client)
	defer stop(process)
	if err == nil {
		contenders = append(contenders, blackbox)
	} else {
		fmt.Println("blackbox_exporter is left out:", err)
	}
	if s.profile != "" {
		f, err := os.Create(s.profile)
		if err != nil {
			return err
		}
		defer f.Close()
		if err := pprof.StartCPUProfile(f); err != nil {
			return err
		}
		defer pprof.StopCPUProfile()
	}

	rates, shares := make([][]float64, len(contenders)), make([][]float64, len(contenders))
	for pass := range passes {
		for i, c := range contenders {
			start := time.Now()
			n, err := c.run(ctx, s.each)
			if err != nil {
				return fmt.Errorf("%s: %w", c.name, err)
			}
			rates[i] = append(rates[i], float64(n)/time.Since(start).Seconds())
			shares[i] = append(shares[i], 100*rates[i][pass]/rates[0][pass])
		}
	}
	fmt.Print("\n| 4 kB prompts, 16 at a time | A second | Share of the bare loop |\n|---|---|---|\n")
	for i, c := range contenders {
		fmt.Printf("| %s | %.0f | %.0f%% (%.0f–%.0f%%) |\n", c.name, quantile(rates[i], 0.5),
			quantile(shares[i], 0.5), quantile(shares[i], 0), quantile(shares[i], 1))
	}
	return printBytesPerProbe(ctx, c.database)
}

func loop(request func() error) func(context.Context, time.Duration) (int, error) {
	return func(ctx context.Context, d time.Duration) (int, error) {
		var n atomic.Int64
		g, ctx := errgroup.WithContext(ctx)
		end := time.Now().Add(d)
		for range atATime {
			g.Go(func() (err error) {
				for ; err == nil && ctx.Err() == nil && time.Now().Before(end); n.Add(1) {
					err = request()
				}
				return err
			})
		}
		err := g.Wait()
		return int(n.Load()), err
	}
}

func (s *stage) blackbox(ctx context.Context, client *http.Client) (contender, *exec.Cmd, error) {
	program, err := exec.LookPath("prometheus-blackbox-exporter")
	address, addressErr := freeAddress()
	path := filepath.Join(s.dir, "blackbox.yml")
	module := fmt.Sprintf("modules: {chat: {prober: http, http: {method: POST, preferred_ip_protocol: ip4, body: %q}}}", plainBody)
	if err = errors.Join(err, addressErr, os.WriteFile(path, []byte(module), 0o600)); err != nil {
		return contender{}, nil, err
	}
	cmd := exec.Command(program, "--config.file", path, "--web.listen-address", address)
	if err := startAndAwait(ctx, cmd, "http://"+address+"/-/healthy"); err != nil {
		return contender{}, nil, err
	}
	return contender{"blackbox_exporter, storing nothing", loop(func() error {
		metrics, err := fetch(client, "http://"+address+"/probe?module=chat&target="+s.endpoint+"/v1/chat/completions")
		if err == nil && !bytes.Contains(metrics, []byte("\nprobe_success 1")) {
			err = errors.New("a probe failed")
		}
		return err
	})}, cmd, nil
}

// loader sends probes through the product's own path.
type loader struct {
	store  *store.Store
	runner *round.Runner
	prober *round.Prober
}

func openLoader(ctx context.Context, path string) (*loader, error) {
	cfg, err := config.Load(path)
	if err != nil {
		return nil, err
	}
	l := &loader{}
	if l.prober, err = round.NewProber(cfg.Targets[0]); err != nil {
		return nil, err
	}
	if l.store, err = store.Open(ctx, store.Config{Database: cfg.Database, DataDir: cfg.DataDir}); err != nil {
		return nil, err
	}
	l.runner = round.New(round.Config{Store: l.store, DataDir: cfg.DataDir})
	return l, nil
}

// send fails unless every probe passed.
func (l *loader) send(ctx context.Context, n, width, bytes int) error {
	report, err := l.runner.Load(ctx, l.prober, n, width, bytes)
	if err != nil {
		return err
	}
	for _, p := range report.Probes {
		if p.Outcome.Verdict != canary.Pass {
			return fmt.Errorf("probe %d gave %s, marked %q: %s", p.ID, p.Outcome.Verdict, p.Outcome.Mark, endpoint.Explain(p.Outcome.Receipt))
		}
	}
	if len(report.Probes) != n {
		return fmt.Errorf("%d of %d probes were sent: %s", len(report.Probes), n, report.Reason)
	}
	return nil
}

func (l *loader) shortProbes(ctx context.Context, d time.Duration) (n int, err error) {
	for end := time.Now().Add(d); err == nil && time.Now().Before(end); n += groupSize {
		err = l.send(ctx, groupSize, atATime, promptBytes)
	}
	return n, errors.Join(err, evidence.Sequence(ctx, l.store))
}

func printBytesPerProbe(ctx context.Context, database string) error {
	db, err := sql.Open("pgx", database)
	if err != nil {
		return err
	}
	defer db.Close()
	var probes, rows, replies, ledger int64
	err = db.QueryRowContext(ctx, `SELECT count(*), pg_total_relation_size('probes') + pg_total_relation_size('outcomes'),
		pg_total_relation_size('replies'), pg_total_relation_size('ledger_pages') FROM outcomes`).Scan(&probes, &rows, &replies, &ledger)
	if err == nil {
		fmt.Printf("\nStored for each of %d probes, indexes included: %d bytes of rows, %d of sealed reply, %d of ledger.\n",
			probes, rows/probes, replies/probes, ledger/probes)
	}
	return err
}
