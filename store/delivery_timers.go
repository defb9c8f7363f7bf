package store

import (
	"context"
	"database/sql"
	"errors"
	"time"
)

// PromoteDeliveries makes pending what has fallen due or is no longer silenced,
// and queues a job for each configured receiver that has something to be tried.
// Every replica may call it, about once a second.
func (s *Store) PromoteDeliveries(ctx context.Context, now time.Time) error {
	if err := s.promoteHeld(ctx, now); err != nil {
		return describe(err, "promote deliveries")
	}
	receivers, err := queryAll(ctx, s.read, scanValue[string], `SELECT DISTINCT receiver FROM deliveries d WHERE`+ready, micros(now))
	for _, receiver := range receivers {
		if s.routing().knows(receiver) {
			err = errors.Join(err, s.inTx(ctx, func(tx *sql.Tx) error { return s.wakeReceiver(ctx, tx, receiver) }))
		}
	}
	return describe(err, "queue deliveries")
}

func (s *Store) promoteHeld(ctx context.Context, now time.Time) error {
	held, err := deliveriesWhere(ctx, s.read, `ended_at = 0 AND state <> 'pending' AND due_at <= $1 ORDER BY id`, micros(now))
	if err != nil || len(held) == 0 {
		return err
	}
	silences, err := readSilences(ctx, s.read, now)
	if err != nil {
		return err
	}
	subjects := map[int64]Subject{}
	if len(silences) > 0 {
		if subjects, err = unresolvedSubjects(ctx, s.read); err != nil {
			return err
		}
	}
	for _, d := range held {
		state := DeliveryPending
		if x, unresolved := subjects[d.IncidentID]; unresolved && silences.mute(x, d.Notice, now) {
			state = DeliverySilenced
		}
		if state == d.State {
			continue
		}
		_, err := s.db.ExecContext(ctx, `UPDATE deliveries SET state = $2, due_at = $3 WHERE id = $1 AND state = $4`, d.ID, state, micros(now), d.State)
		if err != nil {
			return err
		}
	}
	return nil
}

func unresolvedSubjects(ctx context.Context, q querier) (map[int64]Subject, error) {
	return subjectsWhere(ctx, q, `resolved_at = 0`)
}

// subjectsWhere returns, by id, the incidents, named i, that a condition selects.
func subjectsWhere(ctx context.Context, q querier, where string, args ...any) (map[int64]Subject, error) {
	all := map[int64]Subject{}
	err := eachRow(ctx, q, func(row scanner) error {
		x, err := scanSubject(row)
		all[x.ID] = x
		return err
	}, `SELECT `+subjectColumns+` FROM incidents i WHERE `+where, args...)
	return all, err
}

// ReviewIncidents queues reminders, tells receivers that are new or changed of what
// is open, ends expired acceptances and drops what has no receiver any more. Every
// replica may call it, a few times a minute.
func (s *Store) ReviewIncidents(ctx context.Context, now time.Time) error {
	return describe(errors.Join(s.endAcceptances(ctx, now), s.retryAtNewAddress(ctx, now), s.queueOwed(ctx, now), s.dropOrphans(ctx, now)), "review incidents")
}

// orphanedAfter is how long a delivery to an unknown receiver may go untried.
// During a rolling change of config, another replica may know that receiver.
const orphanedAfter = 10 * time.Minute

func (s *Store) dropOrphans(ctx context.Context, now time.Time) error {
	idle, err := deliveriesWhere(ctx, s.read, `due_at <= $1 AND`+ready, micros(now.Add(-orphanedAfter)))
	for _, d := range idle {
		if !s.routing().knows(d.Receiver) && err == nil {
			_, err = s.db.ExecContext(ctx, `
				UPDATE deliveries SET state = 'failed', ended_at = $2, retry_at = 0, last_error = 'the receiver is no longer in the config'
				WHERE id = $1 AND ended_at = 0`, d.ID, micros(now))
		}
	}
	return err
}
