package store

import (
	"context"
	"time"

	"crosstalk/canary"
)

// AcceptedRisk is the acceptance that ended an incident, as it has fared since.
type AcceptedRisk struct {
	Acceptance
	WithdrawnAt time.Time `json:"withdrawn_at,omitzero"`
	WithdrawnBy string    `json:"withdrawn_by,omitempty"`
}

// RiskOf returns the acceptance that ended an incident, or the latest that took its
// place in time. It returns ErrNotFound if the incident ended in any other way.
func (s *Store) RiskOf(ctx context.Context, i canary.Incident) (AcceptedRisk, error) {
	events, err := queryAll(ctx, s.read, scanEvent, `SELECT `+eventColumns+` FROM events e
		WHERE target = $1 AND at >= $2 AND type IN ($3, $4) ORDER BY id`, i.Target, micros(i.ResolvedAt), canary.RiskAccepted, canary.AcceptanceWithdrawn)
	var risk AcceptedRisk
	for _, e := range events {
		inForce := risk.WithdrawnAt.IsZero() && e.At.Before(risk.Until)
		switch {
		case e.Detail["kind"] != string(i.Kind):
		case e.Type == canary.AcceptanceWithdrawn && inForce:
			risk.WithdrawnAt, risk.WithdrawnBy = e.At, e.Actor
		case e.Type == canary.RiskAccepted && (inForce || e.At.Equal(i.ResolvedAt) || e.At.Equal(risk.WithdrawnAt)):
			until, _ := time.Parse(time.RFC3339, e.Detail["until"]) // detailTime wrote it.
			risk = AcceptedRisk{Acceptance: Acceptance{Target: i.Target, Kind: i.Kind, Owner: e.Detail["owner"], Reason: e.Text, Until: until}}
		}
	}
	if err == nil && risk.Owner == "" {
		err = ErrNotFound
	}
	return risk, describe(err, "read the acceptance of incident %d", i.ID)
}

// LatestRetests returns, for each unresolved incident that has one, its latest
// event that asked for a retest or gave one's result.
func (s *Store) LatestRetests(ctx context.Context) (map[int64]canary.Event, error) {
	events, err := queryAll(ctx, s.read, scanEvent, `SELECT `+eventColumns+` FROM events e WHERE id IN (
		SELECT (SELECT max(id) FROM events WHERE incident_id = i.id AND type IN ($1, $2)) FROM incidents i WHERE resolved_at = 0)`,
		canary.RetestAsked, canary.Retested)
	latest := make(map[int64]canary.Event, len(events))
	for _, e := range events {
		latest[e.IncidentID] = e
	}
	return latest, describe(err, "read the latest retests")
}

// TargetNames lists every target on record, served or not.
func (s *Store) TargetNames(ctx context.Context) ([]string, error) {
	names, err := queryAll(ctx, s.read, scanValue[string], `SELECT name FROM targets ORDER BY name`)
	return names, describe(err, "list the targets' names")
}
