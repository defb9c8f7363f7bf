package store

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"strconv"
	"strings"
	"time"

	"crosstalk/canary"
	"crosstalk/canary/marker"
)

// Hold names what a legal hold is on: one probe, or one incident. What is under
// legal hold does not expire and cannot be erased.
type Hold struct {
	ProbeID    marker.ID
	IncidentID int64
}

func (h Hold) String() string {
	if h.IncidentID != 0 {
		return fmt.Sprintf("incident %d", h.IncidentID)
	}
	return fmt.Sprintf("probe %d", h.ProbeID)
}

// checkAct checks who does something to evidence, and why. The reason is optional.
func checkAct(actor, reason string) error {
	return cmp.Or(checkActor(actor), checkLength("reason", reason, longestText))
}

// event returns the event that records an act on h, or ErrNotFound.
func (h Hold) event(ctx context.Context, q querier, act canary.EventType, actor, reason string, now time.Time) (canary.Event, error) {
	e := canary.Event{At: now, Type: act, Actor: actor, Text: strings.TrimSpace(reason), Detail: map[string]string{}}
	if (h.ProbeID == 0) == (h.IncidentID == 0) {
		return e, invalidf("name either a probe or an incident")
	}
	if err := checkAct(actor, reason); err != nil {
		return e, err
	}
	query, id := `SELECT target, id FROM incidents WHERE id = $1`, h.IncidentID
	if h.ProbeID != 0 {
		query, id = `SELECT target, coalesce((SELECT min(incident_id) FROM findings WHERE probe_id = p.id AND incident_id > 0), 0)
			FROM probes p WHERE id = $1`, int64(h.ProbeID)
		e.Detail["probe_id"] = strconv.FormatInt(id, 10)
	}
	return queryOne(ctx, q, func(row scanner) (canary.Event, error) {
		err := row.Scan(&e.Target, &e.IncidentID)
		return e, err
	}, query, id)
}

// SetHold places or lifts a legal hold. One on an incident covers its findings,
// its timeline, and the probes and replies behind them, later ones too. Asking for
// what is already so changes nothing.
func (s *Store) SetHold(ctx context.Context, h Hold, held bool, actor, reason string, now time.Time) error {
	_, err := s.SwitchHold(ctx, h, held, actor, reason, now)
	return err
}

// SwitchHold is SetHold, and reports whether that changed anything.
func (s *Store) SwitchHold(ctx context.Context, h Hold, held bool, actor, reason string, now time.Time) (switched bool, err error) {
	act, statement := canary.HoldLifted, `DELETE FROM legal_holds WHERE probe_id = $1 AND incident_id = $2`
	if held {
		act, statement = canary.HoldPlaced, `INSERT INTO legal_holds (probe_id, incident_id) VALUES ($1, $2) ON CONFLICT DO NOTHING`
	}
	err = s.inTurn(ctx, legalHoldLock, func(tx *sql.Tx) error {
		e, err := h.event(ctx, tx, act, actor, reason, now)
		if err != nil {
			return err
		}
		if switched, err = changed(ctx, tx, statement, h.ProbeID, h.IncidentID); err != nil {
			return err
		} else if switched {
			_, err = s.insertEvent(ctx, tx, e)
			return err
		}
		// The probe has no hold of its own to lift, but must not be thought free.
		covered, err := heldProbes(ctx, tx)
		if by, ok := covered[int64(h.ProbeID)]; ok && !held {
			return invalidf("it is covered by the legal hold on %s; lift that one", by)
		}
		return err
	})
	if err != nil {
		return false, fmt.Errorf("change the legal hold on %s: %w", h, err)
	}
	return switched, nil
}

// Held reports whether h is under legal hold: its own or, for a probe, an incident's.
func (s *Store) Held(ctx context.Context, h Hold) (bool, error) {
	held, err := queryOne(ctx, s.read, scanValue[bool],
		`SELECT EXISTS (SELECT 1 FROM legal_holds WHERE probe_id = $1 AND incident_id = $2)`, h.ProbeID, h.IncidentID)
	if err == nil && !held && h.ProbeID != 0 {
		var covered map[int64]Hold
		covered, err = heldProbes(ctx, s.read)
		_, held = covered[int64(h.ProbeID)]
	}
	if err != nil {
		return false, fmt.Errorf("read the legal hold on %s: %w", h, err)
	}
	return held, nil
}

// Holds lists the legal holds.
func (s *Store) Holds(ctx context.Context) ([]Hold, error) {
	holds, err := legalHolds(ctx, s.read)
	if err != nil {
		return nil, fmt.Errorf("list legal holds: %w", err)
	}
	return holds, nil
}

func legalHolds(ctx context.Context, q querier) ([]Hold, error) {
	return queryAll(ctx, q, func(row scanner) (Hold, error) {
		var h Hold
		err := row.Scan(&h.ProbeID, &h.IncidentID)
		return h, err
	}, `SELECT probe_id, incident_id FROM legal_holds ORDER BY probe_id, incident_id`)
}

// heldProbes returns, by id, every probe that a legal hold covers, and which does.
func heldProbes(ctx context.Context, q querier) (map[int64]Hold, error) {
	holds, err := legalHolds(ctx, q)
	if err != nil {
		return nil, err
	}
	held := map[int64]Hold{}
	for _, h := range holds {
		ids := []int64{int64(h.ProbeID)}
		if h.IncidentID != 0 {
			ids, err = queryAll(ctx, q, scanValue[int64],
				incidentProbes+` UNION SELECT donor_id FROM findings WHERE incident_id = $1 AND donor_id > 0`, h.IncidentID)
			if err != nil {
				return nil, err
			}
		}
		for _, id := range ids {
			held[id] = h
		}
	}
	return held, nil
}

// incidentProbes selects the probes whose replies belong to incident $1: those
// that its findings name, and the wrong answers around them, which may hold a
// stranger's text as well. These are the target's suspect probes that no finding
// names, in the rounds of its findings or in rounds due while it was unresolved.
const incidentProbes = `
	SELECT probe_id FROM findings WHERE incident_id = $1 AND probe_id > 0
	UNION SELECT p.id FROM probes p JOIN outcomes o ON o.probe_id = p.id
	WHERE o.verdict = 'suspect' AND NOT EXISTS (SELECT 1 FROM findings WHERE probe_id = p.id) AND p.round_id IN (
		SELECT round_id FROM findings WHERE incident_id = $1
		UNION SELECT r.id FROM incidents i JOIN rounds r ON r.target = i.target AND r.slot >= i.opened_at
			AND r.slot <= CASE i.resolved_at WHEN 0 THEN 9223372036854775807 ELSE i.resolved_at END
		WHERE i.id = $1)`
