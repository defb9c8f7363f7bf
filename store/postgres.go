package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/riverqueue/river/riverdriver/riverdatabasesql"
)

const (
	// migrationLock is the advisory lock held while migrating: "crosstlk".
	migrationLock = 0x63726f7373746c6b
	// postgresConnections is one replica's limit, besides River's listener.
	postgresConnections = 16
	// pooledConnections is the limit behind a pooler. In session mode each takes one of
	// the pooler's own, of which PgBouncer has 20 unless told otherwise.
	pooledConnections = 6
	connectTimeout    = 5 * time.Second
	// A replica that freezes or is cut off inside a transaction holds locks that the
	// others need. Postgres ends its session before their own patience runs out.
	idleInTransaction = "10s"
	// readOnlyTransaction is the SQLSTATE of a write that a read-only session refused.
	readOnlyTransaction = "25006"
)

func (s *Store) openPostgres(ctx context.Context, cfg Config) (err error) {
	pool, err := pgxpool.ParseConfig(string(cfg.Database))
	if err != nil {
		// The parser's message may quote the URL, password included.
		return errors.New("database is not a Postgres URL; write postgres://user:password@host:5432/name, with special characters percent-encoded")
	}
	conn := pool.ConnConfig
	if conn.ConnectTimeout == 0 {
		conn.ConnectTimeout = connectTimeout
	}
	// A session opened during a failover may stay read-only for life. Closing it in
	// mid-transaction makes a pooler drop its own connection too.
	keep := conn.OnPgError
	conn.OnPgError = func(c *pgconn.PgConn, e *pgconn.PgError) bool { return keep(c, e) && e.Code != readOnlyTransaction }

	if s.pooled, err = behindPooler(ctx, conn); err != nil {
		return fmt.Errorf("connect to Postgres: %w", err)
	}
	if s.pooled {
		s.openPooled(conn)
	} else if err := s.openDirect(ctx, pool); err != nil {
		return fmt.Errorf("connect to Postgres: %w", err)
	}
	// The lock's transaction does nothing else, and must outlast any migration.
	return s.inTx(ctx, func(tx *sql.Tx) error {
		_, err := tx.ExecContext(ctx, fmt.Sprintf(`SET LOCAL idle_in_transaction_session_timeout = 0; SELECT pg_advisory_xact_lock(%d)`, migrationLock))
		if err != nil {
			return fmt.Errorf("lock the database for migration: %w", err)
		}
		return s.migrate(ctx)
	})
}

// behindPooler reports whether something stands in for the server. A pooler greets
// each client with a process id that it has made up.
func behindPooler(ctx context.Context, cfg *pgx.ConnConfig) (bool, error) {
	conn, err := pgx.ConnectConfig(ctx, cfg)
	if err != nil {
		return false, err
	}
	defer conn.Close(ctx)
	var pid uint32
	err = conn.QueryRow(ctx, `SELECT pg_backend_pid()`, pgx.QueryExecModeExec).Scan(&pid)
	return pid != conn.PgConn().PID(), err
}

// openPooled relies on nothing that outlasts a transaction, since the next may go to
// another session: no named statement, no setting and no LISTEN.
func (s *Store) openPooled(conn *pgx.ConnConfig) {
	if conn.DefaultQueryExecMode == pgx.QueryExecModeCacheStatement {
		conn.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe
	}
	s.openDB(conn, pooledConnections, 10*time.Second)
	s.driver = riverdatabasesql.New(s.db)
}

func (s *Store) openDirect(ctx context.Context, pool *pgxpool.Config) error {
	conn := pool.ConnConfig
	conn.RuntimeParams["idle_in_transaction_session_timeout"] = idleInTransaction
	severalHosts := slices.ContainsFunc(conn.Fallbacks, func(f *pgconn.FallbackConfig) bool { return f.Host != conn.Host || f.Port != conn.Port })
	if severalHosts && conn.ValidateConnect == nil {
		conn.ValidateConnect = pgconn.ValidateConnectTargetSessionAttrsReadWrite
	}
	s.openDB(conn, postgresConnections, 5*time.Minute)

	pool.MaxConns = 2
	listener, err := pgxpool.NewWithConfig(context.WithoutCancel(ctx), pool)
	if err != nil {
		return err
	}
	s.closers = append(s.closers, func() error { listener.Close(); return nil })
	s.driver = riverdatabasesql.NewWithPgxListener(s.db, listener)
	return nil
}

func (s *Store) openDB(conn *pgx.ConnConfig, connections int, idle time.Duration) {
	s.db = stdlib.OpenDB(*conn)
	s.db.SetMaxOpenConns(connections)
	s.db.SetMaxIdleConns(connections)
	s.db.SetConnMaxIdleTime(idle)
	s.read, s.closers = s.db, append(s.closers, s.db.Close)
}
