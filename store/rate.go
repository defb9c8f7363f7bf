package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math"
	"time"

	"crosstalk/canary"
)

// rates holds how far a pool's declared rates are booked, and when that was done.
type rates struct{ requestsAt, tokensAt, bookedAt time.Time }

func lockPool(ctx context.Context, tx *sql.Tx, pool string) (rates, error) {
	var r rates
	err := tx.QueryRowContext(ctx, `INSERT INTO pools (name) VALUES ($1) ON CONFLICT (name) DO UPDATE SET requests_at = pools.requests_at
		RETURNING requests_at, tokens_at, booked_at`, pool).Scan(timeColumn{&r.requestsAt}, timeColumn{&r.tokensAt}, timeColumn{&r.bookedAt})
	return r, err
}

// book lets fn move a pool's rates on, under the pool's lock.
func (s *Store) book(ctx context.Context, t canary.Target, now time.Time, fn func(*sql.Tx, *rates) error) error {
	return s.inTx(ctx, func(tx *sql.Tx) error {
		r, err := lockPool(ctx, tx, poolOf(t))
		if err != nil {
			return err
		}
		// This cannot wait for followClock: a probe that booked meanwhile would sleep
		// for the whole step.
		if back := r.bookedAt.Sub(now); back > clockTolerance {
			r.requestsAt, r.tokensAt = movedBack(r.requestsAt, back), movedBack(r.tokensAt, back)
		}
		if err := fn(tx, &r); err != nil {
			return err
		}
		_, err = tx.ExecContext(ctx, `UPDATE pools SET requests_at = $2, tokens_at = $3, booked_at = $4 WHERE name = $1`,
			poolOf(t), micros(r.requestsAt), micros(r.tokensAt), micros(now))
		return err
	})
}

func movedBack(t time.Time, by time.Duration) time.Time {
	if t.IsZero() {
		return t
	}
	return t.Add(-by)
}

// Pace books a probe's place within its pool's declared rates, and returns when
// it may leave. Whatever books later waits behind it, so the tokens of all but
// short rounds go through Save, and are not counted again here.
func (s *Store) Pace(ctx context.Context, t canary.Target, tokens int, now time.Time) (time.Time, error) {
	at := now
	err := s.book(ctx, t, now, func(_ *sql.Tx, r *rates) error {
		if perMinute := t.Caps.RequestsPerMinute; perMinute > 0 {
			at = latest(at, r.requestsAt.Add(time.Minute/time.Duration(perMinute)))
		}
		if t.Caps.TokensPerMinute > 0 && tokens > 0 {
			at = latest(at, r.tokensAt.Add(accrual(t, tokens)))
			r.tokensAt = at
		}
		r.requestsAt = at
		return nil
	})
	if err != nil {
		return at, fmt.Errorf("pace a probe: %w", err)
	}
	return at, nil
}

// accrual is how long t's token rate takes to allow that many.
func accrual(t canary.Target, tokens int) time.Duration {
	return time.Duration(float64(tokens) / float64(t.Caps.TokensPerMinute) * float64(time.Minute))
}

// leastInstalment is how much of the token rate Save books ahead of a short probe
// that finds no other waiting.
const leastInstalment = 100 * time.Millisecond

// lineEvery is how often a round looks whether it is its turn to save.
const lineEvery = 250 * time.Millisecond

// Save books one instalment of the tokens that a round is saving up, under t's
// token rate. It returns how many are still owed, and when to call again or, if
// none are, to send. Short probes book between instalments, and take at most three
// quarters of the rate. A pool's rounds save one at a time, each until it is
// admitted, so that their savings are never spent together.
func (s *Store) Save(ctx context.Context, roundID int64, t canary.Target, tokens int, now time.Time) (owed int, at time.Time, err error) {
	owed, at = tokens, now.Add(lineEvery)
	err = s.book(ctx, t, now, func(tx *sql.Tx, r *rates) error {
		since, err := queryOne(ctx, tx, scanValue[int64], `UPDATE leases SET pool = $2,
			saving_since = CASE WHEN saving_since = 0 THEN $3 ELSE saving_since END WHERE round_id = $1 RETURNING saving_since`,
			roundID, poolOf(t), micros(now))
		if err != nil {
			return err
		}
		ahead, err := queryOne(ctx, tx, scanValue[int], `SELECT count(*) FROM leases WHERE pool = $2 AND until > $3 AND saving_since > 0
			AND (saving_since < $4 OR saving_since = $4 AND round_id < $1)`, roundID, poolOf(t), micros(now), since)
		if err != nil || ahead > 0 {
			return err
		}
		// What nobody has used since the last booking counts too.
		all := r.tokensAt.Add(accrual(t, tokens))
		at = latest(now, r.tokensAt).Add(max(leastInstalment, r.tokensAt.Sub(now)/3))
		if all.After(at) {
			owed = int(math.Ceil(all.Sub(at).Minutes() * float64(t.Caps.TokensPerMinute)))
			owed = min(owed, tokens-1) // The slowest rates allow less than a token in an instalment.
			at = latest(at, r.tokensAt.Add(accrual(t, tokens-owed)))
		} else {
			owed, at = 0, latest(now, all)
		}
		r.tokensAt = at
		return nil
	})
	if errors.Is(err, ErrNotFound) {
		err = ErrRoundOver
	}
	if err != nil {
		return tokens, now, fmt.Errorf("save up tokens: %w", err)
	}
	return owed, at, nil
}

func latest(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
