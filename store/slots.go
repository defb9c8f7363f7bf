package store

import (
	"context"
	"database/sql"
	"fmt"
	"time"

	"crosstalk/canary"
)

const (
	// mostSlotsAtOnce bounds the missed slots that one transaction records for a cursor.
	mostSlotsAtOnce = 500
	// cursorsAtOnce bounds the cursors that one transaction moves.
	cursorsAtOnce = 256
	// slotsLock is the advisory lock under which cursors move: "xtlkslot".
	slotsLock = 0x78746c6b736c6f74
)

// handOutPass is a call of HandOutSlots that worked, by the caller's clock.
type handOutPass struct{ began, ended time.Time }

// HandOutSlots turns every slot that is due into a round, exactly once however
// many replicas call it. Of the slots that passed while nothing ran, only the
// latest is run; the others are recorded as missed. It also notices when the clock
// has stepped back, so a server must call it every second or two.
func (s *Store) HandOutSlots(ctx context.Context, now time.Time) error {
	start, before := time.Now(), s.handedOut.Swap(nil)
	// Slots that came while the last pass was still at work were not missed, but crowded out.
	awakeSince := now
	if before != nil && now.Sub(before.ended) < time.Second {
		awakeSince = before.began
	}
	if err := s.followClock(ctx, now); err != nil {
		return fmt.Errorf("follow the clock: %w", err)
	}
	due, err := queryAll(ctx, s.read, scanCursor,
		`SELECT `+cursorColumns+` FROM cursors WHERE next_at <= $1 ORDER BY next_at, target, kind DESC`, micros(now))
	if err != nil {
		return fmt.Errorf("list due slots: %w", err)
	}
	for len(due) > 0 {
		// A cursor with many missed slots has a transaction of its own.
		n := min(len(due), cursorsAtOnce)
		if now.Sub(due[0].next) > time.Minute {
			n = 1
		}
		if err := s.inTurn(ctx, slotsLock, func(tx *sql.Tx) error { return s.handOut(ctx, tx, due[:n], awakeSince, now) }); err != nil {
			return fmt.Errorf("hand out slots: %w", err)
		}
		due = due[n:]
	}
	s.handedOut.Store(&handOutPass{now, now.Add(time.Since(start))})
	return nil
}

// dueSlots is a cursor that is being moved, with the slots that it passes.
type dueSlots struct {
	cursor
	slots []time.Time
	until time.Time

	// These are read once the move is known to be ours.
	ours, paused, open bool
	snapshot           string
}

func (s *Store) handOut(ctx context.Context, tx *sql.Tx, cursors []cursor, awakeSince, now time.Time) error {
	moves, err := s.moveCursors(ctx, tx, cursors, now)
	if err != nil {
		return err
	}
	var rounds []*newRound
	var overlaps []overlap
	for _, m := range moves {
		if !m.ours {
			continue
		}
		r := canary.Round{Target: m.target, Kind: m.entry.Kind, Scenario: m.entry.Scenario, SnapshotID: m.snapshot}
		for i, slot := range m.slots {
			passed := i < len(m.slots)-1 || !m.until.After(now)
			switch r.Slot = slot; {
			case passed && !slot.After(awakeSince):
				r.State, r.Reason = canary.Missed, "Crosstalk was not running, or could not reach its database."
			case m.paused:
				r.State, r.Reason = canary.Skipped, "The target was paused."
			case passed:
				r.State, r.Reason = canary.Skipped, "The replica was behind."
			case m.open:
				r.State, r.Reason = canary.Skipped, "The round before it had not ended."
			default:
				r.State, r.Reason = canary.Queued, ""
			}
			rounds = append(rounds, &newRound{Round: r})
		}
		if r.Kind == canary.ShortRound && r.State != canary.Missed && !m.paused {
			overlaps = append(overlaps, overlap{m.cursor, r.State == canary.Skipped})
		}
	}
	if err := s.insertRounds(ctx, tx, rounds, now); err != nil {
		return err
	}
	return s.noteOverlaps(ctx, tx, overlaps, now)
}

// moveCursors moves each cursor past now, unless another replica has moved it.
func (s *Store) moveCursors(ctx context.Context, tx *sql.Tx, cursors []cursor, now time.Time) ([]*dueSlots, error) {
	moves, byKey := make([]*dueSlots, len(cursors)), map[scheduleKey]*dueSlots{}
	for i, c := range cursors {
		slots, err := c.entry.Slots(c.target)
		if err != nil {
			return nil, fmt.Errorf("a %s slot of target %q: %w", c.entry.Kind, c.target, err)
		}
		m := &dueSlots{cursor: c, until: c.next}
		for !m.until.After(now) && len(m.slots) < mostSlotsAtOnce {
			m.slots, m.until = append(m.slots, m.until), slots.Next(m.until)
		}
		moves[i], byKey[c.key()] = m, m
	}
	rows := rowsOf(moves, func(m *dueSlots) []any {
		return []any{m.target, m.entry.Kind, m.entry.Scenario, micros(m.next), micros(m.until)}
	})
	return moves, s.overRows(ctx, tx, `v_target, v_kind, v_scenario, v_from, v_until`, rows, `
		UPDATE cursors SET next_at = v_until FROM v WHERE target = v_target AND kind = v_kind AND scenario = v_scenario AND next_at = v_from
		RETURNING target, kind, scenario,
			(SELECT snapshot_id FROM targets WHERE name = cursors.target), (SELECT paused FROM targets WHERE name = cursors.target),
			EXISTS (SELECT 1 FROM leases l WHERE l.target = cursors.target
				AND (SELECT r.kind = cursors.kind AND r.scenario = cursors.scenario FROM rounds r WHERE r.id = l.round_id))`,
		func(row scanner) error {
			var key scheduleKey
			var read dueSlots
			err := row.Scan(&key.target, &key.kind, &key.scenario, &read.snapshot, &read.paused, &read.open)
			if m := byKey[key]; err == nil {
				m.ours, m.snapshot, m.paused, m.open = true, read.snapshot, read.paused, read.open
			}
			return err
		})
}
