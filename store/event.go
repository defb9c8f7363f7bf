package store

import (
	"context"
	"database/sql"
	"fmt"

	"crosstalk/canary"
)

// RecordEvent stores an event that goes with no other change.
func (s *Store) RecordEvent(ctx context.Context, e canary.Event) error {
	err := s.inTx(ctx, func(tx *sql.Tx) error {
		_, err := s.insertEvent(ctx, tx, e)
		return err
	})
	if err != nil {
		return fmt.Errorf("record %s: %w", e.Type, err)
	}
	return nil
}

// insertEvent stores e, enters it in the ledger and returns its id.
func (s *Store) insertEvent(ctx context.Context, tx *sql.Tx, e canary.Event) (int64, error) {
	id, err := queryOne(ctx, tx, scanValue[int64], `
		INSERT INTO events (at, type, target, incident_id, actor, text, detail)
		VALUES ($1, $2, $3, $4, $5, $6, $7) RETURNING id`,
		micros(e.At), e.Type, e.Target, e.IncidentID, cleanText(e.Actor), cleanText(e.Text), jsonText(e.Detail))
	if err != nil {
		return 0, err
	}
	return id, s.enter(ctx, tx, e.Target, eventRecord, id)
}

const eventColumns = `e.id, e.at, e.type, e.target, e.incident_id, e.actor, e.text, e.detail`

func scanEvent(row scanner) (canary.Event, error) {
	var e canary.Event
	err := row.Scan(&e.ID, timeColumn{&e.At}, &e.Type, &e.Target, &e.IncidentID, &e.Actor, &e.Text, jsonColumn{&e.Detail})
	return e, err
}

// EverServed reports whether a server has ever run on this database.
func (s *Store) EverServed(ctx context.Context) (bool, error) {
	served, err := queryOne(ctx, s.read, scanValue[bool], `SELECT EXISTS (SELECT 1 FROM snapshots WHERE target = '')`)
	if err != nil {
		return false, fmt.Errorf("look for a server's settings: %w", err)
	}
	return served, nil
}
