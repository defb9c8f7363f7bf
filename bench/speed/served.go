package main

import (
	"context"
	"database/sql"
	"fmt"
	"os/exec"
	"strings"
	"time"

	"crosstalk/internal/base/wait"
)

// settle is how long a server runs before it is measured, which gives it time to make
// its plans. It runs as long afterwards, so that it never has the end of its work to itself.
const settle = 5 * time.Second

// servedFleet is an installation whose targets are all due every second.
type servedFleet struct {
	*stage
	setup
	db       *sql.DB
	tally    tally
	restarts int
}

// tally counts the short slots of the measured stretches.
type tally struct {
	completed, skipped, failed, missed, probes, bytes, unsequenced int
}

const roundsByState = `count(*) FILTER (WHERE state = 'completed'), count(*) FILTER (WHERE state = 'skipped'),
	count(*) FILTER (WHERE state = 'failed'), count(*) FILTER (WHERE state = 'missed')`

func (t tally) String() string {
	return fmt.Sprintf("%d rounds completed, of %.1f probes with %d bytes of prompt on average; %d slots skipped, %d missed, %d rounds failed. "+
		"At most %d rows waited for the ledger.",
		t.completed, float64(t.probes)/float64(t.completed), t.bytes/t.probes, t.skipped, t.missed, t.failed, t.unsequenced)
}

// newServedFleet also gets the targets' first deep rounds out of the way.
func (s *stage) newServedFleet(ctx context.Context, database database) (f *servedFleet, err error) {
	f = &servedFleet{stage: s}
	if f.setup, err = s.configure(database, s.due, lengthsOnly+`, schedule: "@every 1h"`); err != nil {
		return nil, err
	}
	server, err := s.serve(ctx, f.setup)
	if err != nil {
		return nil, err
	}
	defer stop(server)
	if f.db, err = f.open(); err != nil {
		return nil, err
	}
	return f, allPass(ctx, f.db, s.due)
}

// run starts the binary, and counts the probes that it has stored of those sent in d.
func (f *servedFleet) run(ctx context.Context, d time.Duration) (rate float64, err error) {
	// Another spelling of the schedule starts it afresh, with no missed slots to record.
	if err := f.reconfigure(f.setup, f.due, fmt.Sprintf(`%s, schedule: "@every %s1s"`, lengthsOnly, strings.Repeat("0", f.restarts))); err != nil {
		return 0, err
	}
	f.restarts++
	var server *exec.Cmd
	if server, err = f.serve(ctx, f.setup); err != nil {
		return 0, err
	}
	from := time.Now().Add(settle)
	var waiting int
	wait.Sleep(ctx, settle+d+settle)
	if err = ctx.Err(); err == nil {
		err = f.db.QueryRowContext(ctx, `SELECT count(*) FROM ledger_queue`).Scan(&waiting)
	}
	if stop(server); err != nil {
		return 0, err
	}

	var t tally
	span := []any{from.UnixMicro(), from.Add(d).UnixMicro()}
	err = f.db.QueryRowContext(ctx, `SELECT count(*), coalesce(sum(prompt_tokens), 0) FROM outcomes
		WHERE sent_at >= $1 AND sent_at < $2 AND status = 'answered' AND verdict IN ('pass', '')`, span...).Scan(&t.probes, &t.bytes)
	if err != nil {
		return 0, err
	}
	err = f.db.QueryRowContext(ctx, `SELECT `+roundsByState+` FROM rounds WHERE slot >= $1 AND slot < $2`, span...).
		Scan(&t.completed, &t.skipped, &t.failed, &t.missed)
	f.tally = tally{
		f.tally.completed + t.completed, f.tally.skipped + t.skipped, f.tally.failed + t.failed, f.tally.missed + t.missed,
		f.tally.probes + t.probes, f.tally.bytes + bytesPerToken*t.bytes, max(f.tally.unsequenced, waiting),
	}
	return float64(t.probes) / d.Seconds(), err
}

func allPass(ctx context.Context, db *sql.DB, targets int) error {
	return until(ctx, 10*time.Minute, func() bool {
		var passing int
		return db.QueryRowContext(ctx, `SELECT count(*) FROM targets WHERE verdict = 'pass'`).Scan(&passing) == nil && passing == targets
	})
}
