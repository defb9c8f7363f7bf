package store

import (
	"cmp"
	"context"
	"crypto/rand"
	"database/sql"
	"fmt"
	"slices"
	"time"

	"crosstalk/canary"
)

// Attempt is how one try at sending a message ended.
type Attempt struct {
	// Error is empty on success. It must hold no secret.
	Error string
	// RetryAt is when to try again after an error. Zero gives up.
	RetryAt time.Time
	// Thread is the receiver's name for the message, if it gave one.
	Thread string
}

// EndAttempt records how a claimed message fared. Repeating it changes nothing.
func (s *Store) EndAttempt(ctx context.Context, m Message, a Attempt, now time.Time) error {
	state, endedAt := DeliverySent, now
	if a.Error != "" && a.RetryAt.IsZero() {
		state = DeliveryFailed
	} else if a.Error != "" {
		state, endedAt = DeliveryPending, time.Time{}
	}
	var targets []string
	for _, p := range m.parts {
		if p.Notice != NoticeDrill {
			targets = append(targets, p.subject.Target)
		}
	}
	slices.Sort(targets) // One order of locks for all.
	targets = slices.Compact(targets)
	err := s.inTx(ctx, func(tx *sql.Tx) error {
		for _, target := range targets {
			if _, err := s.lockTarget(ctx, tx, target); err != nil {
				return err
			}
		}
		for _, p := range m.parts {
			d := p.Delivery
			// A success counts however late. A failure yields to a newer attempt.
			ours, err := changed(ctx, tx, `
				UPDATE deliveries SET state = $2, ended_at = $3, retry_at = $4, leased_until = 0, thread = $5,
					last_error = CASE WHEN $6 = '' THEN last_error ELSE $6 END
				WHERE id = $1 AND state = 'pending' AND ($6 = '' OR attempts = $7)`,
				d.ID, state, micros(endedAt), micros(a.RetryAt), cleanText(cmp.Or(m.Thread, a.Thread)), cleanText(a.Error), m.Attempt)
			switch {
			case err != nil || !ours:
			case d.Notice == NoticeDrill && state != DeliveryPending:
				err = s.drilled(ctx, tx, d, state, a.Error, now)
			case state == DeliverySent && (d.Notice == NoticeOpened || d.Notice == NoticeReminder):
				err = s.notified(ctx, tx, p.subject, d, now)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
	return describe(err, "record an attempt at message %s", m.Key)
}

// notified records the first time that a receiver heard of x.
func (s *Store) notified(ctx context.Context, tx *sql.Tx, x Subject, d Delivery, now time.Time) error {
	before, err := queryOne(ctx, tx, scanValue[int], `SELECT count(*) FROM deliveries
		WHERE incident_id = $1 AND receiver = $2 AND id <> $3 AND state = 'sent' AND notice IN ('opened', 'reminder')`, x.ID, d.Receiver, d.ID)
	if err != nil || before > 0 {
		return err
	}
	if _, err := tx.ExecContext(ctx, `UPDATE incidents SET notified_at = $2 WHERE id = $1 AND notified_at = 0`, x.ID, micros(now)); err != nil {
		return err
	}
	text := fmt.Sprintf("The alert reached %s.", d.Receiver)
	if d.joined != "" {
		text = fmt.Sprintf("It joined its group's alert, which has reached %s.", d.Receiver)
	}
	_, err = s.insertEvent(ctx, tx, x.event(canary.Notified, canary.System, text, map[string]string{"receiver": d.Receiver}, now))
	return err
}

// StartDrill queues a test page for each receiver, whatever is silenced, and
// returns the drill's id.
func (s *Store) StartDrill(ctx context.Context, receivers []string, actor string, now time.Time) (string, error) {
	if err := checkActor(actor); err != nil {
		return "", err
	}
	id := rand.Text()[:10]
	err := s.inTx(ctx, func(tx *sql.Tx) error {
		for _, receiver := range receivers {
			d := Delivery{Receiver: receiver, Notice: NoticeDrill, drillID: id, actor: actor}
			if err := s.queueDelivery(ctx, tx, Subject{}, d, now); err != nil {
				return err
			}
		}
		return nil
	})
	return id, describe(err, "start a drill")
}

// DrillDeliveries lists a drill's deliveries.
func (s *Store) DrillDeliveries(ctx context.Context, drillID string) ([]Delivery, error) {
	all, err := deliveriesWhere(ctx, s.read, `incident_id IS NULL AND drill_id = $1 ORDER BY id`, drillID)
	return all, describe(err, "read drill %s", drillID)
}

func (s *Store) drilled(ctx context.Context, tx *sql.Tx, d Delivery, result DeliveryState, failure string, now time.Time) error {
	text := fmt.Sprintf("A test page reached %s.", d.Receiver)
	if result != DeliverySent {
		text = fmt.Sprintf("A test page did not reach %s: %s.", d.Receiver, failure)
	}
	_, err := s.insertEvent(ctx, tx, canary.Event{
		At: now, Type: canary.Drilled, Actor: d.actor, Text: text,
		Detail: map[string]string{"drill_id": d.drillID, "receiver": d.Receiver, "result": string(result)},
	})
	return err
}
