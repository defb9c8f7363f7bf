package store

import (
	"context"
	"database/sql"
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

// scheduleKey names one of a target's schedules.
type scheduleKey struct {
	target   string
	kind     canary.RoundKind
	scenario canary.Scenario
}

func (c cursor) key() scheduleKey { return scheduleKey{c.target, c.entry.Kind, c.entry.Scenario} }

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
