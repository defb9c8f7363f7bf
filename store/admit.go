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
	// RetryAt is when the endpoint last asked us to come back.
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
	leased, err := changed(ctx, tx, `UPDATE leases SET pool = $2, permits = $3, waiting_since = 0 WHERE round_id = $1`,
		a.RoundID, pool, admitted.Permits)
	if err == nil && !leased {
		err = ErrRoundOver // It was reaped while this transaction waited.
	}
	if err := cmp.Or(err, refusal); err != nil {
		return admitted, err
	}
	return admitted, s.insertIntents(ctx, tx, a.Intents)
}

// rates holds when a pool's declared rates next have room.
type rates struct{ requestsAt, tokensAt time.Time }

func lockPool(ctx context.Context, tx *sql.Tx, pool string) (rates, error) {
	var r rates
	err := tx.QueryRowContext(ctx, `INSERT INTO pools (name) VALUES ($1) ON CONFLICT (name) DO UPDATE SET requests_at = pools.requests_at
		RETURNING requests_at, tokens_at`, pool).Scan(timeColumn{&r.requestsAt}, timeColumn{&r.tokensAt})
	return r, err
}

// Pace books a probe's place within its pool's declared rates, and returns when
// it may leave. Probes are spaced evenly, and a long one waits for its own tokens
// to have accrued, so no minute holds more than the rate and one short probe.
func (s *Store) Pace(ctx context.Context, t canary.Target, tokens int, now time.Time) (time.Time, error) {
	at := now
	err := s.inTx(ctx, func(tx *sql.Tx) error {
		r, err := lockPool(ctx, tx, poolOf(t))
		if err != nil {
			return err
		}
		if perMinute := t.Caps.TokensPerMinute; perMinute > 0 {
			accrual := time.Duration(float64(tokens) / float64(perMinute) * float64(time.Minute))
			at = latest(at, r.tokensAt.Add(accrual))
		}
		if perMinute := t.Caps.RequestsPerMinute; perMinute > 0 {
			at = latest(at, r.requestsAt.Add(time.Minute/time.Duration(perMinute)))
		}
		_, err = tx.ExecContext(ctx, `UPDATE pools SET requests_at = $2, tokens_at = $2 WHERE name = $1`, poolOf(t), micros(at))
		return err
	})
	if err != nil {
		return at, fmt.Errorf("pace a probe: %w", err)
	}
	return at, nil
}

func latest(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
