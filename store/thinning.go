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

// overlap is a short slot, which ran or was skipped for the round before it.
type overlap struct {
	cursor
	skipped bool
}

// noteOverlaps counts short slots, and records when a target's probing becomes
// thinned and when it is whole again.
func (s *Store) noteOverlaps(ctx context.Context, tx *sql.Tx, overlaps []overlap, now time.Time) error {
	var rows [][]any
	for _, o := range overlaps {
		lead := max(o.overlapLead-1, 0)
		if o.skipped {
			lead = min(o.overlapLead+1, thinnedLead)
		}
		if lead == o.overlapLead {
			continue
		}
		thinned := lead == thinnedLead || o.thinned && lead > 0
		if rows = append(rows, []any{o.target, lead, thinned}); thinned != o.thinned {
			if err := s.noteThinning(ctx, tx, o.target, thinned, now); err != nil {
				return err
			}
		}
	}
	return s.overRows(ctx, tx, `v_target, v_lead, v_thinned`, rows,
		`UPDATE cursors SET overlap_lead = v_lead, thinned = v_thinned FROM v WHERE target = v_target AND kind = 'short'`, nil)
}

func (s *Store) noteThinning(ctx context.Context, tx *sql.Tx, target string, thinned bool, now time.Time) error {
	e := canary.Event{At: now, Type: canary.ProbingRestored, Target: target, Actor: canary.System, Text: "Most short slots run again."}
	if thinned {
		e.Type, e.Text = canary.ProbingThinned, "Most short slots are skipped, as each round outlasts its interval. "+
			"Lengthen schedule, or raise tokens_per_minute, requests_per_minute or concurrency. If the replica is behind, give it more CPU."
		s.log.Warn("most short slots are skipped, as each round outlasts its interval", "target", target)
	}
	_, err := s.insertEvent(ctx, tx, e)
	return err
}
