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

// Reasons why probes are not admitted.
var (
	ErrPaused = errors.New("the target is paused")
	ErrBudget = errors.New("the day's budget does not cover it")
	// ErrBusy means that the pool's permits are taken. Ask again: the round keeps
	// its place in the line.
	ErrBusy = errors.New("the concurrency cap is reached")
)

// Admission asks to send a group of probes.
type Admission struct {
	RoundID int64
	Target  canary.Target
	Intents []canary.Intent
	// Most is how many the round would have in flight at once, and Least how many
	// it will make do with.
	Least, Most int
	Account     canary.Account
	// Available says how much may be spent, given what the day's accounts have.
	Available func(spent map[canary.Account]canary.Spend) int64
}

// Admitted is leave to send.
type Admitted struct {
	// Permits is how many may be in flight, until Record releases them.
	Permits int
	// RetryAt is set while the endpoint is asking us to stay away; see Approach.
	RetryAt time.Time
}

// Admit takes permits, reserves budget and makes the intents durable, all or
// nothing. It fills in each intent's id. No request may leave without it.
func (s *Store) Admit(ctx context.Context, a Admission, now time.Time) (Admitted, error) {
	var admitted Admitted
	var refusal error
	err := s.inTx(ctx, func(tx *sql.Tx) (err error) {
		// A refusal commits, so that a round's place in the line is kept or given up.
		if admitted, err = s.admit(ctx, tx, a, now); errors.Is(err, ErrBusy) || errors.Is(err, ErrBudget) {
			refusal, err = err, nil
		}
		return err
	})
	if err != nil {
		return Admitted{}, fmt.Errorf("admit probes: %w", err)
	}
	return admitted, refusal
}

// poolOf names the row that holds a target's caps.
func poolOf(t canary.Target) string {
	if t.Caps.Pool != "" {
		return "pool/" + t.Caps.Pool
	}
	return "target/" + t.Name
}

func (s *Store) admit(ctx context.Context, tx *sql.Tx, a Admission, now time.Time) (Admitted, error) {
	pool := poolOf(a.Target)
	if _, err := lockPool(ctx, tx, pool); err != nil {
		return Admitted{}, err
	}
	var admitted Admitted
	var paused bool
	var taken, ahead int
	err := tx.QueryRowContext(ctx, `
		SELECT t.paused, t.retry_at,
			(SELECT CAST(coalesce(sum(permits), 0) AS BIGINT) FROM leases WHERE pool = $2 AND round_id <> $1),
			(SELECT count(*) FROM leases o WHERE pool = $2 AND round_id <> $1 AND until > $3 AND waiting_since > 0
				AND (l.waiting_since = 0 OR o.waiting_since < l.waiting_since))
		FROM leases l JOIN targets t ON t.name = l.target WHERE l.round_id = $1`,
		a.RoundID, pool, micros(now)).Scan(&paused, timeColumn{&admitted.RetryAt}, &taken, &ahead)
	switch {
	case errors.Is(err, sql.ErrNoRows):
		return admitted, ErrRoundOver
	case err != nil:
		return admitted, err
	case paused:
		return admitted, ErrPaused
	}

	// Each round that has waited longer is left a permit.
	admitted.Permits = min(a.Most, a.Target.Caps.Concurrency-taken-ahead)
	if admitted.Permits < a.Least {
		_, err := tx.ExecContext(ctx, `UPDATE leases SET pool = $2, permits = 0,
			waiting_since = CASE WHEN waiting_since = 0 THEN $3 ELSE waiting_since END WHERE round_id = $1`, a.RoundID, pool, micros(now))
		return admitted, cmp.Or(err, ErrBusy)
	}

	refusal := reserve(ctx, tx, a, now)
	if errors.Is(refusal, ErrBudget) {
		admitted.Permits = 0
	} else if refusal != nil {
		return admitted, refusal
	}
	leased, err := changed(ctx, tx, `UPDATE leases SET pool = $2, permits = $3, waiting_since = 0, saving_since = 0 WHERE round_id = $1`,
		a.RoundID, pool, admitted.Permits)
	if err == nil && !leased {
		err = ErrRoundOver // It was reaped while this transaction waited.
	}
	if err := cmp.Or(err, refusal); err != nil {
		return admitted, err
	}
	return admitted, s.insertIntents(ctx, tx, a.Intents)
}
