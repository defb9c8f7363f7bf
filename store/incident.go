package store

import (
	"context"
	"fmt"
	"time"

	"crosstalk/canary"
)

const incidentColumns = `i.id, ` + groupOf + `, i.target, i.kind, i.severity, i.summary, i.findings, i.conclusion, i.opened_at,
	i.last_finding_at, i.notified_at, i.acknowledged_at, i.acknowledged_by, i.resolved_at, i.resolved_by, i.resolution, i.verified`

func incidentFields(i *canary.Incident) []any {
	return []any{
		&i.ID, &i.GroupID, &i.Target, &i.Kind, &i.Severity, &i.Summary, &i.Findings, &i.Conclusion, timeColumn{&i.OpenedAt},
		timeColumn{&i.LastFindingAt}, timeColumn{&i.NotifiedAt}, timeColumn{&i.AcknowledgedAt}, &i.AcknowledgedBy,
		timeColumn{&i.ResolvedAt}, &i.ResolvedBy, &i.Resolution, &i.Verified,
	}
}

func scanIncident(row scanner) (i canary.Incident, err error) {
	err = row.Scan(incidentFields(&i)...)
	return i, err
}

// Subject is an incident with what its alerts need besides.
type Subject struct {
	canary.Incident
	// Labels are the target's, as they were when the incident opened.
	Labels map[string]string
	// First is its first finding. Only ClaimMessage and Announced fill it in.
	First canary.Finding

	alertAt time.Time
}

const subjectColumns = incidentColumns + `, i.labels, i.alert_at`

func scanSubject(row scanner) (x Subject, err error) {
	err = row.Scan(append(incidentFields(&x.Incident), jsonColumn{&x.Labels}, timeColumn{&x.alertAt})...)
	return x, err
}

func readSubject(ctx context.Context, q querier, id int64) (Subject, error) {
	return queryOne(ctx, q, scanSubject, `SELECT `+subjectColumns+` FROM incidents i WHERE id = $1`, id)
}

// unresolvedSubject returns the unresolved incident of a target and kind, or ErrNotFound.
func unresolvedSubject(ctx context.Context, q querier, target string, kind canary.Kind) (Subject, error) {
	return queryOne(ctx, q, scanSubject,
		`SELECT `+subjectColumns+` FROM incidents i WHERE target = $1 AND kind = $2 AND resolved_at = 0`, target, kind)
}

// event returns an event on x's timeline.
func (x Subject) event(t canary.EventType, actor, text string, detail map[string]string, now time.Time) canary.Event {
	return canary.Event{At: now, Type: t, Target: x.Target, IncidentID: x.ID, Actor: actor, Text: text, Detail: detail}
}

// Incident returns one incident.
func (s *Store) Incident(ctx context.Context, id int64) (canary.Incident, error) {
	x, err := readSubject(ctx, s.read, id)
	if err != nil {
		return canary.Incident{}, fmt.Errorf("read incident %d: %w", id, err)
	}
	return x.Incident, nil
}

// IncidentFilter selects incidents. Its zero fields select all.
type IncidentFilter struct {
	Target     string
	Kind       canary.Kind
	GroupID    int64
	Unresolved bool
	// BeforeID continues a list from the last id that it showed.
	BeforeID int64
	Limit    int
}

// Incidents lists incidents, newest first.
func (s *Store) Incidents(ctx context.Context, f IncidentFilter) ([]canary.Incident, error) {
	query, args := `SELECT `+incidentColumns+` FROM incidents i WHERE TRUE`, []any{}
	add := func(given bool, clause string, value any) {
		if given {
			args = append(args, value)
			query += fmt.Sprintf(" %s $%d", clause, len(args))
		}
	}
	add(f.Target != "", "AND target =", cleanText(f.Target))
	add(f.Kind != "", "AND kind =", cleanText(string(f.Kind)))
	add(f.BeforeID > 0, "AND id <", f.BeforeID)
	if f.GroupID != 0 {
		args = append(args, f.GroupID)
		query += fmt.Sprintf(" AND (group_id = $%[1]d OR group_id = 0 AND id = $%[1]d)", len(args))
	}
	if f.Unresolved {
		query += " AND resolved_at = 0"
	}
	query += " ORDER BY id DESC"
	add(f.Limit > 0, "LIMIT", f.Limit)
	incidents, err := queryAll(ctx, s.read, scanIncident, query, args...)
	if err != nil {
		return nil, fmt.Errorf("list incidents: %w", err)
	}
	return incidents, nil
}

// Timeline returns an incident's events, oldest first.
func (s *Store) Timeline(ctx context.Context, incidentID int64) ([]canary.Event, error) {
	events, err := queryAll(ctx, s.read, scanEvent, `SELECT `+eventColumns+` FROM events e WHERE incident_id = $1 ORDER BY id`, incidentID)
	if err != nil {
		return nil, fmt.Errorf("read the timeline of incident %d: %w", incidentID, err)
	}
	return events, nil
}
