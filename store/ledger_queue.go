package store

import (
	"context"
	"database/sql"
)

// recordKind names a table whose rows enter the ledger.
type recordKind string

const (
	roundRecord   recordKind = "round"
	probeRecord   recordKind = "probe"
	findingRecord recordKind = "finding"
	eventRecord   recordKind = "event"
)

// enter queues rows that will not change again for the ledger of a target, or of
// the administration if target is empty.
func (s *Store) enter(ctx context.Context, tx *sql.Tx, target string, kind recordKind, ids ...int64) error {
	if len(ids) == 0 {
		return nil
	}
	_, err := tx.ExecContext(ctx, `INSERT INTO ledger_queue (log, kind, ids) VALUES ($1, $2, $3)`, target, kind, jsonText(ids))
	return err
}
