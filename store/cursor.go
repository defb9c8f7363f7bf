package store

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"time"

	"crosstalk/canary"
	"crosstalk/canary/schedule"
)

type cursor struct {
	target string
	entry  schedule.Entry
	next   time.Time
	// These are kept for short rounds only; see noteOverlap.
	overlapLead int
	thinned     bool
}

const cursorColumns = `target, kind, scenario, spec, next_at, overlap_lead, thinned`

func scanCursor(row scanner) (cursor, error) {
	var c cursor
	err := row.Scan(&c.target, &c.entry.Kind, &c.entry.Scenario, &c.entry.Spec, timeColumn{&c.next}, &c.overlapLead, &c.thinned)
	return c, err
}

// setCursors gives each of t's schedules a cursor. An unchanged schedule keeps
// its place. A new one is due at once, as all are if fresh is set.
func (s *Store) setCursors(ctx context.Context, tx *sql.Tx, t canary.Target, fresh bool, now time.Time) error {
	old, err := queryAll(ctx, tx, scanCursor, `DELETE FROM cursors WHERE target = $1 RETURNING `+cursorColumns, t.Name)
	if err != nil {
		return err
	}
	for _, entry := range schedule.Timetable(t) {
		slots, err := entry.Slots(t.Name)
		if err != nil {
			return err
		}
		next, before := now, cursor{}
		i := slices.IndexFunc(old, func(c cursor) bool { return c.entry.Kind == entry.Kind && c.entry.Scenario == entry.Scenario })
		if i >= 0 {
			before = old[i]
		}
		if i >= 0 && !fresh {
			if next = old[i].next; old[i].entry != entry {
				next = slots.Next(now)
			}
		}
		_, err = tx.ExecContext(ctx, `INSERT INTO cursors (`+cursorColumns+`) VALUES ($1, $2, $3, $4, $5, $6, $7)`,
			t.Name, entry.Kind, entry.Scenario, entry.Spec, micros(next), before.overlapLead, before.thinned)
		if err != nil {
			return err
		}
	}
	return nil
}

// mostSlotsAtOnce bounds the missed slots that one transaction records.
const mostSlotsAtOnce = 500

// cursorsAtOnce bounds the cursors that one transaction moves.
const cursorsAtOnce = 100

// HandOutSlots turns every slot that is due into a round, exactly once however
// many replicas call it. Of the slots that passed while nothing ran, only the
// latest is run; the others are recorded as missed. It also notices when the clock
// has stepped back, so a server must call it every second or two.
func (s *Store) HandOutSlots(ctx context.Context, now time.Time) error {
	if err := s.followClock(ctx, now); err != nil {
		return fmt.Errorf("follow the clock: %w", err)
	}
	due, err := queryAll(ctx, s.read, scanCursor,
		`SELECT `+cursorColumns+` FROM cursors WHERE next_at <= $1 ORDER BY next_at, target, kind DESC`, micros(now))
	if err != nil {
		return fmt.Errorf("list due slots: %w", err)
	}
	for len(due) > 0 {
		// Rounds that have just started compete for connections, so cursors that are due
		// together share a transaction. One with many missed slots has its own.
		n := min(len(due), cursorsAtOnce)
		if now.Sub(due[0].next) > time.Minute {
			n = 1
		}
		err := s.inTx(ctx, func(tx *sql.Tx) error {
			for _, c := range due[:n] {
				if err := s.handOut(ctx, tx, c, now); err != nil {
					return fmt.Errorf("a %s slot of target %q: %w", c.entry.Kind, c.target, err)
				}
			}
			return nil
		})
		if err != nil {
			return fmt.Errorf("hand out slots: %w", err)
		}
		due = due[n:]
	}
	return nil
}

func (s *Store) handOut(ctx context.Context, tx *sql.Tx, c cursor, now time.Time) error {
	slots, err := c.entry.Slots(c.target)
	if err != nil {
		return err
	}
	var due []time.Time
	next := c.next
	for !next.After(now) && len(due) < mostSlotsAtOnce {
		due, next = append(due, next), slots.Next(next)
	}
	ours, err := changed(ctx, tx, `UPDATE cursors SET next_at = $5 WHERE target = $1 AND kind = $2 AND scenario = $3 AND next_at = $4`,
		c.target, c.entry.Kind, c.entry.Scenario, micros(c.next), micros(next))
	if err != nil || !ours {
		return err
	}

	r := canary.Round{Target: c.target, Kind: c.entry.Kind, Scenario: c.entry.Scenario}
	var paused bool
	var open int
	err = tx.QueryRowContext(ctx, `
		SELECT snapshot_id, paused, (SELECT count(*) FROM leases l JOIN rounds r ON r.id = l.round_id
			WHERE l.target = $1 AND r.kind = $2 AND r.scenario = $3)
		FROM targets WHERE name = $1`, r.Target, r.Kind, r.Scenario).Scan(&r.SnapshotID, &paused, &open)
	if err != nil {
		return err
	}
	for i, slot := range due {
		switch r.Slot = slot; {
		case i < len(due)-1 || !next.After(now):
			r.State, r.Reason = canary.Missed, "Crosstalk was not running, or could not reach its database."
		case paused:
			r.State, r.Reason = canary.Skipped, "The target was paused."
		case open > 0:
			r.State, r.Reason = canary.Skipped, "The round before it had not ended."
		default:
			r.State, r.Reason = canary.Queued, ""
		}
		if r.State != canary.Missed {
			if r.Slot, err = freeSlot(ctx, tx, r); err != nil {
				return err
			}
		}
		if _, err := s.insertRound(ctx, tx, r, "", now); err != nil {
			return err
		}
	}
	if r.Kind != canary.ShortRound || r.State == canary.Missed || paused {
		return nil
	}
	return s.noteOverlap(ctx, tx, c, open > 0, now)
}
