package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"crosstalk/canary"
	"crosstalk/store"
)

// loader writes rows in bulk, to Postgres or to the embedded database.
type loader struct {
	pg     *pgx.Conn
	sqlite *sql.DB
}

func openLoader(ctx context.Context, url, dataDir string) (l *loader, err error) {
	if l = (&loader{}); url != "" {
		l.pg, err = pgx.Connect(ctx, url)
	} else {
		l.sqlite, err = sql.Open("sqlite", filepath.Join(dataDir, "crosstalk.db"))
	}
	return l, err
}

func (l *loader) Close() error {
	if l.pg != nil {
		return l.pg.Close(context.Background())
	}
	return l.sqlite.Close()
}

func (l *loader) load(ctx context.Context, table string, rows [][]any) error {
	names := strings.Fields(columns[table])
	if l.pg != nil {
		_, err := l.pg.CopyFrom(ctx, pgx.Identifier{table}, names, pgx.CopyFromRows(rows))
		return err
	}
	tx, err := l.sqlite.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	insert, err := tx.PrepareContext(ctx, fmt.Sprintf("INSERT INTO %s (%s) VALUES (?%s)", table, strings.Join(names, ","), strings.Repeat(",?", len(names)-1)))
	for i := 0; i < len(rows) && err == nil; i++ {
		_, err = insert.ExecContext(ctx, rows[i]...)
	}
	if err != nil {
		return errors.Join(err, tx.Rollback())
	}
	return tx.Commit()
}

// fill loads and sequences one day after another, and prints what sequencing cost.
func fill(ctx context.Context, s *store.Store, db *loader, targets []canary.Target, first time.Time) error {
	if err := s.ServeTargets(ctx, targets, first.Add(-time.Minute)); err != nil {
		return err
	}
	g := newGenerator(targets)
	var wall, cpu time.Duration
	for day := range *days {
		err := g.day(first.AddDate(0, 0, day), func(table string, rows [][]any) error { return db.load(ctx, table, rows) })
		if err != nil {
			return err
		}
		start, startCPU := time.Now(), ownCPU()
		if err := s.Sequence(ctx); err != nil {
			return err
		}
		wall, cpu = wall+time.Since(start), cpu+ownCPU()-startCPU
		if day%30 == 29 {
			fmt.Fprintf(os.Stderr, "Loaded %d of %d days\n", day+1, *days)
		}
		if db.pg != nil {
			// A day passes in a moment here, so autovacuum does not keep up.
			if _, err := db.pg.Exec(ctx, `TRUNCATE ledger_queue`); err != nil {
				return err
			}
		}
	}
	fmt.Printf("loaded: %d targets, %d days, %d rounds, %d probes\n", len(targets), *days, g.rounds, g.probes)
	fmt.Printf("sequencer: %.0f probes a second, %.1f µs of its own CPU a probe\n",
		float64(g.probes)/wall.Seconds(), float64(cpu.Microseconds())/float64(g.probes))
	if db.pg == nil {
		return nil
	}
	var size int64
	if err := db.pg.QueryRow(ctx, `SELECT pg_total_relation_size('ledger_pages')`).Scan(&size); err != nil {
		return err
	}
	fmt.Printf("ledger: %.0f bytes a probe on disk\n", float64(size)/float64(g.probes))
	return nil
}
