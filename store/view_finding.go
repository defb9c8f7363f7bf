package store

import (
	"context"
	"fmt"

	"crosstalk/canary"
	"crosstalk/canary/marker"
)

// FindingsOfProbe returns the findings that a probe's reply is the evidence for.
func (s *Store) FindingsOfProbe(ctx context.Context, id marker.ID) ([]canary.Finding, error) {
	findings, err := queryAll(ctx, s.read, scanFinding, `SELECT `+findingColumns+` FROM findings f WHERE probe_id = $1 ORDER BY id`, id)
	if err != nil {
		return nil, fmt.Errorf("list the findings of probe %d: %w", id, err)
	}
	return findings, nil
}

// FindingsOfIncident returns an incident's findings with ids above after, oldest first.
func (s *Store) FindingsOfIncident(ctx context.Context, incidentID, after int64, limit int) ([]canary.Finding, error) {
	// The range on incident_id keeps Postgres on findings_incident; see takeIndex.
	findings, err := queryAll(ctx, s.read, scanFinding, `SELECT `+findingColumns+` FROM findings f
		WHERE incident_id <= $1 AND (incident_id, id) > ($1, $2) ORDER BY incident_id, id LIMIT $3`, incidentID, after, limit)
	if err != nil {
		return nil, fmt.Errorf("list the findings of incident %d: %w", incidentID, err)
	}
	return findings, nil
}

// FindingsOfDonor returns the latest findings in which a probe's marker came back, newest first.
func (s *Store) FindingsOfDonor(ctx context.Context, id marker.ID, limit int) ([]canary.Finding, error) {
	findings, err := queryAll(ctx, s.read, scanFinding,
		`SELECT `+findingColumns+` FROM findings f WHERE donor_id > 0 AND donor_id = $1 ORDER BY id DESC LIMIT $2`, id, limit)
	return findings, describe(err, "list the findings with the marker of probe %d", id)
}
