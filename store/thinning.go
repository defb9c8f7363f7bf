package store

import (
	"context"
	"database/sql"
	"time"

	"crosstalk/canary"
)

// thinnedLead is by how many the slots skipped for an overlap must come to
// outnumber those that ran, for probing to count as thinned.
const thinnedLead = 5

// noteOverlap counts a short slot as run or as skipped for an overlap, and records
// when probing becomes thinned and when it is whole again.
func (s *Store) noteOverlap(ctx context.Context, tx *sql.Tx, c cursor, skipped bool, now time.Time) error {
	lead := max(c.overlapLead-1, 0)
	if skipped {
		lead = min(c.overlapLead+1, thinnedLead)
	}
	if lead == c.overlapLead {
		return nil
	}
	thinned := lead == thinnedLead || c.thinned && lead > 0
	_, err := tx.ExecContext(ctx, `UPDATE cursors SET overlap_lead = $3, thinned = $4 WHERE target = $1 AND kind = $2`,
		c.target, canary.ShortRound, lead, thinned)
	if err != nil || thinned == c.thinned {
		return err
	}
	e := canary.Event{At: now, Type: canary.ProbingRestored, Target: c.target, Actor: canary.System, Text: "Most short slots run again."}
	if thinned {
		e.Type, e.Text = canary.ProbingThinned, "Most short slots are skipped, as each round outlasts its interval. "+
			"Lengthen schedule, or raise tokens_per_minute, requests_per_minute or concurrency."
		s.log.Warn("most short slots are skipped, as each round outlasts its interval", "target", c.target)
	}
	_, err = s.insertEvent(ctx, tx, e)
	return err
}
