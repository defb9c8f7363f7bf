package store

import (
	"context"
	"database/sql"
	"fmt"
	"time"
)

// A Retry-After is honoured for as long as the endpoint has kept saying so, within
// these limits. So a wrong one costs little, and a true one is soon left in peace.
const (
	firstAbsence   = 2 * time.Minute
	longestAbsence = time.Hour
	// trialSpan is how long the probe that tries early has the endpoint to itself.
	trialSpan = 30 * time.Second
)

// Absence is a stretch in which a target's endpoint keeps asking us to stay away.
// The zero value is none.
type Absence struct {
	// Until is when the endpoint is next tried, and Asked when it said to come back.
	Since, Until, Asked time.Time
}

// bound is the latest Until that the absence can have earned by now.
func (a Absence) bound(now time.Time) time.Time {
	return now.Add(min(max(now.Sub(a.Since), firstAbsence), longestAbsence))
}

// outOfBounds reports whether a was stored without a bound, or before the clock
// stepped back.
func (a Absence) outOfBounds(now time.Time) bool {
	return a.Until.After(a.bound(now).Add(clockTolerance)) || a.Since.After(now.Add(clockTolerance))
}

func readAbsence(ctx context.Context, q querier, target string) (Absence, error) {
	var a Absence
	err := q.QueryRowContext(ctx, `SELECT retry_since, retry_at, retry_asked FROM targets WHERE name = $1`,
		target).Scan(timeColumn{&a.Since}, timeColumn{&a.Until}, timeColumn{&a.Asked})
	return a, err
}

// StayAway notes that a target's endpoint asked for no requests until asked.
func (s *Store) StayAway(ctx context.Context, target string, asked, now time.Time) error {
	if err := s.inTx(ctx, func(tx *sql.Tx) error { return s.stayAway(ctx, tx, target, asked, now) }); err != nil {
		return fmt.Errorf("note a Retry-After of target %q: %w", target, err)
	}
	return nil
}

func (s *Store) stayAway(ctx context.Context, tx *sql.Tx, target string, asked, now time.Time) error {
	if _, err := s.lockTarget(ctx, tx, target); err != nil {
		return err
	}
	a, err := readAbsence(ctx, tx, target)
	if err != nil {
		return err
	}
	if a.Since.IsZero() || a.outOfBounds(now) {
		a = Absence{Since: now}
	}
	until := asked
	if bound := a.bound(now); until.After(bound) {
		until = bound
	}
	// Of the replies to probes that were in flight together, the longest wait stands.
	until = latest(until, a.Until)
	if a.Until.After(now.Add(trialSpan)) {
		asked = latest(asked, a.Asked)
	}
	_, err = tx.ExecContext(ctx, `UPDATE targets SET retry_since = $2, retry_at = $3, retry_asked = $4 WHERE name = $1`,
		target, micros(a.Since), micros(until), micros(asked))
	return err
}

// Allows reports whether a probe may leave. Before the time that the endpoint asked
// for, only a short one may.
func (a Absence) Allows(short bool, now time.Time) bool {
	return !a.Until.After(now) && (short || !a.Asked.After(now))
}

// Absence returns a target's absence as it stands.
func (s *Store) Absence(ctx context.Context, target string, now time.Time) (Absence, error) {
	a, err := readAbsence(ctx, s.read, target)
	if err == nil && a.outOfBounds(now) {
		return Absence{}, s.ComeBack(ctx, target, a)
	}
	return a, describe(err, "read the Retry-After of target %q", target)
}

// Approach reports whether a probe may leave now, and the absence that it would
// leave in. Of the probes that could try the endpoint early, it lets one.
func (s *Store) Approach(ctx context.Context, target string, short bool, now time.Time) (a Absence, may bool, err error) {
	if a, err = s.Absence(ctx, target, now); err != nil || !a.Allows(short, now) {
		return a, false, err
	}
	if !a.Asked.After(now) {
		return a, true, nil
	}
	before := a.Until
	a.Until = now.Add(min(trialSpan, a.Asked.Sub(now)))
	may, err = changed(ctx, s.db, `UPDATE targets SET retry_at = $3 WHERE name = $1 AND retry_at = $2`, target, micros(before), micros(a.Until))
	return a, may, describe(err, "try target %q early", target)
}

const endAbsence = `UPDATE targets SET retry_since = 0, retry_at = 0, retry_asked = 0 WHERE name = $1`

// ComeBack ends the absence that a probe left in, unless the endpoint has asked
// again since.
func (s *Store) ComeBack(ctx context.Context, target string, a Absence) error {
	if _, err := s.db.ExecContext(ctx, endAbsence+` AND retry_asked = $2`, target, micros(a.Asked)); err != nil {
		return fmt.Errorf("end the Retry-After of target %q: %w", target, err)
	}
	return nil
}
