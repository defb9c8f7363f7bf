package main

import (
	"context"
	"fmt"
	"time"

	"crosstalk/internal/base/wait"
)

// manyTargets watches how late scheduled rounds start, at five times the default
// pace, once the first rounds, which are all due at once, have taken their turns.
func (s *stage) manyTargets(ctx context.Context) error {
	c, err := s.configure(postgres, s.targets, lengthsOnly+`, schedule: "@every 1m"`)
	if err != nil {
		return err
	}
	began := time.Now()
	server, err := s.serve(ctx, c)
	if err != nil {
		return err
	}
	defer stop(server)
	db, err := c.open()
	if err != nil {
		return err
	}
	defer db.Close()
	if err := allPass(ctx, db, s.targets); err != nil {
		return err
	}
	from := time.Now()
	if !wait.Sleep(ctx, s.punctual+5*time.Second) {
		return ctx.Err()
	}
	var rounds, unrun int
	var median, p99, worst float64
	err = db.QueryRowContext(ctx, `
		SELECT count(*), count(*) FILTER (WHERE state <> 'completed'),
			percentile_disc(0.5) WITHIN GROUP (ORDER BY started_at - slot) / 1e6,
			percentile_disc(0.99) WITHIN GROUP (ORDER BY started_at - slot) / 1e6, max(started_at - slot) / 1e6
		FROM rounds WHERE kind IN ('short', 'deep') AND slot BETWEEN $1 AND $2`,
		from.UnixMicro(), from.Add(s.punctual).UnixMicro()).Scan(&rounds, &unrun, &median, &p99, &worst)
	if err != nil {
		return err
	}
	overview, err := pageTime(c.url + "/")
	fmt.Printf("\n%d targets, a round a minute each, all passing %.0f s after the start. Of the next %d rounds, %d did not complete. "+
		"They started late by %.2f s (median), %.2f s (99th percentile), %.2f s (worst). The overview takes %.0f ms; the process holds %.0f MB.\n",
		s.targets, from.Sub(began).Seconds(), rounds, unrun, median, p99, worst, overview, megabytes(server.Process.Pid, "VmRSS"))
	return err
}
