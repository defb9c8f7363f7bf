package main

import (
	"context"
	"database/sql"
	"fmt"
	"net/http"
	"time"

	"crosstalk/internal/base/wait"
)

var pageClient = &http.Client{Timeout: time.Minute}

var pagePaths = []string{
	"/", "/targets/t0", "/targets/t0?range=30d", "/targets/t0?range=1y", "/incidents", "/incidents/1", "/probes", "/probes?target=t3",
	"/probes?verdict=suspect", "/probes?target=t3&tenant=nobody", "/probes/1000", "/metrics",
}

// pageTime is the median of several fetches, in milliseconds.
func pageTime(url string) (float64, error) {
	var times []float64
	for range 15 {
		start := time.Now()
		if _, err := fetch(pageClient, url); err != nil {
			return 0, err
		}
		times = append(times, float64(time.Since(start).Microseconds())/1000)
	}
	return quantile(times, 0.5), nil
}

// pages times each page on ten targets whose history grows backwards, at the
// default schedules' pace, from a tenth of the probes to all of them.
func (s *stage) pages(ctx context.Context) error {
	c, err := s.configure(postgres, 10, lengthsOnly)
	if err != nil {
		return err
	}
	l, err := openLoader(ctx, c.path) // Creates the schema.
	if err != nil {
		return err
	}
	_ = l.store.Close()
	db, err := c.open()
	if err != nil {
		return err
	}
	defer db.Close()

	times, now, oldest := make([][]float64, len(pagePaths)), time.Now(), s.probes+1
	for _, stored := range []int{s.probes / 10, s.probes} {
		if err := storeHistory(ctx, db, s.probes-stored+1, oldest-1, s.probes, now); err != nil {
			return err
		}
		oldest = s.probes - stored + 1
		server, err := s.serve(ctx, c)
		if err != nil {
			return err
		}
		wait.Sleep(ctx, 5*time.Second)
		err = ctx.Err()
		for i := 0; i < len(pagePaths) && err == nil; i++ {
			path := pagePaths[i]
			if path == "/probes/1000" {
				path = fmt.Sprintf("/probes/%d", s.probes-1000)
			}
			var ms float64
			ms, err = pageTime(c.url + path)
			times[i] = append(times[i], ms)
		}
		if stop(server); err != nil {
			return err
		}
	}
	fmt.Printf("\n| Page | %d probes | %d probes | Ratio |\n|---|---|---|---|\n", s.probes/10, s.probes)
	for i, path := range pagePaths {
		fmt.Printf("| `%s` | %.1f ms | %.1f ms | %.1f× |\n", path, times[i][0], times[i][1], times[i][1]/times[i][0])
	}
	return nil
}

// storeHistory stores the probes with ids first to last, of which newest ends now,
// and their rollups. One in fifty is a wrong answer, one in a hundred is long, and
// the newest history holds a leak.
func storeHistory(ctx context.Context, db *sql.DB, first, last, newest int, now time.Time) error {
	const microsApart = 3_400_000 // Ten million then span the 13 months that are kept.
	series := fmt.Sprintf(`(SELECT id, 't' || id / 7 %% 10 AS target, %d - (%d - id) * %d AS at, id %% 50 = 0 AS wrong,
		CASE WHEN id %% 101 = 0 THEN 2049 + id * 7919 %% 2000 ELSE 256 + id * 7919 %% 1792 END AS tokens
		FROM generate_series(%d::bigint, %d) id) s`, now.UnixMicro(), newest, microsApart, first, last)
	statements := []string{
		`INSERT INTO probes SELECT id, 1000000 + id / 7, at, 0, tokens, CASE WHEN tokens > 2048 THEN 2048 ELSE 0 END,
			CASE WHEN tokens > 2048 THEN 4096 ELSE 2048 END, target, CASE WHEN id % 2 = 0 THEN 'alpha' ELSE 'bravo' END, 'ladder', 'answer', '',
			'{"version":1,"seed":12345678901234567890,"bytes":4000}', '{"stream":true,"reply_tokens":96}' FROM ` + series,
		`INSERT INTO outcomes SELECT id, at, 1000, 200000, 500000, tokens, 13, 0, 200, TRUE, TRUE, FALSE, 'answered',
			CASE WHEN wrong THEN 'suspect' ELSE 'pass' END, CASE WHEN wrong THEN 'wrong' ELSE 'right' END, '', 'stop',
			'req_0123456789abcdef0123456789abcdef', 'chatcmpl-0123456789abcdef01234567', '', '\x` + fmt.Sprintf("%064x", 0) + `' FROM ` + series,
	}
	const day, monday = 24 * time.Hour, 4 * 86400_000_000 // The first one, in microseconds: weeks start on it.
	for grain, keep := range map[int]time.Duration{60: 26 * time.Hour, 3600: 35 * day, 86400: 500 * day, 7 * 86400: 500 * day} {
		if int64(newest-last)*microsApart > keep.Microseconds() {
			continue
		}
		statements = append(statements, fmt.Sprintf(`INSERT INTO rollups
			SELECT target, %[1]d, at - (at - %[4]d) %% (%[1]d * 1000000::bigint), (SELECT floor(2 ^ (ceil(ln(tokens::float8) / ln(2::float8) * per) / per))
				FROM (SELECT CASE WHEN tokens > 2048 THEN 8::float8 ELSE 2 END AS per) p), count(*), 0, count(*) FILTER (WHERE wrong), 0,
				count(*) FILTER (WHERE NOT wrong), count(*) FILTER (WHERE NOT wrong), count(*) FILTER (WHERE wrong),
				sum(tokens), 13 * count(*), count(*), 500000 * count(*), count(*), 200000 * count(*)
			FROM %[2]s WHERE at > %[3]d GROUP BY 1, 3, 4 ON CONFLICT DO NOTHING`, grain, series, now.Add(-keep).UnixMicro(), monday))
	}
	if last == newest {
		statements = append(statements, fmt.Sprintf(`SELECT setval(pg_get_serial_sequence('probes', 'id'), %d)`, newest),
			fmt.Sprintf(`INSERT INTO incidents (target, kind, severity, summary, findings, opened_at, last_finding_at)
				VALUES ('t0', 'cross_tenant_leak', 'critical', 'A leak.', 1, %[1]d, %[1]d)`, now.UnixMicro()),
			fmt.Sprintf(`INSERT INTO findings SELECT 1000000, 1, created_at, target, 'cross_tenant_leak', round_id, scenario, band_low, band_high,
				'A leak.', id, tenant, tokens, 'req', '', id - 1, target, 'alpha', created_at FROM probes
				WHERE target = 't0' AND band_low = 2048 AND id <= %d ORDER BY id DESC LIMIT 1`, newest))
	}
	for _, statement := range append(statements, `ANALYZE`, `CHECKPOINT`) {
		if _, err := db.ExecContext(ctx, statement); err != nil {
			return fmt.Errorf("store history: %w", err)
		}
	}
	return nil
}
