package store

import (
	"context"
	"database/sql"
	"fmt"
	"strconv"
	"time"

	"crosstalk/canary"
	"crosstalk/canary/marker"
)

// EraseReply deletes a probe's reply text, and records who asked. The probe's
// record stays. It returns ErrNotFound if no text is stored, and ErrInvalid under
// a legal hold.
func (s *Store) EraseReply(ctx context.Context, id marker.ID, actor, reason string, now time.Time) error {
	return s.erase(ctx, Hold{ProbeID: id}, actor, reason, now)
}

// EraseIncidentReplies is EraseReply for all the replies of an incident: those
// that its findings name, and the wrong answers of its target while it was
// unresolved. If any is under legal hold, none is erased.
func (s *Store) EraseIncidentReplies(ctx context.Context, incidentID int64, actor, reason string, now time.Time) error {
	return s.erase(ctx, Hold{IncidentID: incidentID}, actor, reason, now)
}

func (s *Store) erase(ctx context.Context, what Hold, actor, reason string, now time.Time) error {
	err := s.inTurn(ctx, legalHoldLock, func(tx *sql.Tx) error {
		e, err := what.event(ctx, tx, canary.Erased, actor, reason, now)
		if err != nil {
			return err
		}
		statement, id := `DELETE FROM replies WHERE probe_id = $1 RETURNING probe_id`, int64(what.ProbeID)
		if what.IncidentID != 0 {
			statement, id = `DELETE FROM replies WHERE probe_id IN (`+incidentProbes+`) RETURNING probe_id`, what.IncidentID
		}
		erased, err := queryAll(ctx, tx, scanValue[int64], statement, id)
		if err != nil {
			return err
		} else if len(erased) == 0 {
			return fmt.Errorf("%w: none is stored; it was erased, has expired or never came", ErrNotFound)
		}
		held, err := heldProbes(ctx, tx)
		if err != nil {
			return err
		}
		for _, id := range erased {
			if by, ok := held[id]; ok {
				return invalidf("there is a legal hold on %s; lift it first", by)
			}
		}
		e.Detail["replies"] = strconv.Itoa(len(erased))
		_, err = s.insertEvent(ctx, tx, e)
		return err
	})
	if err != nil {
		return fmt.Errorf("erase the reply text of %s: %w", what, err)
	}
	s.emptyWriteAheadLog(ctx)
	return nil
}

// emptyWriteAheadLog drops the copies of deleted rows that SQLite's log still
// holds. While a reader is in the way it does nothing, and later writes cover them.
func (s *Store) emptyWriteAheadLog(ctx context.Context) {
	if s.postgres {
		return
	}
	if _, err := s.db.ExecContext(ctx, `PRAGMA wal_checkpoint(TRUNCATE)`); err != nil {
		s.log.Warn("could not empty the write-ahead log", "error", err)
	}
}
