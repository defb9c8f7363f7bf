package store

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"time"

	"github.com/riverqueue/river"

	"crosstalk/canary"
)

// RoundJob asks a replica to claim a round. It may be delivered more than once.
type RoundJob struct {
	RoundID int64 `json:"round_id"`
}

// Kind implements river.JobArgs.
func (RoundJob) Kind() string { return "round" }

// Rounds wait in separate queues, so that long ones hold up neither short ones
// nor follow-ups.
const (
	ShortQueue    = "short"
	DeepQueue     = "deep"
	FollowUpQueue = "follow_up"
)

func (s *Store) insertJobs(ctx context.Context, tx *sql.Tx, rounds []canary.Round, now time.Time) error {
	if len(rounds) == 0 {
		return nil
	}
	jobs := make([]river.InsertManyParams, len(rounds))
	for i, r := range rounds {
		// A job that fails is not retried: the round's lease runs out, and it gets a new one.
		opts := &river.InsertOpts{Queue: DeepQueue, MaxAttempts: 1}
		switch r.Kind {
		case canary.ShortRound:
			opts.Queue = ShortQueue
		case canary.FollowUpRound, canary.RetestRound, canary.VisitRound:
			opts.Queue = FollowUpQueue
		}
		if r.Slot.After(now) {
			opts.ScheduledAt = r.Slot
		}
		jobs[i] = river.InsertManyParams{Args: RoundJob{RoundID: r.ID}, InsertOpts: opts}
	}
	_, err := s.jobs.InsertManyTx(ctx, tx, jobs)
	return err
}

// OpenRounds lists a target's queued and running rounds, the earliest due first.
func (s *Store) OpenRounds(ctx context.Context, target string) ([]canary.Round, error) {
	open, err := openRounds(ctx, s.read, target)
	if err != nil {
		return nil, fmt.Errorf("list the open rounds of target %q: %w", target, err)
	}
	return open, nil
}

func openRounds(ctx context.Context, q querier, target string) ([]canary.Round, error) {
	return queryAll(ctx, q, scanRound,
		`SELECT `+roundColumns+` FROM leases l JOIN rounds r ON r.id = l.round_id WHERE l.target = $1 ORDER BY r.slot, r.id`, target)
}

// queueRound queues a round that no schedule handed out, unless one that is open
// makes it needless. The caller holds the target's lock.
func (s *Store) queueRound(ctx context.Context, tx *sql.Tx, target string, next NextRound, now time.Time) (bool, error) {
	open, err := openRounds(ctx, tx, target)
	if err != nil || slices.ContainsFunc(open, func(r canary.Round) bool { return supersedes(r, next.Kind) }) {
		return false, err
	}
	r := &newRound{canary.Round{Target: target, Kind: next.Kind, Slot: next.At, State: canary.Queued}, next.Task}
	var served bool
	err = tx.QueryRowContext(ctx, `SELECT snapshot_id, served FROM targets WHERE name = $1`, target).Scan(&r.SnapshotID, &served)
	if err == nil && served {
		err = s.insertRounds(ctx, tx, []*newRound{r}, now)
	}
	return r.ID != 0, err
}

// supersedes reports whether an open round does the work of a new one of that kind.
func supersedes(open canary.Round, kind canary.RoundKind) bool {
	deep := open.Kind == canary.DeepRound || open.Kind == canary.RolloutRound
	switch kind {
	case canary.FollowUpRound, canary.RetestRound:
		return open.Kind == canary.FollowUpRound || open.Kind == canary.RetestRound
	case canary.CatchUpRound:
		return deep || open.Kind == canary.CatchUpRound || open.Kind == canary.ScenarioRound
	case canary.RolloutRound:
		return deep && open.State == canary.Queued // One that is running began on the old engine.
	default:
		return false
	}
}

// queueFollowUp queues the next step of the target's follow-ups, if one is due.
// They take one step at a time, so that one's conclusion can spare the next.
func (s *Store) queueFollowUp(ctx context.Context, tx *sql.Tx, target string, state *canary.State, now time.Time) error {
	f, ok := state.NextFollowUp(now)
	if !ok {
		return nil
	}
	next := NextRound{Kind: canary.FollowUpRound, At: now}
	if f.Retest != nil {
		next.Kind = canary.RetestRound
	}
	_, err := s.queueRound(ctx, tx, target, next, now)
	return err
}

// rolloutSpan is how long calls that name no rollout count as the same one.
const rolloutSpan = 10 * time.Minute

// Deployed notes a rollout and starts a deep round for it. It reports false,
// and does nothing, for a rollout already noted: every worker may call.
func (s *Store) Deployed(ctx context.Context, target, rollout, actor string, now time.Time) (started bool, err error) {
	since := now.Add(-7 * 24 * time.Hour)
	if rollout == "" {
		since = now.Add(-rolloutSpan)
	}
	e := canary.Event{
		At: now, Type: canary.Deployed, Target: target, Actor: actor,
		Text: "A deploy was announced.", Detail: map[string]string{"rollout": cleanText(rollout)},
	}
	err = s.inTx(ctx, func(tx *sql.Tx) error {
		return s.changeState(ctx, tx, target, now, func(state *canary.State) error {
			noted, err := queryOne(ctx, tx, scanValue[int], `SELECT count(*) FROM events WHERE target = $1 AND at > $2 AND at <= $5 AND type = $3 AND detail = $4`,
				target, micros(since), e.Type, jsonText(e.Detail), micros(now.Add(clockTolerance)))
			if err != nil || noted > 0 {
				return err
			}
			if _, err := s.insertEvent(ctx, tx, e); err != nil {
				return err
			}
			started, state.ProbedEngine, state.RolloutAt = true, "", now
			_, err = s.queueRound(ctx, tx, target, NextRound{Kind: canary.RolloutRound, At: now}, now)
			return err
		})
	})
	if err != nil {
		return false, fmt.Errorf("note a deploy of target %q: %w", target, err)
	}
	return started, nil
}
