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
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	// promptBytes is what the bare loop and blackbox_exporter send. serve's tally gives its own mean.
	promptBytes = 4000
	atATime     = 16
	passes      = 3
)

var plainBody = fmt.Appendf(nil, `{"model":"m","messages":[{"role":"user","content":"The spelling list is none. %s"}]}`,
	bytes.Repeat([]byte("word "), promptBytes/5))

// contender does requests for a while, and returns how many a second.
type contender struct {
	name string
	run  func(ctx context.Context, d time.Duration) (float64, error)
}

// throughput runs the contenders in turn, three times over, so that a slow spell
// of the machine hits all alike.
func (s *stage) throughput(ctx context.Context) error {
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: atATime}}
	contenders := []contender{{"A bare Go HTTP loop", loop(func() error {
		reply, err := client.Post(s.endpoint+"/v1/chat/completions", "application/json", bytes.NewReader(plainBody))
		if err != nil {
			return err
		}
		_, err = io.Copy(io.Discard, reply.Body)
		return errors.Join(err, reply.Body.Close())
	})}}
	var served []*servedFleet
	for _, database := range []database{postgres, embedded} {
		f, err := s.newServedFleet(ctx, database)
		if err != nil {
			return err
		}
		defer f.db.Close()
		served, contenders = append(served, f), append(contenders, contender{"`serve` on " + string(database), f.run})
	}
	blackbox, process, err := s.blackbox(ctx, client)
	defer stop(process)
	if err == nil {
		contenders = append(contenders, blackbox)
	} else {
		fmt.Println("blackbox_exporter is left out:", err)
	}

	rates, shares := make([][]float64, len(contenders)), make([][]float64, len(contenders))
	for pass := range passes {
		for i, c := range contenders {
			rate, err := c.run(ctx, s.each)
			if err != nil {
				return fmt.Errorf("%s: %w", c.name, err)
			}
			rates[i] = append(rates[i], rate)
			shares[i] = append(shares[i], 100*rate/rates[0][pass])
		}
	}
	fmt.Printf("\n| %d targets due every second | Probes a second | Share of the bare loop |\n|---|---|---|\n", s.due)
	for i, c := range contenders {
		fmt.Printf("| %s | %.0f | %.1f%% (%.1f–%.1f%%) |\n", c.name, quantile(rates[i], 0.5),
			quantile(shares[i], 0.5), quantile(shares[i], 0), quantile(shares[i], 1))
	}
	for _, f := range served {
		fmt.Printf("\nOn %s: %s\n", f.database, f.tally)
	}
	return printBytesPerProbe(ctx, served[0].db)
}

func loop(request func() error) func(context.Context, time.Duration) (float64, error) {
	return func(ctx context.Context, d time.Duration) (float64, error) {
		var n atomic.Int64
		g, ctx := errgroup.WithContext(ctx)
		start := time.Now()
		for range atATime {
			g.Go(func() (err error) {
				for ; err == nil && ctx.Err() == nil && time.Since(start) < d; n.Add(1) {
					err = request()
				}
				return err
			})
		}
		err := g.Wait()
		return float64(n.Load()) / time.Since(start).Seconds(), err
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

func printBytesPerProbe(ctx context.Context, db *sql.DB) error {
	var probes, rows, replies, ledger int64
	err := db.QueryRowContext(ctx, `SELECT count(*), pg_total_relation_size('probes') + pg_total_relation_size('outcomes'),
		pg_total_relation_size('replies'), pg_total_relation_size('ledger_pages') + pg_total_relation_size('ledger_open') FROM outcomes`).Scan(&probes, &rows, &replies, &ledger)
	if err == nil {
		fmt.Printf("\nStored for each of %d probes, indexes included: %d bytes of rows, %d of sealed reply, %d of ledger.\n",
			probes, rows/probes, replies/probes, ledger/probes)
	}
	return err
}
