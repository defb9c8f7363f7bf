package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"slices"
	"time"

	"crosstalk/canary"
)

// Acceptance is a suspect kind that an owner lives with on one target, for a
// time. Its findings are still recorded, but open no incident.
type Acceptance struct {
	Target string      `json:"target"`
	Kind   canary.Kind `json:"kind"`
	Owner  string      `json:"owner"`
	Reason string      `json:"reason"`
	Until  time.Time   `json:"until"`
}

func (a Acceptance) check(now time.Time) error {
	if err := cmp.Or(CheckKind(a.Kind), checkGiven("owner", a.Owner, longestName), checkGiven("reason", a.Reason, longestText)); err != nil {
		return err
	}
	switch {
	case a.Kind.Verdict() != canary.Suspect:
		return invalidf("%s cannot be accepted, only suspect kinds can; resolve its incident or add a silence", a.Kind)
	case !a.Until.After(now):
		return invalidf("the acceptance must end in the future")
	case a.Until.Sub(now) > canary.LongestAcceptance:
		return invalidf("an acceptance lasts at most 366 days; give an earlier end")
	}
	return nil
}

// Accept records an acceptance in place of any earlier one of that target and
// kind, and resolves their incident as accepted.
func (s *Store) Accept(ctx context.Context, a Acceptance, actor string, now time.Time) error {
	if err := cmp.Or(checkActor(actor), a.check(now)); err != nil {
		return err
	}
	a.Target, a.Until = cleanText(a.Target), a.Until.Truncate(time.Microsecond)
	err := s.inTx(ctx, func(tx *sql.Tx) error {
		return s.changeState(ctx, tx, a.Target, now, func(state *canary.State) error {
			return s.accept(ctx, tx, state, a, actor, now)
		})
	})
	if errors.Is(err, ErrNotFound) {
		return unknownTarget(a.Target)
	}
	return describe(err, "accept %s on target %q", a.Kind, a.Target)
}

func (s *Store) accept(ctx context.Context, tx *sql.Tx, state *canary.State, a Acceptance, actor string, now time.Time) error {
	state.Accept(a.Kind, a.Until)
	_, err := tx.ExecContext(ctx, `
		INSERT INTO acceptances (target, kind, owner, reason, until) VALUES ($1, $2, $3, $4, $5)
		ON CONFLICT (target, kind) DO UPDATE SET owner = $3, reason = $4, until = $5`,
		a.Target, a.Kind, cleanText(a.Owner), cleanText(a.Reason), micros(a.Until))
	if err != nil {
		return err
	}
	_, err = s.insertEvent(ctx, tx, canary.Event{
		At: now, Type: canary.RiskAccepted, Target: a.Target, Actor: actor, Text: a.Reason,
		Detail: map[string]string{"kind": string(a.Kind), "owner": cleanText(a.Owner), "until": detailTime(a.Until)},
	})
	if err != nil {
		return err
	}
	return withUnresolved(ctx, tx, a.Target, a.Kind, func(x Subject) error {
		return s.resolve(ctx, tx, x, actor, canary.Accepted, a.Reason, now)
	})
}

// detailTime is how an event's detail gives a time.
func detailTime(t time.Time) string { return t.UTC().Format(time.RFC3339) }

const selectAcceptances = `SELECT target, kind, owner, reason, until FROM acceptances`

func scanAcceptance(row scanner) (a Acceptance, err error) {
	err = row.Scan(&a.Target, &a.Kind, &a.Owner, &a.Reason, timeColumn{&a.Until})
	return a, err
}

// Acceptances lists those in force, the soonest to end first.
func (s *Store) Acceptances(ctx context.Context, now time.Time) ([]Acceptance, error) {
	all, err := queryAll(ctx, s.read, scanAcceptance, selectAcceptances+` WHERE until > $1 ORDER BY until, target, kind`, micros(now))
	return all, describe(err, "list acceptances")
}

// endAcceptances removes those that have expired.
func (s *Store) endAcceptances(ctx context.Context, now time.Time) error {
	expired, err := queryAll(ctx, s.read, scanAcceptance, selectAcceptances+` WHERE until <= $1`, micros(now))
	for _, a := range expired {
		err = errors.Join(err, s.inTx(ctx, func(tx *sql.Tx) error { return s.endAcceptance(ctx, tx, a, now) }))
	}
	return err
}

func (s *Store) endAcceptance(ctx context.Context, tx *sql.Tx, a Acceptance, now time.Time) error {
	return s.changeState(ctx, tx, a.Target, now, func(state *canary.State) error {
		ours, err := changed(ctx, tx, `DELETE FROM acceptances WHERE target = $1 AND kind = $2 AND until <= $3`, a.Target, a.Kind, micros(now))
		if err != nil || !ours {
			return err
		}
		return s.afterAcceptance(ctx, tx, state, a, now)
	})
}

// afterAcceptance follows the end of a person's acceptance, which may have stood in
// the place of a longer, declared one.
func (s *Store) afterAcceptance(ctx context.Context, tx *sql.Tx, state *canary.State, a Acceptance, now time.Time) error {
	t, err := servedConfig(ctx, tx, a.Target)
	if err != nil {
		return err
	}
	if declared := declaredBy(t, a.Kind); declared.Until.After(now) {
		return s.accept(ctx, tx, state, declared, configActor, now)
	}
	return s.countAgain(ctx, tx, state, a, now)
}

// countAgain follows the end of an acceptance. What still stands gets an incident
// at once, since a held band would never give another finding.
func (s *Store) countAgain(ctx context.Context, tx *sql.Tx, state *canary.State, a Acceptance, now time.Time) error {
	state.EndAcceptance(a.Kind)
	i := slices.IndexFunc(state.Suspicions, func(x canary.Suspicion) bool { return x.Kind == a.Kind })
	if i < 0 {
		return nil
	}
	x := state.Suspicions[i]
	return s.insertFinding(ctx, tx, canary.Finding{
		Kind: a.Kind, Target: a.Target, At: now, Scenario: x.Scenario, Band: x.Band, Tokens: x.Tokens, Backend: x.Backend,
		Summary: "Its acceptance has ended, and this still stands: " + x.Summary,
	}, now, now)
}
