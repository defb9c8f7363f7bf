package store

import (
	"context"
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"crosstalk/canary/marker"
)

// A marker is spelt from its probe's id, and a database that has gone back in time
// would give the same ids out again. So ids skip ahead whenever that may have happened:
// by skipPerSecond for each second that the database cannot account for, and by a margin.
//
// The lost time may have held skips of its own, margins included. So half of
// skipPerSecond is for its probes, and a margin has to be saved up out of the other half.
const (
	skipPerSecond = 200
	fullMargin    = 100_000
	savingTime    = fullMargin / (skipPerSecond / 2) * time.Second
)

// issuedFile, in the data folder, holds the highest id given out from there.
const issuedFile = "issued"

// issuer remembers outside the database how far its ids have come.
type issuer struct {
	dataDir string

	mu      sync.Mutex
	opened  bool
	file    *os.File // Nil if the folder cannot be written, which Postgres does not need.
	highest int64
}

func (i *issuer) known() int64 {
	i.mu.Lock()
	defer i.mu.Unlock()
	if !i.opened && i.dataDir != "" && os.MkdirAll(i.dataDir, 0o700) == nil {
		if file, err := os.OpenFile(filepath.Join(i.dataDir, issuedFile), os.O_RDWR|os.O_CREATE, 0o600); err == nil {
			i.file = file
			_, _ = fmt.Fscan(file, &i.highest) // A new file is empty.
		}
	}
	i.opened = true
	return i.highest
}

// note is told of ids once they are committed.
func (i *issuer) note(id marker.ID) {
	i.mu.Lock()
	defer i.mu.Unlock()
	if int64(id) <= i.highest {
		return
	}
	if i.highest = int64(id); i.file != nil {
		_, _ = i.file.WriteAt(fmt.Appendf(nil, "%20d\n", id), 0) // The skip allows for a file that lags.
	}
}

func (i *issuer) close() error {
	i.mu.Lock()
	defer i.mu.Unlock()
	if i.file == nil {
		return nil
	}
	return i.file.Close()
}

// thisCopy returns SQL for a name that no restore or failover leaves as it was. On
// Postgres, one from files or to a standby means another server process, and one from
// a dump makes the table anew. No copy of a folder keeps its files' change times.
func (s *Store) thisCopy() (string, error) {
	if s.postgres {
		return `(extract(epoch FROM pg_postmaster_start_time()) || '/' || pg_relation_filenode('probes') || '/' || current_database())`, nil
	}
	var stat unix.Stat_t
	err := unix.Stat(filepath.Join(s.issuer.dataDir, migrationLockFile), &stat)
	if os.IsNotExist(err) {
		err = nil // That is a change like any other.
	}
	return fmt.Sprintf(`'%d/%d'`, stat.Ino, stat.Ctim.Nano()), err
}

// beginIssuing notes that a new database is no restored copy.
func (s *Store) beginIssuing(ctx context.Context) error {
	thisCopy, err := s.thisCopy()
	if err == nil {
		_, err = s.db.ExecContext(ctx, `UPDATE issuer SET copy = `+thisCopy+`, since = $1`, micros(time.Now().Add(-savingTime)))
	}
	return err
}

// skipLostIDs goes before new probes, and moves their ids past all that another life
// of this database may have given out.
func (s *Store) skipLostIDs(ctx context.Context, tx *sql.Tx, now time.Time) error {
	lastID, setLastID := `(SELECT seq FROM sqlite_sequence WHERE name = 'probes')`, `UPDATE sqlite_sequence SET seq = $1 WHERE name = 'probes'`
	if s.postgres {
		const sequence = `pg_get_serial_sequence('probes', 'id')`
		lastID, setLastID = `pg_sequence_last_value(`+sequence+`)`, `SELECT setval(`+sequence+`, $1)`
	}
	known := s.issuer.known() // Before the database's own, which another round may move on.
	thisCopy, err := s.thisCopy()
	if err != nil {
		return err
	}
	suspect := `(copy <> ` + thisCopy + ` OR coalesce(` + lastID + `, 0) < $1)`
	// The lock is taken only if there is cause, and the cause is looked at again under it.
	if lost, err := changed(ctx, tx, `UPDATE issuer SET copy = `+thisCopy+` WHERE `+suspect, known); err != nil || !lost {
		return err
	}

	var last int64
	var since, newest time.Time
	err = tx.QueryRowContext(ctx, `SELECT coalesce(`+lastID+`, 0), since, (SELECT created_at FROM probes ORDER BY id DESC LIMIT 1) FROM issuer`).
		Scan(&last, timeColumn{&since}, timeColumn{&newest})
	if err != nil {
		return err
	}
	last, newest = max(last, known), latest(since, newest)
	skip := int64(fullMargin)
	if !newest.IsZero() {
		saved := min(newest.Sub(since), savingTime).Seconds() * skipPerSecond / 2
		skip = int64(saved + skipPerSecond*max(0, now.Sub(newest).Seconds()))
	}
	skip = min(skip, (int64(marker.MaxID)-last)/2) // A wrong clock must not use them all up.
	if !s.postgres {
		// SQLite has no row for the table until its first insert.
		if _, err := tx.ExecContext(ctx, `INSERT INTO sqlite_sequence (name, seq) SELECT 'probes', 0 WHERE `+lastID+` IS NULL`); err != nil {
			return err
		}
	}
	if _, err := tx.ExecContext(ctx, setLastID, last+skip); err != nil {
		return err
	}
	s.log.Info("the database was restarted, moved or restored, so probe ids skip ahead", "from", last, "to", last+skip)
	_, err = tx.ExecContext(ctx, `UPDATE issuer SET since = $1`, micros(now))
	return err
}
