package store

import (
	"context"
	"fmt"
	"time"

	"crosstalk/canary"
)

// EventSearch selects events. A zero field selects all.
type EventSearch struct {
	Target, Actor string
	Type          canary.EventType
	// Until is not included.
	From, Until time.Time
	// Before starts the search at the ids just below it.
	Before int64
	// Limit is the most events to return. It must be positive.
	Limit int
}

// SearchEvents returns a page of the audit trail, newest first.
func (s *Store) SearchEvents(ctx context.Context, q EventSearch) ([]canary.Event, error) {
	var where conjunction
	where.and(q.Target != "", "target =", cleanText(q.Target))
	where.and(q.Actor != "", "actor =", cleanText(q.Actor))
	where.and(q.Type != "", "type =", cleanText(string(q.Type)))
	where.and(!q.From.IsZero(), "at >=", micros(q.From))
	where.and(!q.Until.IsZero(), "at <", micros(q.Until))
	where.and(q.Before > 0, "id <", q.Before)
	query := `SELECT ` + eventColumns + ` FROM events e WHERE TRUE` + where.text + ` ORDER BY id DESC LIMIT ` + where.bind(q.Limit)
	events, err := queryAll(ctx, s.read, scanEvent, query, where.bindings...)
	return events, describe(err, "list events")
}

// AuditTrail is SearchEvents without a filter.
func (s *Store) AuditTrail(ctx context.Context, before int64, limit int) ([]canary.Event, error) {
	return s.SearchEvents(ctx, EventSearch{Before: before, Limit: limit})
}

// mostChanges bounds what TargetChanges returns.
const mostChanges = 200

// TargetChanges returns the latest changes to a target between two times, both
// included, newest first: to its config, engine and edge, deploys, pauses and thinned
// probing. Steps back of the clock, which concern every target, are among them.
func (s *Store) TargetChanges(ctx context.Context, target string, from, to time.Time) ([]canary.Event, error) {
	events, err := queryAll(ctx, s.read, scanEvent, `SELECT `+eventColumns+` FROM events e
		WHERE target IN ($1, '') AND at >= $2 AND at <= $3 AND (type = $5 OR target = $1 AND type IN ($6, $7, $8, $9, $10, $11, $12, $13, $14))
		ORDER BY at DESC, id DESC LIMIT $4`,
		target, micros(from), micros(to), mostChanges, canary.ClockSteppedBack, canary.ProbingThinned, canary.ProbingRestored,
		canary.ConfigChanged, canary.EngineChanged, canary.EdgeMoved, canary.Deployed, canary.Paused, canary.Resumed, canary.TargetRemoved)
	if err != nil {
		return nil, fmt.Errorf("list the changes to target %q: %w", target, err)
	}
	return events, nil
}
