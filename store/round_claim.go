package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"crosstalk/canary"
)

// Claimed is a round that has just started, and what it starts from.
type Claimed struct {
	Round canary.Round
	// Task is what the round that led to this one left for it.
	Task  string
	State *canary.State
	// Spent is what the target's accounts have spent on that UTC day.
	Spent map[canary.Account]canary.Spend
}

// Claim starts a queued round and leases it to the caller, who must keep renewing. It
// succeeds once per round, and after that returns ErrRoundOver. configOf gives the
// target's config to run it under, with its SnapshotID, or nil if the caller has none.
// For that, and for a config of another endpoint, it returns ErrOtherEndpoint and the
// round as it is.
func (s *Store) Claim(ctx context.Context, id int64, configOf func(target string) (*canary.Target, string), now time.Time) (Claimed, error) {
	call := &claiming{id: id, configOf: configOf, now: now}
	if err := cmp.Or(s.claims.do(ctx, s, call, s.claimAll), call.refusal); errors.Is(err, ErrRoundOver) {
		return Claimed{}, ErrRoundOver
	} else if err != nil {
		return call.Claimed, fmt.Errorf("claim a round: %w", err)
	}
	return call.Claimed, nil
}

// ClaimRound is Claim for a round whose target's config is t. It returns the round's task.
func (s *Store) ClaimRound(ctx context.Context, r *canary.Round, t canary.Target, now time.Time) (task string, err error) {
	claimed, err := s.Claim(ctx, r.ID, func(string) (*canary.Target, string) { return &t, SnapshotID(t) }, now)
	if err == nil {
		*r = claimed.Round
	}
	return claimed.Task, err
}

type claiming struct {
	id       int64
	configOf func(target string) (*canary.Target, string)
	now      time.Time

	Claimed
	refusal error
}

// queuedRound is a round that waits, with its target's state document and snapshot.
type queuedRound struct {
	canary.Round
	task, served string
	document     []byte
}

func (s *Store) claimAll(ctx context.Context, tx *sql.Tx, calls []*claiming) error {
	queued := map[int64]*queuedRound{}
	err := s.overRows(ctx, tx, `v_id`, rowsOf(calls, func(c *claiming) []any { return []any{c.id} }), `
		SELECT `+roundColumns+`, l.task, t.snapshot_id, t.state
		FROM v JOIN leases l ON l.round_id = v_id JOIN rounds r ON r.id = v_id JOIN targets t ON t.name = l.target`, func(row scanner) error {
		q := &queuedRound{}
		err := row.Scan(append(roundFields(&q.Round), &q.task, &q.served, &q.document)...)
		queued[q.ID] = q
		return err
	})
	if err != nil {
		return err
	}
	var starting []*claiming
	var days []targetDay
	for _, c := range calls {
		if err := c.consider(ctx, tx, queued[c.id]); err != nil {
			return err
		}
		if c.refusal == nil {
			starting, days = append(starting, c), append(days, targetDay{c.Round.Target, dayOf(c.now)})
			delete(queued, c.id) // Its job may have been delivered twice.
		}
	}
	spent, err := s.readSpending(ctx, tx, days)
	if err != nil {
		return err
	}
	for i, c := range starting {
		c.Spent = spent[days[i]]
	}
	return s.startRounds(ctx, tx, starting)
}

// consider fills in what c's round would start from, or why it may not start.
func (c *claiming) consider(ctx context.Context, tx *sql.Tx, q *queuedRound) error {
	if q == nil || q.State != canary.Queued {
		c.refusal = ErrRoundOver
		return nil
	}
	c.Claimed = Claimed{Round: q.Round, Task: q.task, State: &canary.State{}}
	t, snapshot := c.configOf(q.Target)
	if t == nil {
		c.refusal = ErrOtherEndpoint
		return nil
	}
	// A round whose target's state is too new could never be ended.
	if c.refusal = c.State.UnmarshalJSON(q.document); c.refusal != nil {
		return nil //nolint:nilerr // It is this round's refusal, and must not fail the batch.
	}
	// During a rolling change of config, replicas differ on it for a while.
	if snapshot != q.served {
		if _, err := insertSnapshot(ctx, tx, t.Name, *t); err != nil {
			return err
		}
		if same, err := sameEndpoint(ctx, tx, q.Target, snapshot); err != nil || !same {
			c.refusal = ErrOtherEndpoint
			return err
		}
	}
	c.Round.State, c.Round.StartedAt, c.Round.SnapshotID = canary.Running, time.UnixMicro(micros(c.now)).UTC(), snapshot
	return nil
}

// startRounds returns ErrRoundOver if another process got to one of them first.
func (s *Store) startRounds(ctx context.Context, tx *sql.Tx, calls []*claiming) error {
	err := s.overRows(ctx, tx, `v_id, v_until, v_version`,
		rowsOf(calls, func(c *claiming) []any { return []any{c.id, micros(c.now.Add(Lease)), canary.StateVersion} }),
		`UPDATE leases SET until = v_until, state_version = v_version FROM v WHERE round_id = v_id`, nil)
	if err != nil {
		return err
	}
	started := 0
	err = s.overRows(ctx, tx, `v_id, v_now, v_snapshot`,
		rowsOf(calls, func(c *claiming) []any { return []any{c.id, micros(c.now), c.Round.SnapshotID} }),
		`UPDATE rounds SET state = 'running', started_at = v_now, snapshot_id = v_snapshot FROM v WHERE id = v_id AND state = 'queued' RETURNING id`,
		func(scanner) error { started++; return nil })
	if err == nil && started < len(calls) {
		err = ErrRoundOver
	}
	return err
}
