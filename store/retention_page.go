package store

import (
	"context"
	"database/sql"
	"errors"
	"slices"

	"crosstalk/canary"
	"crosstalk/evidence/ledger"
)

// expireRecords deletes the rows on pages that are wholly past their cutoff.
func (s *Store) expireRecords(ctx context.Context, c Cutoffs, n *Expired) error {
	logs, err := queryAll(ctx, s.read, scanValue[string], `
		SELECT log FROM ledger_pages WHERE probes_left > 0 AND latest < $1 OR incidents_left > 0 AND latest < $2
		UNION SELECT log FROM ledger_heads WHERE open_at > 0 AND (open_at < $1 OR open_at < $2)`, micros(c.Probes), micros(c.Incidents))
	if err != nil {
		return err
	}
	var errs []error
	for _, log := range logs {
		if err := s.expireLog(ctx, log, c, n); errors.Is(err, ErrAltered) {
			errs = append(errs, err)
		} else if err != nil {
			return err
		}
	}
	return errors.Join(errs...)
}

func (s *Store) expireLog(ctx context.Context, log string, c Cutoffs, n *Expired) error {
	head, err := s.CloseLog(ctx, log)
	if err != nil {
		return err
	}
	pages, err := s.LedgerPages(ctx, head)
	if err != nil {
		return err
	}
	due := ledger.Expiry{Probes: endBefore(pages, ledger.TimeOf(c.Probes)), Incidents: endBefore(pages, ledger.TimeOf(c.Incidents))}
	if err := s.declareExpiry(ctx, log, due); err != nil {
		return err
	}
	// Findings go first, since they keep their probes.
	for _, class := range []struct {
		column string
		end    int64
		kinds  []ledger.Kind
	}{
		{"incidents_left", due.Incidents, []ledger.Kind{findingRecord, eventRecord}},
		{"probes_left", due.Probes, []ledger.Kind{probeRecord, roundRecord}},
	} {
		firsts, err := queryAll(ctx, s.read, scanValue[int64],
			`SELECT first FROM ledger_pages WHERE log = $1 AND first < $2 AND `+class.column+` > 0`, log, class.end)
		if err != nil {
			return err
		}
		for _, page := range pages {
			if slices.Contains(firsts, page.First) {
				if err := s.expirePage(ctx, log, page, class.kinds, class.column, c, n); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// endBefore returns the end of the last of the leading pages that lie before cutoff.
func endBefore(pages []LedgerPage, cutoff ledger.Time) int64 {
	var end int64
	for _, page := range pages {
		if page.Latest >= cutoff {
			break
		}
		if page.Records > 0 {
			end = page.Position()
		}
	}
	return end
}

// declareExpiry has a page say how far rows may be missing, before any is deleted.
func (s *Store) declareExpiry(ctx context.Context, log string, due ledger.Expiry) error {
	return s.inLedger(ctx, func(tx *sql.Tx) error {
		w, err := s.openLog(ctx, tx, log)
		if err != nil {
			return err
		}
		declared := &w.head.Page.Expiry
		if due.Probes <= declared.Probes && due.Incidents <= declared.Incidents {
			return nil
		}
		declared.Probes, declared.Incidents = max(declared.Probes, due.Probes), max(declared.Incidents, due.Incidents)
		if err := w.closePage(ctx); err != nil {
			return err
		}
		return w.save(ctx)
	})
}

// expirable holds each kind's table, and what a row of it must meet to be deleted.
var expirable = map[ledger.Kind]struct{ table, condition string }{
	// The newest probe stays, because Donor tells markers that were never sent by its id.
	probeRecord: {"probes", `id < (SELECT max(id) FROM probes)
		AND NOT EXISTS (SELECT 1 FROM replies WHERE probe_id = probes.id)
		AND NOT EXISTS (SELECT 1 FROM findings WHERE probe_id = probes.id)
		AND NOT EXISTS (SELECT 1 FROM findings WHERE donor_id = probes.id)`},
	roundRecord: {"rounds", `NOT EXISTS (SELECT 1 FROM probes WHERE round_id = rounds.id)`},
	findingRecord: {"findings", `incident_id NOT IN (SELECT id FROM incidents)
		AND probe_id NOT IN (SELECT probe_id FROM legal_holds WHERE probe_id > 0)`},
	eventRecord: {"events", `incident_id NOT IN (SELECT id FROM incidents)
		AND (type <> 'paused' OR EXISTS (SELECT 1 FROM events e WHERE e.target = events.target AND e.at >= events.at AND e.type = 'resumed'))`},
}

// expirePage deletes a page's rows of those kinds, and notes in column how many stay.
func (s *Store) expirePage(ctx context.Context, log string, page LedgerPage, kinds []ledger.Kind, column string, c Cutoffs, n *Expired) error {
	entries, err := s.pageEntries(ctx, log, page)
	if err != nil {
		return err
	}
	deleted := map[ledger.Kind]int{}
	err = s.inTurn(ctx, legalHoldLock, func(tx *sql.Tx) error {
		left := 0
		for _, kind := range kinds {
			var refs []ledger.Ref
			var all []int64
			for _, e := range entries {
				if e.Kind == kind {
					refs, all = append(refs, e.Ref), append(all, e.ID)
				}
			}
			if deleted[kind], err = s.deleteRecords(ctx, tx, kind, refs, c); err != nil {
				return err
			}
			among, ids := s.amongIDs(all)
			stay, err := queryOne(ctx, tx, scanValue[int], `SELECT count(*) FROM `+expirable[kind].table+` WHERE id `+among, ids)
			if err != nil {
				return err
			}
			left += stay
		}
		_, err := tx.ExecContext(ctx, `UPDATE ledger_pages SET `+column+` = $3 WHERE log = $1 AND first = $2`, log, page.First, left)
		if err == nil {
			_, err = tx.ExecContext(ctx, `UPDATE ledger_pages SET entries = NULL
				WHERE log = $1 AND first = $2 AND probes_left = 0 AND incidents_left = 0`, log, page.First)
		}
		return err
	})
	if err == nil {
		n.Rounds, n.Probes = n.Rounds+deleted[roundRecord], n.Probes+deleted[probeRecord]
		n.Findings, n.Events = n.Findings+deleted[findingRecord], n.Events+deleted[eventRecord]
	}
	return err
}

// deleteRecords deletes those of the rows that nothing keeps, and counts them.
func (s *Store) deleteRecords(ctx context.Context, tx *sql.Tx, kind ledger.Kind, refs []ledger.Ref, c Cutoffs) (int, error) {
	held, err := heldProbes(ctx, tx)
	if err != nil {
		return 0, err
	}
	var events map[ledger.Ref]ledger.Record
	if kind == eventRecord {
		if events, err = s.newRecordReader(tx).read(ctx, refs); err != nil {
			return 0, err
		}
	}
	var candidates []int64
	for _, ref := range refs {
		_, isHeld := held[ref.ID]
		e, _ := events[ref].(*ledger.Event)
		if (kind != probeRecord || !isHeld) && (e == nil || !outlasts(e, c)) {
			candidates = append(candidates, ref.ID)
		}
	}
	among, ids := s.amongIDs(candidates)
	gone, err := queryAll(ctx, tx, scanValue[int64],
		`DELETE FROM `+expirable[kind].table+` WHERE id `+among+` AND `+expirable[kind].condition+` RETURNING id`, ids)
	if err == nil && kind == probeRecord {
		among, ids = s.amongIDs(gone)
		_, err = tx.ExecContext(ctx, `DELETE FROM outcomes WHERE probe_id `+among, ids)
	}
	return len(gone), err
}

// outlasts reports whether packs for later periods still need an old event.
func outlasts(e *ledger.Event, c Cutoffs) bool {
	switch canary.EventType(e.Type) {
	case canary.ConfigChanged, canary.TargetRemoved, canary.KeyRotated, canary.KeysReset, canary.AcceptanceWithdrawn:
		return true
	default:
		return e.Until() >= ledger.TimeOf(c.Incidents)
	}
}
