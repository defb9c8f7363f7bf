//go:build bench

package web

import (
	"database/sql"
	"flag"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"crosstalk/canary"
	"crosstalk/internal/testpg"
	"crosstalk/internal/teststore"
	"crosstalk/store"
)

var benchProbes = flag.Int("probes", 10_000_000, "how many probes the larger history has; the smaller has a tenth")

// BenchmarkPages times every page over 1,000 targets, at two sizes of history.
func BenchmarkPages(b *testing.B) {
	b.Run("postgres", func(b *testing.B) {
		url := testpg.URL(b)
		benchPages(b, store.Config{DataDir: b.TempDir(), Database: canary.Secret(url)}, "pgx", url)
	})
	b.Run("sqlite", func(b *testing.B) {
		dir := b.TempDir()
		benchPages(b, store.Config{DataDir: dir}, "sqlite", filepath.Join(dir, "crosstalk.db"))
	})
}

func benchPages(b *testing.B, cfg store.Config, driver, source string) {
	s := siteOn(b, teststore.Open(b, cfg))
	db, err := sql.Open(driver, source)
	teststore.Must(b, err)
	defer db.Close()
	h := history{b, db, time.Now()}

	targets := []canary.Target{s.target}
	for i := 1; i < 1000; i++ {
		targets = append(targets, teststore.Target(fmt.Sprint("target-", i)))
	}
	s.serve(targets...)
	for _, t := range targets {
		s.pass(t, h.now)
	}
	h.addRollups()

	stored := 0
	for round, size := range []int{*benchProbes / 10, *benchProbes} {
		h.addProbes(stored+1, size, driver == "pgx")
		teststore.Leak(b, s.store, targets[round], h.now)
		stored = size + 2
		for _, path := range []string{
			"/", "/?search=target-9", "/targets/prod?range=24h", "/targets/prod?range=30d", "/targets/prod?range=1y",
			"/incidents", fmt.Sprint("/incidents/", round+1), fmt.Sprint("/probes/", stored), "/events", "/metrics",
			"/probes", "/probes?target=target-999", "/probes?verdict=leak", "/probes?verdict=suspect&tenant=nobody",
			"/probes?status=lost", "/probes?target=prod&verdict=blind", "/probes?round=77",
			"/probes?target=prod&min_tokens=2000000&until=" + h.now.AddDate(0, -11, 0).Format(time.DateOnly),
		} {
			b.Run(fmt.Sprint(size, path), func(b *testing.B) {
				best := time.Hour
				for b.Loop() {
					start := time.Now()
					s.get(path)
					best = min(best, time.Since(start))
				}
				b.ReportMetric(best.Seconds()*1000, "best-ms") // Other work on the machine moves the mean far more.
			})
		}
	}
}

// history writes rows in bulk, since rounds would take hours to.
type history struct {
	b   *testing.B
	db  *sql.DB
	now time.Time
}

// each runs a statement that selects from n, whose column i counts from first to last.
func (h history) each(first, last int, statement string) {
	_, err := h.db.Exec(fmt.Sprintf(`WITH RECURSIVE n(i) AS (SELECT CAST(%d AS BIGINT) UNION ALL SELECT i + 1 FROM n WHERE i < %d) %s`,
		first, last, statement))
	teststore.Must(h.b, err)
}

// addProbes spreads probes over a year. Half are prod's, one in a hundred is a
// fumble, and target-999 has only the oldest.
func (h history) addProbes(first, last int, postgres bool) {
	year := 365 * day
	created := fmt.Sprintf("%d + i * %d", h.now.Add(-year).UnixMicro(), year.Microseconds()/int64(*benchProbes))
	h.each(first, last, `INSERT INTO probes SELECT i, i / 8, `+created+`, 0,
		CASE i % 50 WHEN 0 THEN 600000 ELSE 400 END, CASE i % 50 WHEN 0 THEN 524288 ELSE 0 END, CASE i % 50 WHEN 0 THEN 1048576 ELSE 512 END,
		CASE WHEN i < 20000 THEN 'target-999' WHEN i % 2 = 0 THEN 'prod' ELSE 'target-' || (i / 2 % 998 + 1) END,
		'alpha', 'ladder', 'answer', '', '{"version":1,"seed":7,"bytes":1600}', '{"stream":true,"reply_tokens":96}' FROM n`)
	h.each(first, last, `INSERT INTO outcomes SELECT i, `+created+`, 1000, 20000, 50000, 400, 12, NULL, 200, TRUE, TRUE, FALSE, 'answered',
		CASE i % 101 WHEN 0 THEN 'suspect' ELSE 'pass' END, 'right', '', 'stop', 'req-' || i, '', '', NULL FROM n`)
	if postgres {
		_, err := h.db.Exec(fmt.Sprintf(`SELECT setval(pg_get_serial_sequence('probes', 'id'), %d); ANALYZE`, last))
		teststore.Must(h.b, err)
	}
}

// addRollups gives prod all that is ever kept, with 40 lengths a day and 6 a
// minute, and every other target its last day by the hour.
func (h history) addRollups() {
	for _, g := range []struct {
		targets      string
		grain        time.Duration
		count, steps int
	}{
		{"name = 'prod'", time.Minute, 26 * 60, 6}, {"name = 'prod'", time.Hour, 35 * 24, 8}, {"name = 'prod'", day, 366, 40},
		{"name <> 'prod'", time.Hour, 24, 8},
	} {
		var steps []string
		for tokens := 300.0; len(steps) < g.steps; tokens *= 1.1 {
			step := fmt.Sprintf("SELECT %d AS step", canary.StepOf(int(tokens)).High)
			if len(steps) == 0 || steps[len(steps)-1] != step {
				steps = append(steps, step)
			}
		}
		h.each(0, g.count-1, fmt.Sprintf(`INSERT INTO rollups SELECT name, %d, %d - i * %d, step, 9, 0, i %% 2, 0, 8, 8, i %% 2, 9000, 90, 9, 450000, 9, 90000
			FROM targets, n, (%s) steps WHERE %s`,
			int(g.grain.Seconds()), h.now.Truncate(g.grain).UnixMicro(), g.grain.Microseconds(), strings.Join(steps, " UNION "), g.targets))
	}
}
