package store

import (
	"context"
	"database/sql"
	"fmt"
	"sync"
	"time"

	"crosstalk/canary"
)

const (
	// clockTolerance is how far a stored time may lie ahead before that is taken for
	// more than a difference between replicas' clocks.
	clockTolerance = 10 * time.Second
	// markEvery is how often the replica whose clock is furthest on stores its time.
	markEvery = 2 * time.Second
	// markPatience is how long the mark must stand still to show that no replica's
	// clock is there any more.
	markPatience = 3 * markEvery
)

// markWatch remembers since when this process has seen a mark lie ahead.
type markWatch struct {
	mu          sync.Mutex
	mark, since time.Time
}

func (w *markWatch) aheadSince(mark, now time.Time) time.Time {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.mark.Equal(mark) || now.Before(w.since) {
		w.mark, w.since = mark, now
	}
	return w.since
}

// followClock keeps a mark of the latest time that any replica has seen, and
// rewinds the timers once every replica is well behind it. While one still moves
// the mark on, that one keeps the schedule, so replicas never fight over it.
func (s *Store) followClock(ctx context.Context, now time.Time) error {
	var mark time.Time
	if err := s.read.QueryRowContext(ctx, `SELECT seen_at FROM clock`).Scan(timeColumn{&mark}); err != nil {
		return err
	}
	if now.Sub(mark) >= markEvery {
		_, err := s.db.ExecContext(ctx, `UPDATE clock SET seen_at = $1 WHERE seen_at < $1`, micros(now))
		return err
	}
	if mark.Sub(now) <= clockTolerance {
		return nil
	}
	since := s.markWatch.aheadSince(mark, now)
	if now.Sub(since) < markPatience {
		return nil
	}
	return s.inTx(ctx, func(tx *sql.Tx) error {
		ours, err := changed(ctx, tx, `UPDATE clock SET seen_at = $2 WHERE seen_at = $1`, micros(mark), micros(now))
		if err != nil || !ours {
			return err
		}
		return s.rewind(ctx, tx, mark, mark.Sub(since), now)
	})
}

// rewind brings back every timer that was set before the clock stepped back from
// mark. Records keep the times that they were given.
func (s *Store) rewind(ctx context.Context, tx *sql.Tx, mark time.Time, back time.Duration, now time.Time) error {
	// The targets come first, and in order, as in every other transaction.
	if _, err := queryAll(ctx, tx, scanValue[string], `SELECT name FROM targets ORDER BY name`+s.onPostgres(` FOR NO KEY UPDATE`)); err != nil {
		return err
	}
	at := micros(now)
	for _, timer := range []struct {
		table, column, where string
		// A timer is moved back by shift, but not to before latest; without a shift, to latest.
		latest int64
		shift  time.Duration
	}{
		{"targets", "since", "TRUE", at, 0},
		{"leases", "until", "TRUE", micros(now.Add(Lease)), 0},
		{"leases", "waiting_since", "TRUE", at, 0},
		{"leases", "saving_since", "TRUE", at, 0},
		{"incidents", "alert_at", "resolved_at = 0", at, back},
		{"deliveries", "due_at", "ended_at = 0", at, back},
		{"deliveries", "retry_at", "ended_at = 0", at, back},
		{"deliveries", "leased_until", "ended_at = 0", micros(now.Add(DeliveryLease)), 0},
		{"ledger_chores", "done_at", "TRUE", at, 0},
		{"ledger_chores", "leased_until", "TRUE", micros(now.Add(choreLease)), 0},
		// A silence that has ended must not mute anything again.
		{"silences", "ends_at", fmt.Sprint("ends_at <= ", micros(mark.Add(markEvery))), at, 0},
	} {
		value := "$1"
		if timer.shift > 0 {
			value = fmt.Sprintf("CASE WHEN %[1]s - %[2]d > $1 THEN %[1]s - %[2]d ELSE $1 END", timer.column, timer.shift.Microseconds())
		}
		query := fmt.Sprintf(`UPDATE %[1]s SET %[2]s = %[3]s WHERE %[2]s > $1 AND %[4]s`, timer.table, timer.column, value, timer.where)
		if _, err := tx.ExecContext(ctx, query, timer.latest); err != nil {
			return err
		}
	}
	if _, err := tx.ExecContext(ctx, `UPDATE targets SET review_at = $1 WHERE served`, at); err != nil {
		return err
	}
	if err := rewindCursors(ctx, tx, now); err != nil {
		return err
	}
	if err := s.rewindQueued(ctx, tx, back, now); err != nil {
		return err
	}
	s.log.Warn("the clock stepped back; timers were set again, and probing goes on", "by", back.Round(time.Second).String())
	_, err := s.insertEvent(ctx, tx, canary.Event{
		At: now, Type: canary.ClockSteppedBack, Actor: canary.System, Detail: map[string]string{"from": detailTime(mark)},
		Text: fmt.Sprintf("The clock stepped back by about %s. Records of that stretch come from before and after the step.", back.Round(time.Second)),
	})
	return err
}

// rewindCursors makes short rounds due at once, and the others at their next slot.
func rewindCursors(ctx context.Context, tx *sql.Tx, now time.Time) error {
	cursors, err := queryAll(ctx, tx, scanCursor, `SELECT `+cursorColumns+` FROM cursors ORDER BY next_at, target, kind DESC`)
	if err != nil {
		return err
	}
	for _, c := range cursors {
		slots, err := c.entry.Slots(c.target)
		if err != nil {
			return err
		}
		next := slots.Next(now)
		if c.entry.Kind == canary.ShortRound {
			next = now
		}
		_, err = tx.ExecContext(ctx, `UPDATE cursors SET next_at = $4 WHERE target = $1 AND kind = $2 AND scenario = $3 AND next_at > $4`,
			c.target, c.entry.Kind, c.entry.Scenario, micros(next))
		if err != nil {
			return err
		}
	}
	return nil
}

// rewindQueued moves the rounds that wait back with the clock. Each gets a new job,
// as its own is not due for as long as the step.
func (s *Store) rewindQueued(ctx context.Context, tx *sql.Tx, back time.Duration, now time.Time) error {
	queued, err := queryAll(ctx, tx, scanRound,
		`SELECT `+roundColumns+` FROM leases l JOIN rounds r ON r.id = l.round_id WHERE r.state = $1 AND r.slot > $2`, canary.Queued, micros(now))
	if err != nil {
		return err
	}
	for _, r := range queued {
		r.Slot = latest(r.Slot.Add(-back), now)
		if r.Slot, err = freeSlot(ctx, tx, r); err != nil {
			return err
		}
		ours, err := changed(ctx, tx, `UPDATE rounds SET slot = $2 WHERE id = $1 AND state = $3`, r.ID, micros(r.Slot), canary.Queued)
		if err != nil {
			return err
		} else if !ours {
			continue
		}
		if _, err := tx.ExecContext(ctx, `UPDATE leases SET until = $2 WHERE round_id = $1`, r.ID, micros(r.Slot.Add(Lease))); err != nil {
			return err
		}
		if err := s.insertJobs(ctx, tx, []canary.Round{r}, now); err != nil {
			return err
		}
	}
	return nil
}

// freeSlot returns the first microsecond from r's slot on that no round like r has.
// After a step back, a slot comes round a second time.
func freeSlot(ctx context.Context, q querier, r canary.Round) (time.Time, error) {
	for slot := r.Slot; ; slot = slot.Add(time.Microsecond) {
		taken, err := queryOne(ctx, q, scanValue[bool], `SELECT EXISTS (SELECT 1 FROM rounds WHERE target = $1 AND slot = $2 AND kind = $3 AND scenario = $4)`,
			r.Target, micros(slot), r.Kind, r.Scenario)
		if err != nil || !taken {
			return slot, err
		}
	}
}
