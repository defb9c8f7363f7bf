package store

import (
	"cmp"
	"context"
	"crypto/rand"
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

// Message is one or more deliveries that go to a receiver as one. Only blind
// incidents share a message.
type Message struct {
	// Key is unique, and the same on every attempt.
	Key    string
	Notice Notice
	// Actor and Text are those of the event that it passes on, if any.
	Actor, Text string
	// Subjects is empty for a drill.
	Subjects []Subject

	// Opening is the Key of the message that announced the subjects, and Thread
	// is what its receiver called it. Unresolved counts that message's incidents
	// that are still unresolved.
	Opening, Thread string
	Unresolved      int

	// Attempt counts from one.
	Attempt          int
	CreatedAt, DueAt time.Time

	deliveries []Delivery
}

// inTurn selects deliveries that no earlier one about the same incident holds up.
const inTurn = ` NOT EXISTS (SELECT 1 FROM deliveries e
	WHERE e.incident_id = d.incident_id AND e.receiver = d.receiver AND e.id < d.id AND e.ended_at = 0
		AND (e.state = 'pending' OR e.notice = 'opened')) `

// openingHeld selects deliveries whose incident's first alert is muted or not yet due.
const openingHeld = ` EXISTS (SELECT 1 FROM deliveries o
	WHERE o.incident_id = d.incident_id AND o.receiver = d.receiver AND o.notice = 'opened' AND o.state IN ('waiting', 'silenced')) `

// ready selects deliveries that can be tried at $1.
const ready = ` d.ended_at = 0 AND d.state = 'pending' AND d.retry_at <= $1 AND d.leased_until <= $1 AND` + inTurn

// ClaimMessage leases a receiver's next message to the caller, who must report
// with EndAttempt. Critical incidents go first, and one incident's notices in
// order. A drillID restricts it to that drill. It returns ErrNotFound when there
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
		// A claim skips locked rows, so it cannot deadlock with a target's transaction.
		for len(m.deliveries) == 0 {
			next, err := deliveriesWhere(ctx, tx, ready+` AND receiver = $2 AND ($3 = '' OR drill_id = $3)
				ORDER BY (SELECT severity FROM incidents WHERE id = d.incident_id) = 'critical' DESC NULLS LAST, id
				LIMIT 1`+s.onPostgres(` FOR UPDATE SKIP LOCKED`), micros(now), receiver, drillID)
			if err != nil || len(next) == 0 {
				return err
			}
			if m, err = s.gather(ctx, tx, next[0], now); err != nil {
				return err
			}
		}
		return leaseMessage(ctx, tx, &m, now)
	})
	if err == nil && len(m.deliveries) == 0 {
		err = ErrNotFound
	}
	return m, describe(err, "claim a message for receiver %q", receiver)
}

// gather makes the message that first belongs to, without what a silence mutes.
func (s *Store) gather(ctx context.Context, tx *sql.Tx, first Delivery, now time.Time) (Message, error) {
	m := Message{
		Key: cmp.Or(first.message, rand.Text()), Notice: first.Notice, Actor: first.actor, Text: first.text,
		Attempt: first.Attempts + 1, CreatedAt: first.CreatedAt, DueAt: first.DueAt,
	}
	if first.Notice == NoticeDrill {
		m.Opening, m.deliveries = m.Key, []Delivery{first}
		return m, nil
	}
	opening, err := queryOne(ctx, tx, scanDelivery, `SELECT `+deliveryColumns+` FROM deliveries d
		WHERE incident_id = $1 AND receiver = $2 AND notice = 'opened'`, first.IncidentID, first.Receiver)
	if err != nil {
		return m, err
	}
	m.Opening, m.Thread = cmp.Or(opening.message, m.Key), opening.thread
	members, err := s.companions(ctx, tx, first, opening)
	if err != nil {
		return m, err
	}
	silences, err := readSilences(ctx, tx, now)
	if err != nil {
		return m, err
	}
	for _, d := range append([]Delivery{first}, members...) {
		x, err := readSubject(ctx, tx, d.IncidentID)
		switch {
		case err != nil:
		case !silences.mute(x, d.Notice, now):
			x.First, err = firstFinding(ctx, tx, x.ID)
			m.Subjects, m.deliveries = append(m.Subjects, x), append(m.deliveries, d)
		case d.State == DeliveryPending:
			// It keeps a key of its own, since an attempt that seemed to fail may have
			// arrived. A shared key goes on without it, and a receiver may ignore a repeat.
			if x.Kind == canary.Blindness {
				d.message = ""
			}
			_, err = tx.ExecContext(ctx, `UPDATE deliveries SET state = 'silenced', message = $2, retry_at = 0 WHERE id = $1`, d.ID, d.message)
		}
		if err != nil {
			return m, err
		}
	}
	return m, nil
}

// companions returns the deliveries that go with first: those of its earlier
// attempts, or else all of the same news of blindness, whether due or not.
func (s *Store) companions(ctx context.Context, tx *sql.Tx, first, opening Delivery) ([]Delivery, error) {
	return deliveriesWhere(ctx, tx, `ended_at = 0 AND receiver = $1 AND notice = $2 AND message = $3 AND id <> $4
		AND actor = $5 AND text = $6 AND`+inTurn+`
		AND EXISTS (SELECT 1 FROM incidents WHERE id = $7 AND kind = 'blind')
		AND EXISTS (SELECT 1 FROM deliveries o JOIN incidents i ON i.id = o.incident_id
			WHERE o.incident_id = d.incident_id AND o.receiver = d.receiver AND o.notice = 'opened'
				AND o.message = $8 AND i.kind = 'blind')
		ORDER BY id`+s.onPostgres(` FOR UPDATE SKIP LOCKED`),
		first.Receiver, first.Notice, first.message, first.ID, first.actor, first.text, first.IncidentID, opening.message)
}

func leaseMessage(ctx context.Context, tx *sql.Tx, m *Message, now time.Time) (err error) {
	for _, d := range m.deliveries {
		_, err := tx.ExecContext(ctx, `
			UPDATE deliveries SET state = 'pending', message = $2, attempts = $3, leased_until = $4,
				due_at = CASE WHEN state = 'pending' THEN due_at ELSE $5 END
			WHERE id = $1`, d.ID, m.Key, m.Attempt, micros(now.Add(DeliveryLease)), micros(now))
		if err != nil {
			return err
		}
	}
	m.Unresolved, err = unresolvedIn(ctx, tx, m.Opening)
	return err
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
