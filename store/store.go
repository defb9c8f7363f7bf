// Package store holds all of Crosstalk's SQL. One implementation serves both
// Postgres and the embedded SQLite database.
//
// A transaction that changes a target's state, incidents or alerts locks the
// target's row first, through changeState or lockTarget. The groups' lock, rollups,
// spend and leases follow in that order, and the rows of each in the order of their
// keys, so that replicas cannot deadlock.
package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"sync/atomic"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver"

	"crosstalk/canary"
	"crosstalk/canary/marker"
	"crosstalk/internal/base/keys"
)

// ErrNotFound means that there is no such row.
var ErrNotFound = errors.New("not found")

// Config says where the store is.
type Config struct {
	// Database is a Postgres URL. Empty means the embedded database in DataDir.
	Database canary.Secret
	DataDir  string
	// SecretKey wraps the stored keys. Empty means the one kept in DataDir,
	// which is generated along with a new database.
	SecretKey canary.Secret
	// Serve claims the embedded database for this process's rounds and alerts.
	// Other commands may open it meanwhile; a second server may not.
	Serve  bool
	Logger *slog.Logger
}

// Store is a migrated database and its keys. It is safe for concurrent use.
type Store struct {
	// db is for writes, and read for queries outside a transaction. On SQLite db
	// has one connection: inside a transaction, use only that transaction.
	db, read *sql.DB
	postgres bool
	// pooled is set behind a connection pooler, such as PgBouncer.
	pooled  bool
	closers []func() error

	driver riverdriver.Driver[*sql.Tx]
	jobs   *river.Client[*sql.Tx]
	log    *slog.Logger

	markerKey  *marker.Key
	sealer     *keys.Sealer
	signingKey []byte

	alerting  alerting
	markWatch markWatch
	issuer    issuer
	// handedOut is the last pass that this process made over the slots.
	handedOut atomic.Pointer[handOutPass]

	claims     batcher[*claiming]
	admissions batcher[*admitting]
	recordings batcher[*Batch]
	endings    batcher[*ending]
}

// Open connects, applies migrations and unwraps the keys. It refuses a database
// from a newer version, or one made with another secret key.
func Open(ctx context.Context, cfg Config) (*Store, error) {
	s, err := connect(ctx, cfg)
	if err != nil {
		return nil, err
	}
	if err := s.loadKeys(ctx, cfg); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// connect opens and migrates the database, and leaves its keys alone.
func connect(ctx context.Context, cfg Config) (*Store, error) {
	s := &Store{postgres: cfg.Database != "", log: cfg.Logger}
	if s.log == nil {
		s.log = slog.New(slog.DiscardHandler)
	}
	s.issuer.dataDir, s.closers = cfg.DataDir, append(s.closers, s.issuer.close)
	open := s.openSQLite
	if s.postgres {
		open = s.openPostgres
	}
	err := open(ctx, cfg)
	if err == nil {
		s.jobs, err = river.NewClient(s.driver, &river.Config{Logger: s.log})
	}
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// Close releases the database.
func (s *Store) Close() error {
	var errs []error
	for i := len(s.closers) - 1; i >= 0; i-- {
		errs = append(errs, s.closers[i]())
	}
	s.closers = nil
	return errors.Join(errs...)
}

// Ping reports whether the database answers.
func (s *Store) Ping(ctx context.Context) error {
	var n int
	if err := s.read.QueryRowContext(ctx, `SELECT count(*) FROM keys`).Scan(&n); err != nil {
		return fmt.Errorf("reach the database: %w", err)
	}
	return nil
}

// MarkerKey spells and recognises this installation's markers.
func (s *Store) MarkerKey() *marker.Key { return s.markerKey }

// Sealer seals what may hold reply text.
func (s *Store) Sealer() *keys.Sealer { return s.sealer }

// inTx runs fn in a transaction, and commits unless it fails.
func (s *Store) inTx(ctx context.Context, fn func(tx *sql.Tx) error) error {
	tx, err := s.db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	if s.pooled {
		_, err = tx.ExecContext(ctx, `SET LOCAL idle_in_transaction_session_timeout = '`+idleInTransaction+`'`)
	}
	if err == nil {
		err = fn(tx)
	}
	if err != nil {
		_ = tx.Rollback() // The cause is the error worth reporting.
		return err
	}
	return tx.Commit()
}
