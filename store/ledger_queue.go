package store

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"golang.org/x/mod/sumdb/tlog"

	"crosstalk/evidence/ledger"
)

// The kinds of row that enter the ledger.
const (
	roundRecord   = ledger.RoundKind
	probeRecord   = ledger.ProbeKind
	findingRecord = ledger.FindingKind
	eventRecord   = ledger.EventKind
)

// enter queues rows that will not change again for the ledger of a target, or of
// the administration if target is empty.
func (s *Store) enter(ctx context.Context, tx *sql.Tx, target string, kind ledger.Kind, ids ...int64) error {
	if len(ids) == 0 {
		return nil
	}
	return s.enterAll(ctx, tx, kind, map[string][]int64{target: ids})
}

// enterAll is enter for several logs at once.
func (s *Store) enterAll(ctx context.Context, tx *sql.Tx, kind ledger.Kind, byLog map[string][]int64) error {
	rows := make([][]any, 0, len(byLog))
	for log, ids := range byLog {
		slices.Sort(ids)
		rows = append(rows, []any{log, kind.String(), jsonText(ids)})
	}
	_, err := s.insertRows(ctx, tx, `INSERT INTO ledger_queue (log, kind, ids)`, rows, ``)
	return err
}

const (
	// queueRowsAtOnce is how much of the queue the sequencer reads at a time.
	queueRowsAtOnce = 32_768
	// recordsAtOnce ends one of its transactions. On SQLite, probing waits for it.
	recordsAtOnce = 1024
)

// Sequence gives everything that was queued before the call its place in a log.
// Any number of processes may call it at once. A log that was altered is left as
// it is and reported with ErrAltered; the others go on.
func (s *Store) Sequence(ctx context.Context) error {
	last, err := queryOne(ctx, s.read, scanValue[int64], `SELECT coalesce(max(id), 0) FROM ledger_queue`)
	altered := map[string]error{}
	for after := int64(0); after < last && err == nil; {
		var rows []queuedRow
		rows, err = queryAll(ctx, s.read, scanQueuedRow,
			`SELECT id, log, kind, ids FROM ledger_queue WHERE id > $1 AND id <= $2 ORDER BY id LIMIT $3`, after, last, queueRowsAtOnce)
		if err != nil || len(rows) == 0 {
			break
		}
		after = rows[len(rows)-1].id
		// Opening and signing a log costs far more than a record. Taken log by log, the
		// longer the queue is, the cheaper each record.
		slices.SortStableFunc(rows, func(a, b queuedRow) int { return cmp.Compare(a.log, b.log) })
		for len(rows) > 0 && err == nil {
			n := 0
			for records := 0; n < len(rows) && records < recordsAtOnce; n++ {
				records += len(rows[n].refs)
			}
			err = s.inLedger(ctx, func(tx *sql.Tx) error { return s.sequence(ctx, tx, rows[:n], altered) })
			rows = rows[n:]
		}
	}
	if err != nil {
		return fmt.Errorf("enter records in the ledger: %w", err)
	}
	return errors.Join(slices.Collect(maps.Values(altered))...)
}

// queuedRow is a row of the queue.
type queuedRow struct {
	id   int64
	log  string
	refs []ledger.Ref
}

func scanQueuedRow(row scanner) (queuedRow, error) {
	var q queuedRow
	var name, list string
	if err := row.Scan(&q.id, &q.log, &name, &list); err != nil {
		return q, err
	}
	var ids []int64
	kinds := ledger.Kinds()
	i := slices.IndexFunc(kinds, func(k ledger.Kind) bool { return k.String() == name })
	if i < 0 || json.Unmarshal([]byte(list), &ids) != nil {
		return q, fmt.Errorf("row %d of ledger_queue is malformed, or from a newer Crosstalk", q.id)
	}
	for _, id := range ids {
		q.refs = append(q.refs, ledger.Ref{Kind: kinds[i], ID: id})
	}
	return q, nil
}

// sequence enters those of rows that no other process has entered since they were read.
func (s *Store) sequence(ctx context.Context, tx *sql.Tx, rows []queuedRow, altered map[string]error) error {
	read := make([]int64, len(rows))
	for i, row := range rows {
		read[i] = row.id
	}
	among, ids := s.amongIDs(read)
	left, err := queryAll(ctx, tx, scanValue[int64], `SELECT id FROM ledger_queue WHERE id `+among+` ORDER BY id`, ids)
	if err != nil {
		return err
	}
	var refs []ledger.Ref
	byLog := map[string][]queuedRow{}
	for _, row := range rows {
		if _, queued := slices.BinarySearch(left, row.id); queued && altered[row.log] == nil {
			refs, byLog[row.log] = append(refs, row.refs...), append(byLog[row.log], row)
		}
	}
	records, err := s.newRecordReader(tx).read(ctx, refs)
	if err != nil {
		return err
	}

	var done []int64
	var encoder ledger.Encoder
	for log, rows := range byLog {
		w, err := s.openLog(ctx, tx, log)
		if errors.Is(err, ErrAltered) {
			altered[log] = err
			continue
		} else if err != nil {
			return err
		}
		for _, row := range rows {
			done = append(done, row.id)
			for _, ref := range row.refs {
				// A row that is gone already still takes a place, so that a pack names it.
				entry, at := ledger.Entry{Ref: ref}, w.lastTime()
				if r := records[ref]; r != nil {
					entry.Hash, at = tlog.RecordHash(encoder.Encode(r)), r.Time()
				}
				if err := w.append(ctx, entry, at); err != nil {
					return err
				}
			}
		}
		if err := w.save(ctx); err != nil {
			return err
		}
	}
	among, ids = s.amongIDs(done)
	_, err = tx.ExecContext(ctx, `DELETE FROM ledger_queue WHERE id `+among, ids)
	return err
}
