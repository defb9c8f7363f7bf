package store

import (
	"context"
	"fmt"
	"math"
	"time"

	"crosstalk/canary"
)

// AuditTrail returns the events with ids below before, newest first. Zero starts
// at the newest of all.
func (s *Store) AuditTrail(ctx context.Context, before int64, limit int) ([]canary.Event, error) {
	if before == 0 {
		before = math.MaxInt64
	}
	events, err := queryAll(ctx, s.read, scanEvent, `SELECT `+eventColumns+` FROM events e WHERE id < $1 ORDER BY id DESC LIMIT $2`, before, limit)
	if err != nil {
		return nil, fmt.Errorf("list events: %w", err)
	}
	return events, nil
}

// mostChanges bounds what TargetChanges returns.
const mostChanges = 200

// TargetChanges returns the latest changes to a target between two times, both
// included, newest first: to its config and its engine, deploys, pauses and thinned
// probing. Steps back of the clock, which concern every target, are among them.
func (s *Store) TargetChanges(ctx context.Context, target string, from, to time.Time) ([]canary.Event, error) {
	events, err := queryAll(ctx, s.read, scanEvent, `SELECT `+eventColumns+` FROM events e
		WHERE target IN ($1, '') AND at >= $2 AND at <= $3 AND (type = $5 OR target = $1 AND type IN ($6, $7, $8, $9, $10, $11, $12, $13))
		ORDER BY at DESC, id DESC LIMIT $4`,
		target, micros(from), micros(to), mostChanges, canary.ClockSteppedBack, canary.ProbingThinned, canary.ProbingRestored,
		canary.ConfigChanged, canary.EngineChanged, canary.Deployed, canary.Paused, canary.Resumed, canary.TargetRemoved)
	if err != nil {
		return nil, fmt.Errorf("list the changes to target %q: %w", target, err)
	}
	return events, nil
}
