package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"time"

	"crosstalk/canary"
)

// WithdrawAcceptance ends a person's acceptance before its time, and what still
// stands opens an incident. If it stood in the place of one that the config declares,
// that applies again, and declared is true. The reason is optional.
func (s *Store) WithdrawAcceptance(ctx context.Context, target string, kind canary.Kind, actor, reason string, now time.Time) (declared bool, err error) {
	if err := cmp.Or(CheckKind(kind), checkAct(actor, reason)); err != nil {
		return false, err
	}
	target = cleanText(target)
	err = s.inTx(ctx, func(tx *sql.Tx) error {
		return s.changeState(ctx, tx, target, now, func(state *canary.State) error {
			a, err := queryOne(ctx, tx, scanAcceptance, selectAcceptances+` WHERE target = $1 AND kind = $2 AND until > $3`, target, kind, micros(now))
			if errors.Is(err, ErrNotFound) {
				return invalidf("%s is not accepted on %s, so there is nothing to withdraw", kind, target)
			} else if err != nil {
				return err
			}
			t, err := servedConfig(ctx, tx, target)
			if err != nil {
				return err
			}
			inConfig := declaredBy(t, kind)
			if inConfig.equal(a) {
				return invalidf("the config declares this acceptance; remove it from the acceptances of %s there", target)
			}
			if _, err := s.removeAcceptance(ctx, tx, a, actor, reason, now); err != nil {
				return err
			}
			declared = inConfig.Until.After(now)
			return s.afterAcceptance(ctx, tx, state, a, now)
		})
	})
	if errors.Is(err, ErrNotFound) {
		return false, unknownTarget(target)
	}
	return declared, describe(err, "withdraw the acceptance of %s on target %q", kind, target)
}

// removeAcceptance withdraws a, on the record, and reports whether it was the one in force.
func (s *Store) removeAcceptance(ctx context.Context, tx *sql.Tx, a Acceptance, actor, reason string, now time.Time) (bool, error) {
	ours, err := changed(ctx, tx, `DELETE FROM acceptances WHERE target = $1 AND kind = $2 AND owner = $3 AND reason = $4 AND until = $5`,
		a.Target, a.Kind, a.Owner, a.Reason, micros(a.Until))
	if err != nil || !ours {
		return false, err
	}
	_, err = s.insertEvent(ctx, tx, canary.Event{
		At: now, Type: canary.AcceptanceWithdrawn, Target: a.Target, Actor: actor, Text: reason, Detail: map[string]string{"kind": string(a.Kind)},
	})
	return true, err
}
