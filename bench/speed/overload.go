package main

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"runtime"
	"sync"
	"time"

	"crosstalk/internal/base/wait"
)

const (
	overloadTargets = 500
	spinnersPerCore = 4
)

// overload starts many targets on the embedded database, while other work wants every core.
func (s *stage) overload(ctx context.Context) error {
	c, err := s.configure(embedded, overloadTargets, lengthsOnly+`, schedule: "@every 1m"`)
	if err != nil {
		return err
	}
	busy, cancel := context.WithTimeout(ctx, s.punctual)
	var spinners sync.WaitGroup
	defer spinners.Wait()
	defer cancel()
	threads := spinnersPerCore * runtime.NumCPU()
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(threads + 1))
	for range threads {
		spinners.Go(func() {
			for busy.Err() == nil {
			}
		})
	}

	server, err := s.serve(ctx, c)
	if err != nil {
		return err
	}
	defer stop(server)
	var looks, behind int
	for range wait.Ticks(busy, 5*time.Second) {
		metrics, _ := fetch(http.DefaultClient, c.url+"/metrics") // One that fails says nothing.
		if looks++; bytes.Contains(metrics, []byte("\ncrosstalk_replica_behind 1")) {
			behind++
		}
	}
	db, err := c.open()
	if err != nil {
		return err
	}
	defer db.Close()
	var t tally
	err = db.QueryRowContext(ctx, `SELECT `+roundsByState+` FROM rounds`).Scan(&t.completed, &t.skipped, &t.failed, &t.missed)
	fmt.Printf("\n%d targets on %s, a round a minute each, beside %d spinning threads for %s: %d rounds completed, %d slots skipped, %d missed, "+
		"%d rounds failed. The replica said that it was behind at %d of %d looks.\n",
		overloadTargets, c.database, threads, s.punctual, t.completed, t.skipped, t.missed, t.failed, behind, looks)
	return err
}
