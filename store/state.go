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
	return queryOne(ctx, tx, scanValue[[]byte], `SELECT state FROM targets WHERE name = $1`+s.forUpdate(""), target)
}

// changeState runs fn on a target's state, under its lock, and then brings all
// that derives from the state into line: the verdict, the incident for lasting
// blindness, the incidents of kinds that no longer stand, and the next follow-up.
func (s *Store) changeState(ctx context.Context, tx *sql.Tx, target string, now time.Time, fn func(*canary.State) error) error {
	document, err := s.lockTarget(ctx, tx, target)
	if err != nil {
		return err
	}
	c, err := beginChange(target, document, now)
	if err != nil {
		return err
	}
	if err := fn(c.state); err != nil {
		return err
	}
	return s.finishChanges(ctx, tx, []*stateChange{c})
}

// stateChange is the state of a locked target, on its way back to its row.
type stateChange struct {
	target string
	state  *canary.State
	stood  []canary.Kind
	now    time.Time
}

func beginChange(target string, document []byte, now time.Time) (*stateChange, error) {
	state := &canary.State{}
	if err := state.UnmarshalJSON(document); err != nil {
		return nil, err
	}
	state.SetClock(now)
	return &stateChange{target, state, state.StandingKinds(), now}, nil
}

func (s *Store) finishChanges(ctx context.Context, tx *sql.Tx, changes []*stateChange) error {
	rows := make([][]any, len(changes))
	for i, c := range changes {
		if err := s.followState(ctx, tx, c); err != nil {
			return err
		}
		standing := c.state.Standing(c.now)
		document, err := c.state.MarshalJSON()
		if err != nil {
			return err
		}
		rows[i] = []any{
			c.target, string(document), standing.Verdict, micros(c.now), standing.Reason, micros(standing.FreshUntil),
			micros(standing.ShortAt), micros(standing.DeepAt), c.state.Paused, micros(c.state.NextReview(c.now)), standing.Cause,
		}
	}
	return s.overRows(ctx, tx, `v_name, v_state, v_verdict, v_now, v_reason, v_fresh, v_short, v_deep, v_paused, v_review, v_cause`, rows, `
		UPDATE targets SET state = v_state, since = CASE WHEN verdict = v_verdict THEN since ELSE v_now END, verdict = v_verdict,
			reason = v_reason, fresh_until = v_fresh, short_at = v_short, deep_at = v_deep, paused = v_paused, review_at = v_review, cause = v_cause
		FROM v WHERE name = v_name`, nil)
}

// followState brings the incidents and the follow-ups into line with a changed state.
func (s *Store) followState(ctx context.Context, tx *sql.Tx, c *stateChange) error {
	if err := s.review(ctx, tx, c.target, c.state, c.now); err != nil {
		return err
	}
	stands := c.state.StandingKinds()
	for _, kind := range c.stood {
		if !slices.Contains(stands, kind) {
			if err := s.endIncident(ctx, tx, c.target, kind, c.state.EndOf(kind), c.now); err != nil {
				return err
			}
		}
	}
	return s.queueFollowUp(ctx, tx, c.target, c.state, c.now)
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
