package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strconv"
	"time"

	"crosstalk/canary"
)

// Cutoffs says, for each kind of evidence, from when on it is kept.
type Cutoffs struct{ Replies, Probes, Incidents time.Time }

// Expired counts the rows that retention deleted.
type Expired struct{ Replies, Rounds, Probes, Findings, Events int }

// Expire deletes what is older than its cutoff and under no legal hold, in short
// transactions, and records how much. The ledger keeps enough for packs to verify.
func (s *Store) Expire(ctx context.Context, c Cutoffs, now time.Time) (Expired, error) {
	var n Expired
	err := errors.Join(s.expireReplies(ctx, c.Replies, &n), s.expireIncidents(ctx, c.Incidents), s.expireRecords(ctx, c, &n))
	// Today's spend is what the budget is held to, however short the retention.
	_, spendErr := s.db.ExecContext(ctx, `DELETE FROM spend WHERE day < $1`, min(dayOf(c.Probes), dayOf(now.Add(-24*time.Hour))))
	if err = errors.Join(err, spendErr); n != (Expired{}) {
		err = errors.Join(err, s.RecordEvent(ctx, canary.Event{
			At: now, Type: canary.Expired, Actor: canary.System, Text: "Retention deleted what had reached its age.",
			Detail: map[string]string{
				"replies": strconv.Itoa(n.Replies), "rounds": strconv.Itoa(n.Rounds), "probes": strconv.Itoa(n.Probes),
				"findings": strconv.Itoa(n.Findings), "events": strconv.Itoa(n.Events),
			},
		}))
		s.emptyWriteAheadLog(ctx)
	}
	if err != nil {
		return n, fmt.Errorf("apply retention: %w", err)
	}
	return n, nil
}

const repliesAtOnce = 1000

// expireReplies walks the replies in the order of their ids, which is that of
// time, until it meets a whole batch that is too young.
func (s *Store) expireReplies(ctx context.Context, cutoff time.Time, n *Expired) error {
	for after, more := int64(0), true; more; {
		var old []int64
		err := s.inTurn(ctx, legalHoldLock, func(tx *sql.Tx) error {
			held, err := heldProbes(ctx, tx)
			if err != nil {
				return err
			}
			more = false
			err = eachRow(ctx, tx, func(row scanner) error {
				var createdAt int64
				if err := row.Scan(&after, &createdAt); err != nil || createdAt >= micros(cutoff) {
					return err
				}
				more = true
				if _, ok := held[after]; !ok {
					old = append(old, after)
				}
				return nil
			}, `SELECT probe_id, coalesce((SELECT created_at FROM probes WHERE id = probe_id), 0) FROM replies
				WHERE probe_id > $1 ORDER BY probe_id LIMIT $2`, after, repliesAtOnce)
			if err != nil || len(old) == 0 {
				return err
			}
			among, ids := s.amongIDs(old)
			_, err = tx.ExecContext(ctx, `DELETE FROM replies WHERE probe_id `+among, ids)
			return err
		})
		if err != nil {
			return err
		}
		n.Replies += len(old)
	}
	return nil
}

// expireIncidents deletes the incidents that were resolved before the cutoff.
// Their findings and events follow with their pages.
func (s *Store) expireIncidents(ctx context.Context, cutoff time.Time) error {
	return s.inTurn(ctx, legalHoldLock, func(tx *sql.Tx) error {
		_, err := tx.ExecContext(ctx, `
			DELETE FROM incidents WHERE resolved_at > 0 AND resolved_at < $1
				AND id NOT IN (SELECT incident_id FROM legal_holds)
				AND id NOT IN (SELECT f.incident_id FROM legal_holds h JOIN findings f ON f.probe_id = h.probe_id WHERE h.probe_id > 0)`,
			micros(cutoff))
		return err
	})
}
