package store

import (
	"context"
	"fmt"
	"time"

	"crosstalk/canary"
)

const incidentColumns = `i.id, ` + groupOf + `, i.target, i.kind, i.severity, i.summary, i.findings, i.conclusion, i.opened_at,
	i.last_finding_at, i.notified_at, i.acknowledged_at, i.acknowledged_by, i.resolved_at, i.resolved_by, i.resolution, i.verified`

// scanIncidentAnd reads incidentColumns into i, and any further columns into more.
func scanIncidentAnd(row scanner, i *canary.Incident, more ...any) error {
	err := row.Scan(append([]any{
		&i.ID, &i.GroupID, &i.Target, &i.Kind, &i.Severity, &i.Summary, &i.Findings, &i.Conclusion, timeColumn{&i.OpenedAt},
		timeColumn{&i.LastFindingAt}, timeColumn{&i.NotifiedAt}, timeColumn{&i.AcknowledgedAt}, &i.AcknowledgedBy,
		timeColumn{&i.ResolvedAt}, &i.ResolvedBy, &i.Resolution, &i.Verified,
	}, more...)...)
	if i.Verified || !i.ResolvedAt.IsZero() { // Either lifts its hold.
		i.Conclusion = canary.WithoutHoldNote(i.Conclusion)
	}
	return err
}

func scanIncident(row scanner) (i canary.Incident, err error) {
	err = scanIncidentAnd(row, &i)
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
	err = scanIncidentAnd(row, &x.Incident, jsonColumn{&x.Labels}, timeColumn{&x.alertAt})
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
	return s.SelectIncidents(ctx, f, Selection{})
}

// Selection narrows a list to the incidents that it names. An empty field narrows nothing.
type Selection struct {
	IDs     []int64
	Targets []string
}

// SelectIncidents is Incidents within a selection.
func (s *Store) SelectIncidents(ctx context.Context, f IncidentFilter, named Selection) ([]canary.Incident, error) {
	var where conjunction
	where.and(f.Target != "", "target =", cleanText(f.Target))
	where.and(f.Kind != "", "kind =", cleanText(string(f.Kind)))
	where.and(f.BeforeID > 0, "id <", f.BeforeID)
	where.among("id", anys(named.IDs))
	where.among("target", anys(named.Targets))
	if f.GroupID != 0 {
		where.text += fmt.Sprintf(" AND (group_id = %[1]s OR group_id = 0 AND id = %[1]s)", where.bind(f.GroupID))
	}
	if f.Unresolved {
		where.text += " AND resolved_at = 0"
	}
	query := `SELECT ` + incidentColumns + ` FROM incidents i WHERE TRUE` + where.text + ` ORDER BY id DESC`
	if f.Limit > 0 {
		query += " LIMIT " + where.bind(f.Limit)
	}
	incidents, err := queryAll(ctx, s.read, scanIncident, query, where.bindings...)
	return incidents, describe(err, "list incidents")
}

// Timeline returns an incident's events, oldest first.
func (s *Store) Timeline(ctx context.Context, incidentID int64) ([]canary.Event, error) {
	events, err := queryAll(ctx, s.read, scanEvent, `SELECT `+eventColumns+` FROM events e WHERE incident_id = $1 ORDER BY id`, incidentID)
	if err != nil {
		return nil, fmt.Errorf("read the timeline of incident %d: %w", incidentID, err)
	}
	return events, nil
}
