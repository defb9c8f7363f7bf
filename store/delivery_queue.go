package store

import (
	"context"
	"database/sql"
	"time"

	"github.com/riverqueue/river"

	"crosstalk/canary"
)

// DeliveryJob asks a replica to send what is due to a receiver. The deliveries'
// rows hold all the state, so a job may be lost or repeated: PromoteDeliveries
// queues another for as long as anything is due.
type DeliveryJob struct {
	Receiver string `json:"receiver"`
}

// Kind implements river.JobArgs.
func (DeliveryJob) Kind() string { return "delivery" }

// DeliveryQueue keeps deliveries from waiting behind rounds.
const DeliveryQueue = "delivery"

func (s *Store) wakeReceiver(ctx context.Context, tx *sql.Tx, receiver string) error {
	_, err := s.jobs.InsertTx(ctx, tx, DeliveryJob{Receiver: receiver}, &river.InsertOpts{Queue: DeliveryQueue, MaxAttempts: 1})
	return err
}

const insertDeliveries = `INSERT INTO deliveries (incident_id, drill_id, receiver, notice, actor, text, state, created_at, due_at)`

// queueDelivery stores d, about x, along with a job if it can go now.
func (s *Store) queueDelivery(ctx context.Context, tx *sql.Tx, x Subject, d Delivery, now time.Time) error {
	silences, err := readSilences(ctx, tx, now)
	switch {
	case err != nil:
		return err
	case d.DueAt.After(now):
		d.State = DeliveryWaiting
	case d.Notice != NoticeDrill && d.Notice != NoticeResolved && silences.mute(x, d.Notice, now):
		d.State = DeliverySilenced
	default:
		d.State, d.DueAt = DeliveryPending, now
	}
	fresh, err := changed(ctx, tx, insertDeliveries+` VALUES (`+placeholders(1, 9)+`) ON CONFLICT DO NOTHING`,
		sql.NullInt64{Int64: x.ID, Valid: x.ID != 0}, d.drillID, d.Receiver, d.Notice, cleanText(d.actor), cleanText(d.text),
		d.State, micros(now), micros(d.DueAt))
	if err != nil || !fresh || d.State != DeliveryPending {
		return err
	}
	return s.wakeReceiver(ctx, tx, d.Receiver)
}

// announce queues x's first alert for those of the receivers that have none.
func (s *Store) announce(ctx context.Context, tx *sql.Tx, x Subject, receivers []string, now time.Time) error {
	for _, receiver := range receivers {
		if err := s.queueDelivery(ctx, tx, x, Delivery{Receiver: receiver, Notice: NoticeOpened, DueAt: x.alertAt}, now); err != nil {
			return err
		}
	}
	return nil
}

// update records e and queues it for the receivers that may have heard of x. The
// others need nothing: a first alert is written when it is sent. It needs no
// routing, so it works in any process. The caller holds the target's lock.
func (s *Store) update(ctx context.Context, tx *sql.Tx, x Subject, notice Notice, e canary.Event) error {
	if _, err := s.insertEvent(ctx, tx, e); err != nil {
		return err
	}
	openings, err := deliveriesWhere(ctx, tx, `incident_id = $1 AND notice = 'opened' ORDER BY id`+s.onPostgres(` FOR UPDATE`), x.ID)
	if err != nil {
		return err
	}
	for _, opening := range openings {
		if opening.State != DeliveryPending && opening.Attempts == 0 && opening.joined == "" {
			continue
		}
		d := Delivery{Receiver: opening.Receiver, Notice: notice, actor: e.Actor, text: e.Text}
		if err := s.queueDelivery(ctx, tx, x, d, e.At); err != nil {
			return err
		}
	}
	return nil
}
