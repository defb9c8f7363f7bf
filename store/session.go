package store

import (
	"context"
	"database/sql"
	"time"
)

// EndSession notes that someone has signed out of a session, for every replica to
// see. The note is kept until the session would have expired.
func (s *Store) EndSession(ctx context.Context, id string, expires, now time.Time) error {
	err := s.inTx(ctx, func(tx *sql.Tx) error {
		// A day's grace, for a replica whose clock is behind.
		if _, err := tx.ExecContext(ctx, `DELETE FROM ended_sessions WHERE expires_at < $1`, micros(now.Add(-24*time.Hour))); err != nil {
			return err
		}
		_, err := tx.ExecContext(ctx, `INSERT INTO ended_sessions (id, expires_at) VALUES ($1, $2) ON CONFLICT DO NOTHING`, id, micros(expires))
		return err
	})
	return describe(err, "end a session")
}

// SessionEnded reports whether someone has signed out of a session.
func (s *Store) SessionEnded(ctx context.Context, id string) (bool, error) {
	ended, err := queryOne(ctx, s.read, scanValue[bool], `SELECT EXISTS (SELECT 1 FROM ended_sessions WHERE id = $1)`, id)
	return ended, describe(err, "look up a session")
}
