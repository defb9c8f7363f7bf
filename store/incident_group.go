package store

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"crosstalk/canary"
)

// groupLock is the advisory lock under which an incident finds its group, so that
// two that open at once on different replicas do not start one each: "crossgrp".
const groupLock = 0x63726f7373677270

// groupOf is the group of the incident named i. Release 1 stores none.
const groupOf = `coalesce(nullif(i.group_id, 0), i.id)`

// joinGroup gives a new incident on t its group, and returns that group's id.
func (s *Store) joinGroup(ctx context.Context, tx *sql.Tx, x Subject, t canary.Target, now time.Time) (int64, error) {
	if s.postgres {
		if _, err := tx.ExecContext(ctx, `SELECT pg_advisory_xact_lock($1)`, int64(groupLock)); err != nil {
			return 0, err
		}
	}
	grouping := s.routing().Grouping
	ties := grouping.Ties(t)
	group, err := findGroup(ctx, tx, x, ties, grouping.Since(now))
	if err != nil {
		return 0, err
	}
	var rows [][]any
	for _, tie := range ties {
		rows = append(rows, []any{x.ID, tie})
	}
	if _, err := s.insertRows(ctx, tx, `INSERT INTO incident_ties (incident_id, tie)`, rows, `ON CONFLICT DO NOTHING`); err != nil {
		return 0, err
	}
	_, err = tx.ExecContext(ctx, `UPDATE incidents SET group_id = $2 WHERE id = $1`, x.ID, group)
	return group, err
}

// findGroup returns the group of x's twins, or else that of the latest unresolved
// incident that has one of the ties and opened since then, or else x's own id.
// Blindness is no sign of a leak, so it groups only with blindness.
func findGroup(ctx context.Context, q querier, x Subject, ties []string, since time.Time) (int64, error) {
	twins, err := twinsOf(ctx, q, x.Incident)
	if err != nil {
		return 0, err
	} else if len(twins) > 0 {
		return twins[0].GroupID, nil
	}
	group, err := queryOne(ctx, q, scanValue[int64], `SELECT `+groupOf+` FROM incidents i
		WHERE resolved_at = 0 AND opened_at >= $1 AND (kind = 'blind') = $2
			AND EXISTS (SELECT 1 FROM incident_ties WHERE incident_id = i.id AND tie IN (`+placeholders(3, len(ties))+`))
		ORDER BY id DESC LIMIT 1`, append([]any{micros(since), x.Kind == canary.Blindness}, anys(ties)...)...)
	if errors.Is(err, ErrNotFound) {
		return x.ID, nil
	}
	return group, err
}
