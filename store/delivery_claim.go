package store

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"crosstalk/canary"
)

const (
	// DeliveryLease is how long a claimed message is its sender's. If the sender
	// dies, the message is sent again after that.
	DeliveryLease = 30 * time.Second
	// mostInFlight bounds the workers that one slow receiver can occupy.
	mostInFlight = 4
	// receiverLock is the class of the advisory locks that order a receiver's claims.
	receiverLock = 0x616c7274
)

// inTurn selects deliveries that no earlier one about the same incident holds up.
const inTurn = ` NOT EXISTS (SELECT 1 FROM deliveries e
	WHERE e.incident_id = d.incident_id AND e.receiver = d.receiver AND e.id < d.id AND e.ended_at = 0
		AND (e.state = 'pending' OR e.notice = 'opened' AND e.joined = '')) `

// openingHeld selects deliveries whose incident's first alert is muted or not yet due.
const openingHeld = ` EXISTS (SELECT 1 FROM deliveries o
	WHERE o.incident_id = d.incident_id AND o.receiver = d.receiver AND o.notice = 'opened' AND o.joined = '' AND o.state IN ('waiting', 'silenced')) `

// ready selects deliveries that can be tried at $1.
const ready = ` d.ended_at = 0 AND d.state = 'pending' AND d.retry_at <= $1 AND d.leased_until <= $1 AND` + inTurn

// ClaimMessage leases a receiver's next message to the caller, who must report
// with EndAttempt. Critical incidents go first, pages before updates, and one
// incident's notices in order. A drillID restricts it to that drill. It returns ErrNotFound when there
// is nothing to send now.
func (s *Store) ClaimMessage(ctx context.Context, receiver, drillID string, now time.Time) (Message, error) {
	var m Message
	err := s.inTx(ctx, func(tx *sql.Tx) error {
		if s.postgres {
			if _, err := tx.ExecContext(ctx, `SELECT pg_advisory_xact_lock($1, hashtext($2))`, receiverLock, receiver); err != nil {
				return err
			}
		}
		inFlight, err := queryOne(ctx, tx, scanValue[int],
			`SELECT count(DISTINCT message) FROM deliveries WHERE ended_at = 0 AND receiver = $1 AND leased_until > $2`, receiver, micros(now))
		if err != nil || inFlight >= mostInFlight {
			return err
		}
		c := claim{s: s, tx: tx, route: s.routing().route(receiver), now: now}
		if c.silences, err = readSilences(ctx, tx, now); err != nil {
			return err
		}
		var parts []part
		for len(parts) == 0 {
			next, err := deliveriesWhere(ctx, tx, ready+` AND receiver = $2 AND ($3 = '' OR drill_id = $3)
				ORDER BY (SELECT severity FROM incidents WHERE id = d.incident_id) = 'critical' DESC NULLS LAST,
					notice = 'opened' AND joined = '' DESC, id
				LIMIT 1`+s.onPostgres(` FOR UPDATE SKIP LOCKED`), micros(now), receiver, drillID)
			if err != nil || len(next) == 0 {
				return err
			}
			if parts, err = c.gather(ctx, next[0]); err != nil {
				return err
			}
		}
		m, err = c.lease(ctx, parts)
		return err
	})
	if err == nil && len(m.parts) == 0 {
		err = ErrNotFound
	}
	return m, describe(err, "claim a message for receiver %q", receiver)
}

// firstFinding returns the zero Finding if the incident's have all expired.
func firstFinding(ctx context.Context, q querier, incidentID int64) (canary.Finding, error) {
	f, err := queryOne(ctx, q, scanFinding, `SELECT `+findingColumns+` FROM findings f WHERE incident_id = $1 ORDER BY id LIMIT 1`, incidentID)
	if errors.Is(err, ErrNotFound) {
		return canary.Finding{}, nil
	}
	return f, err
}

// Announced lists the incidents that a receiver was sent and that are unresolved,
// or were resolved after since.
func (s *Store) Announced(ctx context.Context, receiver string, since time.Time) ([]Subject, error) {
	all, err := queryAll(ctx, s.read, scanSubject, `SELECT `+subjectColumns+` FROM incidents i
		WHERE (resolved_at = 0 OR resolved_at > $2)
			AND EXISTS (SELECT 1 FROM deliveries WHERE incident_id = i.id AND receiver = $1 AND state = 'sent')
		ORDER BY id`, receiver, micros(since))
	for i := 0; i < len(all) && err == nil; i++ {
		all[i].First, err = firstFinding(ctx, s.read, all[i].ID)
	}
	return all, describe(err, "list the incidents sent to receiver %q", receiver)
}
