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

// queueOwed looks without locks, and locks only the targets that are owed something.
func (s *Store) queueOwed(ctx context.Context, now time.Time) error {
	routing := s.routing()
	subjects, err := unresolvedSubjects(ctx, s.read)
	if err != nil || len(subjects) == 0 {
		return err
	}
	told, err := readTold(ctx, s.read, `i.resolved_at = 0`)
	if err != nil {
		return err
	}
	for id, x := range subjects {
		if len(routing.owed(x, told[id], now)) == 0 {
			continue
		}
		err = errors.Join(err, s.inTx(ctx, func(tx *sql.Tx) error { return s.queueOwedTo(ctx, tx, x, routing, now) }))
	}
	return err
}

func (s *Store) queueOwedTo(ctx context.Context, tx *sql.Tx, x Subject, routing Routing, now time.Time) error {
	if _, err := s.lockTarget(ctx, tx, x.Target); err != nil {
		return err
	}
	x, err := readSubject(ctx, tx, x.ID)
	if err != nil {
		return err
	}
	told, err := readTold(ctx, tx, `i.id = $1`, x.ID)
	if err != nil {
		return err
	}
	for _, d := range routing.owed(x, told[x.ID], now) {
		if err := s.queueDelivery(ctx, tx, x, d, now); err != nil {
			return err
		}
	}
	return nil
}

// telling sums up the alerts and reminders of one incident to one address of a receiver.
type telling struct {
	receiver      string
	address, last int64
	lastAt        time.Time
	state         DeliveryState // Of the last.
	unsent        bool
}

func readTold(ctx context.Context, q querier, where string, args ...any) (map[int64][]telling, error) {
	told := map[int64][]telling{}
	err := eachRow(ctx, q, func(row scanner) error {
		var id int64
		var t telling
		err := row.Scan(&id, &t.receiver, &t.address, &t.last, timeColumn{&t.lastAt}, &t.state, &t.unsent)
		told[id] = append(told[id], t)
		return err
	}, `SELECT l.incident_id, l.receiver, l.address, l.id, l.ended_at, l.state, t.unsent FROM deliveries l JOIN (
		SELECT max(d.id) AS last, min(d.ended_at) = 0 AS unsent FROM incidents i JOIN deliveries d ON d.incident_id = i.id
		WHERE d.notice IN ('opened', 'reminder') AND `+where+` GROUP BY i.id, d.receiver, d.address) t ON l.id = t.last`, args...)
	return told, err
}

// owed lists the alerts and reminders that x lacks. An address that has not been tried is
// owed a reminder at once. They do not pile up behind a silence or a receiver that is down.
func (r Routing) owed(x Subject, told []telling, now time.Time) []Delivery {
	if x.State() != canary.IncidentOpen {
		return nil
	}
	every := r.RemindEvery
	if x.Severity != canary.Critical {
		every = max(every, 24*time.Hour) // A warning is not worth waking anyone for twice.
	}
	var owed []Delivery
	for _, receiver := range r.receiversOf(x) {
		told, here := keep(told, func(t telling) bool { return t.receiver == receiver }), r.route(receiver).digest
		if len(told) == 0 {
			owed = append(owed, Delivery{Receiver: receiver, Notice: NoticeOpened, DueAt: x.alertAt})
			continue
		}
		triedHere := slices.ContainsFunc(told, func(t telling) bool { return t.address == here }) ||
			len(told) == 1 && told[0].address == 0 && told[0].state == DeliverySent // Release 1 recorded no address.
		// After the clock has stepped back, how long ago they were told is unknown.
		age := now.Sub(slices.MaxFunc(told, func(a, b telling) int { return cmp.Compare(a.last, b.last) }).lastAt)
		due := !triedHere || r.RemindEvery > 0 && (age >= every || -age > every)
		if due && !slices.ContainsFunc(told, func(t telling) bool { return t.unsent }) {
			owed = append(owed, Delivery{Receiver: receiver, Notice: NoticeReminder})
		}
	}
	return owed
}

// worthRepeating is how long a refused acknowledgement or resolution is kept for a mended receiver.
const worthRepeating = 24 * time.Hour

// retryAtNewAddress makes due what was put off at an address that its receiver no longer
// has. So it does with an ending that was refused there, if its page had reached the present one.
func (s *Store) retryAtNewAddress(ctx context.Context, now time.Time) error {
	const refusedEnding = ` state = 'failed' AND due_at > $1 AND notice IN ('acknowledged', 'resolved') `
	since := micros(now.Add(-worthRepeating))
	putOff, err := deliveriesWhere(ctx, s.read, `ended_at = 0 AND retry_at > $1`, micros(now))
	if err != nil {
		return err
	}
	refused, err := deliveriesWhere(ctx, s.read, refusedEnding, since)
	for _, route := range s.routing().Routes {
		elsewhere := func(d Delivery) bool {
			return d.Receiver == route.Receiver && d.address != 0 && d.address != route.digest
		}
		if err == nil && slices.ContainsFunc(putOff, elsewhere) {
			_, err = s.db.ExecContext(ctx, `UPDATE deliveries SET retry_at = 0 WHERE id IN (
				SELECT id FROM deliveries WHERE ended_at = 0 AND receiver = $1 AND retry_at > 0`+s.onPostgres(` FOR UPDATE SKIP LOCKED`)+`)`, route.Receiver)
		}
		if err == nil && slices.ContainsFunc(refused, elsewhere) {
			_, err = s.db.ExecContext(ctx, `UPDATE deliveries SET state = 'pending', ended_at = 0 WHERE`+refusedEnding+`AND receiver = $2 AND address <> $3
				AND EXISTS (SELECT 1 FROM deliveries page WHERE page.incident_id = deliveries.incident_id AND page.receiver = $2
					AND page.address = $3 AND page.state = 'sent' AND page.notice IN ('opened', 'reminder'))`, since, route.Receiver, route.digest)
		}
	}
	return err
}
