package store

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	"github.com/riverqueue/river/riverdriver/riversqlite"
)

// EmbeddedFile is the name of the embedded database in the data folder.
const EmbeddedFile = "crosstalk.db"

const (
	sqliteReaders     = 4
	migrationLockFile = "migrate.lock"
)

func (s *Store) openSQLite(ctx context.Context, cfg Config) error {
	dir, err := filepath.Abs(cfg.DataDir)
	if err == nil {
		err = os.MkdirAll(dir, 0o700)
	}
	if err != nil {
		return fmt.Errorf("create data_dir: %w", err)
	}
	if cfg.Serve {
		claim := flock.New(filepath.Join(dir, "serve.lock"))
		if ok, err := claim.TryLock(); err != nil {
			return fmt.Errorf("lock data_dir: %w", err)
		} else if !ok {
			return fmt.Errorf("another crosstalk is serving from the embedded database in %s; stop it, choose another data_dir, or set database to Postgres to run replicas", dir)
		}
		s.closers = append(s.closers, claim.Close)
	}

	path := filepath.Join(dir, EmbeddedFile)
	// secure_delete overwrites erased replies; otherwise they would linger in free pages.
	const pragmas = "_pragma=busy_timeout(10000)&_pragma=journal_mode(WAL)&_pragma=foreign_keys(1)&_pragma=secure_delete(1)"
	dsn := (&url.URL{Scheme: "file", Path: path, RawQuery: pragmas}).String()
	if s.db, err = openCaching(dsn + "&_txlock=immediate"); err != nil {
		return fmt.Errorf("open %s: %w", path, err)
	}
	s.db.SetMaxOpenConns(1)
	s.closers = append(s.closers, s.db.Close)
	if s.read, err = openCaching(dsn + "&_pragma=query_only(1)"); err != nil {
		return fmt.Errorf("open %s: %w", path, err)
	}
	s.read.SetMaxOpenConns(sqliteReaders)
	s.read.SetMaxIdleConns(sqliteReaders)
	s.closers = append(s.closers, s.read.Close)
	s.driver = riversqlite.New(s.db)

	lock := flock.New(filepath.Join(dir, migrationLockFile))
	if _, err := lock.TryLockContext(ctx, 20*time.Millisecond); err != nil {
		return fmt.Errorf("lock %s for migration: %w", path, err)
	}
	if err := errors.Join(s.migrate(ctx), lock.Close()); err != nil {
		return fmt.Errorf("open %s: %w", path, err)
	}
	return nil
}
