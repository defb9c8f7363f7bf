package store

import (
	"cmp"
	"context"
	"database/sql"
	"time"

	"crosstalk/canary"
)

// actOn runs fn on an incident and its target's state, under the target's lock.
func (s *Store) actOn(ctx context.Context, id int64, actor string, now time.Time, fn func(*sql.Tx, Subject, *canary.State) error) error {
	if err := checkActor(actor); err != nil {
		return err
	}
	return s.inTx(ctx, func(tx *sql.Tx) error {
		target, err := queryOne(ctx, tx, scanValue[string], `SELECT target FROM incidents WHERE id = $1`, id)
		if err != nil {
			return err
		}
		return s.changeState(ctx, tx, target, now, func(state *canary.State) error {
			x, err := readSubject(ctx, tx, id)
			if err != nil {
				return err
			}
			return fn(tx, x, state)
		})
	})
}

func (x Subject) checkUnresolved() error {
	if x.ResolvedAt.IsZero() {
		return nil
	}
	return invalidf("incident %d is already resolved (%s, by %s)", x.ID, x.Resolution, x.ResolvedBy)
}

// Acknowledge records that actor has taken an incident, which ends its reminders.
// So it does for the milder twins. Acknowledging it again changes nothing.
func (s *Store) Acknowledge(ctx context.Context, id int64, actor string, now time.Time) error {
	err := s.actOn(ctx, id, actor, now, func(tx *sql.Tx, x Subject, _ *canary.State) error {
		if err := x.checkUnresolved(); err != nil || !x.AcknowledgedAt.IsZero() {
			return err
		}
		if err := s.acknowledge(ctx, tx, x, actor, now); err != nil {
			return err
		}
		return s.acknowledgeTwins(ctx, tx, x, actor, now)
	})
	return describe(err, "acknowledge incident %d", id)
}

func (s *Store) acknowledge(ctx context.Context, tx *sql.Tx, x Subject, actor string, now time.Time) error {
	_, err := tx.ExecContext(ctx, `UPDATE incidents SET acknowledged_at = $2, acknowledged_by = $3 WHERE id = $1`,
		x.ID, micros(now), cleanText(actor))
	if err != nil {
		return err
	}
	_, err = tx.ExecContext(ctx, `
		UPDATE deliveries SET state = 'dropped', ended_at = $2 WHERE incident_id = $1 AND ended_at = 0 AND notice = 'reminder'`,
		x.ID, micros(now))
	if err != nil {
		return err
	}
	return s.update(ctx, tx, x, NoticeAcknowledged, x.event(canary.Acknowledged, actor, "", nil, now))
}

// Note adds to an incident's timeline, even after it is resolved. No receiver is told.
func (s *Store) Note(ctx context.Context, id int64, actor, text string, now time.Time) error {
	if err := checkGiven("note", text, longestText); err != nil {
		return err
	}
	err := s.actOn(ctx, id, actor, now, func(tx *sql.Tx, x Subject, _ *canary.State) error {
		_, err := s.insertEvent(ctx, tx, x.event(canary.Noted, actor, text, nil, now))
		return err
	})
	return describe(err, "add a note to incident %d", id)
}

// Resolve ends an incident for a person, and lifts its holds. If the fault is
// still there, the next finding opens a new incident. The text is optional.
func (s *Store) Resolve(ctx context.Context, id int64, actor string, r canary.Resolution, text string, now time.Time) error {
	var badResolution error
	if r != canary.Fixed && r != canary.FalseAlarm && r != canary.Accepted {
		badResolution = invalidf("%.60q is not a resolution; use fixed, false_alarm or accepted", r)
	}
	if err := cmp.Or(badResolution, checkLength("note", text, longestText)); err != nil {
		return err
	}
	err := s.actOn(ctx, id, actor, now, func(tx *sql.Tx, x Subject, state *canary.State) error {
		if err := x.checkUnresolved(); err != nil {
			return err
		}
		state.Release(x.Kind)
		return s.resolve(ctx, tx, x, actor, r, text, now)
	})
	return describe(err, "resolve incident %d", id)
}

// Retest queues a retest of an unresolved incident. Its result joins the timeline.
// It ends any wait for a Retry-After. If a twin's retest covers it, nothing more is sent.
func (s *Store) Retest(ctx context.Context, id int64, actor string, now time.Time) error {
	err := s.actOn(ctx, id, actor, now, func(tx *sql.Tx, x Subject, state *canary.State) error {
		if err := x.checkUnresolved(); err != nil {
			return err
		}
		served, err := queryOne(ctx, tx, scanValue[bool], `SELECT served FROM targets WHERE name = $1`, x.Target)
		switch {
		case err != nil:
			return err
		case !served:
			return invalidf("target %q is not being served, so nothing can retest it", x.Target)
		case state.Paused:
			return invalidf("target %q is paused; resume it, then retest", x.Target)
		case state.Retesting(x.Kind):
			return invalidf("a retest of incident %d is already under way", id)
		case state.RetestCovers(x.Kind):
			return nil
		case !state.Retest(x.Kind):
			return invalidf("incident %d has nothing left to retest; resolve it", id)
		}
		if _, err := tx.ExecContext(ctx, endAbsence, x.Target); err != nil {
			return err
		}
		if x.Kind == canary.Blindness { // It has no trials, and so no follow-up to queue a round.
			for _, kind := range []canary.RoundKind{canary.ShortRound, canary.CatchUpRound} {
				if _, err := s.queueRound(ctx, tx, x.Target, NextRound{Kind: kind, At: now}, now); err != nil {
					return err
				}
			}
		}
		if _, err := s.insertEvent(ctx, tx, x.event(canary.RetestAsked, actor, "", nil, now)); err != nil {
			return err
		}
		return s.retestTwins(ctx, tx, x, state, actor, now)
	})
	return describe(err, "retest incident %d", id)
}
