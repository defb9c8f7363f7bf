package store

import (
	"context"
	"database/sql"
	"fmt"
	"time"

	"crosstalk/canary"
)

// noteFindings makes findings stand against a locked state, and stores each with
// its incident and pending alerts.
func (s *Store) noteFindings(ctx context.Context, tx *sql.Tx, state *canary.State, findings []canary.Finding, now time.Time) error {
	for _, f := range findings {
		state.Note(f)
		alertAt := now.Add(state.AlertAfter)
		if state.Accepts(f.Kind, now) {
			alertAt = time.Time{}
		}
		if err := s.insertFinding(ctx, tx, f, alertAt, now); err != nil {
			return err
		}
	}
	return nil
}

// insertFinding stores f, unless it is stored already: a write may be repeated
// after a lost connection. With a zero alertAt it joins no incident.
func (s *Store) insertFinding(ctx context.Context, tx *sql.Tx, f canary.Finding, alertAt, now time.Time) error {
	var donor canary.Donor
	if f.Donor != nil {
		donor = *f.Donor
	}
	stored, err := findingStored(ctx, tx, f)
	if err != nil || stored {
		return err
	}
	var incidentID int64
	if !alertAt.IsZero() {
		if incidentID, err = s.raise(ctx, tx, f, alertAt, now); err != nil {
			return err
		}
	}
	id, err := queryOne(ctx, tx, scanValue[int64], `
		INSERT INTO findings (incident_id, at, target, kind, round_id, scenario, band_low, band_high, summary,
			probe_id, tenant, tokens, request_id, backend, donor_id, donor_target, donor_tenant, donor_at)
		VALUES (`+placeholders(1, 18)+`) RETURNING id`,
		incidentID, micros(f.At), f.Target, f.Kind, f.RoundID, f.Scenario, f.Band.Low, f.Band.High, cleanText(f.Summary),
		f.ProbeID, f.Tenant, f.Tokens, cleanText(f.RequestID), cleanText(f.Backend),
		donor.ProbeID, donor.Target, donor.Tenant, micros(donor.At))
	if err != nil {
		return err
	}
	if err := s.enter(ctx, tx, f.Target, findingRecord, id); err != nil {
		return err
	}
	if f.Kind.Verdict() != canary.Leak || donor.Target == "" || donor.Target == f.Target {
		return nil
	}
	// Without this, evidence for the donor's target alone would show no leak.
	_, err = s.insertEvent(ctx, tx, canary.Event{
		At: f.At, Type: canary.LeakedOut, Target: donor.Target, Actor: canary.System,
		Text:   fmt.Sprintf("A marker sent by tenant %s came back in a reply from target %s.", donor.Tenant, f.Target),
		Detail: map[string]string{"finding_id": fmt.Sprint(id), "probe_id": fmt.Sprint(donor.ProbeID)},
	})
	return err
}

func findingStored(ctx context.Context, tx *sql.Tx, f canary.Finding) (bool, error) {
	var donorID int64
	if f.Donor != nil {
		donorID = int64(f.Donor.ProbeID)
	}
	n, err := queryOne(ctx, tx, scanValue[int], `
		SELECT count(*) FROM findings WHERE target = $1 AND at = $2 AND kind = $3 AND probe_id = $4 AND donor_id = $5`,
		f.Target, micros(f.At), f.Kind, f.ProbeID, donorID)
	return n > 0, err
}

const findingColumns = `f.id, f.incident_id, f.at, f.target, f.kind, f.round_id, f.scenario, f.band_low, f.band_high,
	f.summary, f.probe_id, f.tenant, f.tokens, f.request_id, f.backend, f.donor_id, f.donor_target, f.donor_tenant, f.donor_at`

func scanFinding(row scanner) (canary.Finding, error) {
	var f canary.Finding
	var d canary.Donor
	err := row.Scan(&f.ID, &f.IncidentID, timeColumn{&f.At}, &f.Target, &f.Kind, &f.RoundID, &f.Scenario, &f.Band.Low, &f.Band.High,
		&f.Summary, &f.ProbeID, &f.Tenant, &f.Tokens, &f.RequestID, &f.Backend, &d.ProbeID, &d.Target, &d.Tenant, timeColumn{&d.At})
	if d.ProbeID != 0 {
		f.Donor = &d
	}
	return f, err
}
