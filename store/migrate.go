package store

import (
	"context"
	"fmt"
	"io/fs"
	"time"

	"github.com/pressly/goose/v3"
	"github.com/riverqueue/river/rivermigrate"

	"crosstalk/migrations"
)

// migrate brings our tables and River's up to date. The caller holds a lock:
// River's migrator takes none.
func (s *Store) migrate(ctx context.Context) error {
	dialect, folder := goose.DialectSQLite3, "sqlite"
	if s.postgres {
		dialect, folder = goose.DialectPostgres, "postgres"
	}
	files, err := fs.Sub(migrations.Files, folder)
	if err != nil {
		return fmt.Errorf("read migrations: %w", err)
	}
	provider, err := goose.NewProvider(dialect, s.db, files, goose.WithDisableGlobalRegistry(true))
	if err != nil {
		return fmt.Errorf("read migrations: %w", err)
	}
	current, known, err := provider.GetVersions(ctx)
	if err != nil {
		return fmt.Errorf("read the schema's version: %w", err)
	}
	if current > known {
		return fmt.Errorf("the database is from a newer Crosstalk (schema %d; this build knows %d); upgrade, or restore a backup made before that upgrade", current, known)
	}
	if _, err := provider.Up(ctx); err != nil {
		return fmt.Errorf("migrate the database: %w", err)
	}
	if current == 0 {
		if err := s.beginIssuing(ctx); err != nil {
			return fmt.Errorf("migrate the database: %w", err)
		}
	}
	migrator, err := rivermigrate.New(s.driver, &rivermigrate.Config{Logger: quiet(s.log)})
	if err == nil {
		_, err = migrator.Migrate(ctx, rivermigrate.DirectionUp, nil)
	}
	if err != nil {
		return fmt.Errorf("migrate the job queue: %w", err)
	}
	return s.awaitRelease1(ctx)
}

// awaitRelease1 waits for the rounds that release 1 is still running. They can store
// their findings only until this build writes their targets' states. The database
// no longer renews their leases, so they stop within seconds.
func (s *Store) awaitRelease1(ctx context.Context) error {
	for deadline := time.Now().Add(Lease); time.Now().Before(deadline); time.Sleep(100 * time.Millisecond) {
		running, err := queryOne(ctx, s.db, scanValue[int], `SELECT count(*) FROM leases l JOIN rounds r ON r.id = l.round_id
			WHERE r.state = 'running' AND r.kind <> 'check' AND l.state_version = 1 AND l.until > $1`, micros(time.Now()))
		if err != nil || running == 0 {
			return describe(err, "wait for the rounds of release 1")
		}
	}
	return nil
}
