package store

import (
	"context"
	"database/sql"
	"time"

	"crosstalk/canary"
)

type alerting struct{}

// raise joins f, which is stored next, to the unresolved incident of its target
// and kind, opening one if need be, and returns that incident's id. The alerts of
// a critical incident are due at once, and the others' at alertAt.
func (s *Store) raise(ctx context.Context, tx *sql.Tx, f canary.Finding, alertAt, now time.Time) (int64, error) {
	severity := canary.Warning
	if f.Kind.Grave() {
		severity = canary.Critical
	}
	return queryOne(ctx, tx, scanValue[int64], `
		INSERT INTO incidents (target, kind, severity, summary, findings, opened_at, last_finding_at)
		VALUES ($1, $2, $3, $4, 1, $5, $6)
		ON CONFLICT (target, kind) WHERE resolved_at = 0
		DO UPDATE SET findings = incidents.findings + 1, last_finding_at = $6, verified = FALSE
		RETURNING id`, f.Target, f.Kind, severity, f.Summary, micros(now), micros(f.At))
}

// clearIncident resolves the incident of a kind that no longer stands, if there is one.
func (s *Store) clearIncident(ctx context.Context, tx *sql.Tx, target string, kind canary.Kind, now time.Time) error {
	_, err := tx.ExecContext(ctx, `
		UPDATE incidents SET resolved_at = $3, resolved_by = $4, resolution = $5
		WHERE target = $1 AND kind = $2 AND resolved_at = 0`, target, kind, micros(now), canary.System, canary.Cleared)
	return err
}

// conclude tells the unresolved incidents of c's kinds what a follow-up or a retest found.
func (s *Store) conclude(ctx context.Context, tx *sql.Tx, target string, c canary.Conclusion, now time.Time) error {
	for _, kind := range c.Kinds {
		_, err := tx.ExecContext(ctx, `UPDATE incidents SET conclusion = $3 WHERE target = $1 AND kind = $2 AND resolved_at = 0`,
			target, kind, c.Text)
		if err != nil {
			return err
		}
	}
	return nil
}
