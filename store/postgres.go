package store

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/riverqueue/river/riverdriver/riverdatabasesql"
)

const (
	// migrationLock is the advisory lock held while migrating: "crosstlk".
	migrationLock = 0x63726f7373746c6b
	// postgresConnections is one replica's limit, besides River's listener.
	postgresConnections = 16
	connectTimeout      = 5 * time.Second
)

func (s *Store) openPostgres(ctx context.Context, cfg Config) error {
	pool, err := pgxpool.ParseConfig(string(cfg.Database))
	if err != nil {
		// The parser's message may quote the URL, password included.
		return errors.New("database is not a Postgres URL; write postgres://user:password@host:5432/name, with special characters percent-encoded")
	}
	if pool.ConnConfig.ConnectTimeout == 0 {
		pool.ConnConfig.ConnectTimeout = connectTimeout
	}
	// A replica that freezes or is cut off inside a transaction holds locks that the
	// others need. Postgres ends its session before their own patience runs out.
	pool.ConnConfig.RuntimeParams["idle_in_transaction_session_timeout"] = "10s"
	s.db = stdlib.OpenDB(*pool.ConnConfig)
	s.db.SetMaxOpenConns(postgresConnections)
	s.db.SetMaxIdleConns(postgresConnections)
	s.db.SetConnMaxIdleTime(5 * time.Minute)
	s.read, s.closers = s.db, append(s.closers, s.db.Close)

	pool.MaxConns = 2
	listener, err := pgxpool.NewWithConfig(context.WithoutCancel(ctx), pool)
	if err != nil {
		return fmt.Errorf("connect to Postgres: %w", err)
	}
	s.closers = append(s.closers, func() error { listener.Close(); return nil })
	s.driver = riverdatabasesql.NewWithPgxListener(s.db, listener)

	conn, err := s.db.Conn(ctx)
	if err != nil {
		return fmt.Errorf("connect to Postgres: %w", err)
	}
	defer conn.Close()
	if _, err := conn.ExecContext(ctx, `SELECT pg_advisory_lock($1)`, int64(migrationLock)); err != nil {
		return fmt.Errorf("lock the database for migration: %w", err)
	}
	err = s.migrate(ctx)
	_, unlockErr := conn.ExecContext(context.WithoutCancel(ctx), `SELECT pg_advisory_unlock($1)`, int64(migrationLock))
	return errors.Join(err, unlockErr)
}
