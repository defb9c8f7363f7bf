package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"time"

	"crosstalk/canary"
)

// State returns what is known of a target. It returns canary.ErrNewerState for a
// document that this build would misread.
func (s *Store) State(ctx context.Context, target string) (*canary.State, error) {
	return readState(ctx, s.read, target)
}

func readState(ctx context.Context, q querier, target string) (*canary.State, error) {
	state := &canary.State{}
	document, err := queryOne(ctx, q, scanValue[[]byte], `SELECT state FROM targets WHERE name = $1`, target)
	if err == nil {
		err = state.UnmarshalJSON(document)
	}
	if err != nil {
		return nil, fmt.Errorf("read the state of target %q: %w", target, err)
	}
	return state, nil
}

// lockTarget locks a target's row until the transaction ends, and returns its state
// document unread: alerts go out even for a target whose state is too new.
func (s *Store) lockTarget(ctx context.Context, tx *sql.Tx, target string) ([]byte, error) {
	query := `SELECT state FROM targets WHERE name = $1`
	if s.postgres {
		query += ` FOR NO KEY UPDATE` // SQLite's transactions hold the whole database.
	}
	return queryOne(ctx, tx, scanValue[[]byte], query, target)
}

// changeState runs fn on a target's state, under its lock, and then brings all
// that derives from the state into line: the verdict, the incident for lasting
// blindness, the incidents of kinds that no longer stand, and the next follow-up.
func (s *Store) changeState(ctx context.Context, tx *sql.Tx, target string, now time.Time, fn func(*canary.State) error) error {
	document, err := s.lockTarget(ctx, tx, target)
	if err != nil {
		return err
	}
	state := &canary.State{}
	if err := state.UnmarshalJSON(document); err != nil {
		return err
	}
	state.SetClock(now)
	stood := state.StandingKinds()
	if err := fn(state); err != nil {
		return err
	}
	if err := s.review(ctx, tx, target, state, now); err != nil {
		return err
	}
	stands := state.StandingKinds()
	for _, kind := range stood {
		if !slices.Contains(stands, kind) {
			if err := s.endIncident(ctx, tx, target, kind, state.EndOf(kind), now); err != nil {
				return err
			}
		}
	}
	if err := s.queueFollowUp(ctx, tx, target, state, now); err != nil {
		return err
	}

	standing := state.Standing(now)
	_, err = tx.ExecContext(ctx, `
		UPDATE targets SET state = $2, since = CASE WHEN verdict = $3 THEN since ELSE $4 END, verdict = $3,
			reason = $5, fresh_until = $6, short_at = $7, deep_at = $8, paused = $9, review_at = $10, cause = $11
		WHERE name = $1`,
		target, jsonText(state), standing.Verdict, micros(now), standing.Reason, micros(standing.FreshUntil),
		micros(standing.ShortAt), micros(standing.DeepAt), state.Paused, micros(state.NextReview(now)), standing.Cause)
	return err
}

// review opens the incident for lasting blindness, when that is due. A target that
// was removed is not blind: nobody expects it to be probed.
func (s *Store) review(ctx context.Context, tx *sql.Tx, target string, state *canary.State, now time.Time) error {
	f, alertAt := state.Review(target, now)
	if f == nil {
		return nil
	}
	served, err := queryOne(ctx, tx, scanValue[bool], `SELECT served FROM targets WHERE name = $1`, target)
	if err != nil || !served {
		state.Release(canary.Blindness)
		return err
	}
	return s.insertFinding(ctx, tx, *f, alertAt, now)
}

// passOverNewer logs err and returns nil if it is canary.ErrNewerState, so that one
// such target holds up no other.
func (s *Store) passOverNewer(target string, err error) error {
	if !errors.Is(err, canary.ErrNewerState) {
		return err
	}
	s.log.Error("a target is left to newer replicas", "target", target, "error", err)
	return nil
}

// ReviewTargets judges anew the targets that time alone may have changed, such
// as one whose clean probes have gone stale. One that fails holds up no other.
func (s *Store) ReviewTargets(ctx context.Context, now time.Time) error {
	due, err := queryAll(ctx, s.read, scanValue[string],
		`SELECT name FROM targets WHERE served AND review_at > 0 AND review_at <= $1`, micros(now))
	if err != nil {
		return fmt.Errorf("list targets to review: %w", err)
	}
	var failed []error
	for _, target := range due {
		err := s.inTx(ctx, func(tx *sql.Tx) error {
			return s.changeState(ctx, tx, target, now, func(*canary.State) error { return nil })
		})
		if err != nil {
			failed = append(failed, fmt.Errorf("review target %q: %w", target, err))
		}
	}
	return errors.Join(failed...)
}
