//go:build real

package real

import (
	"cmp"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"crosstalk/internal/testkit/testpg"
	"crosstalk/internal/testkit/testreal"
)

func TestServeStoresEveryReplyAndFindsNoLeak(t *testing.T) {
	length, err := time.ParseDuration(cmp.Or(os.Getenv("CROSSTALK_REAL_SERVE"), "2m"))
	testreal.Must(t, err)
	database := testpg.URL(t)
	url, llama := startLlama(t, "4096", "2")
	port, ui := testreal.FreePort(t)
	config := testreal.WriteConfig(t, fields{
		"listen": "127.0.0.1:" + port, "database": database, "secret_key": "a secret key for this test only",
		"targets": []fields{testreal.Target(url, fields{"schedule": "@every 1m", "shared_cache_accepted": true})},
	})
	service := testreal.Start(t, ui+"/readyz", nil, testreal.Binary, "serve", "--config", config)
	select {
	case <-service.Exited:
		t.Fatal("serve ended by itself")
	case <-time.After(length):
	}
	for _, page := range []string{"/", "/metrics", "/readyz"} {
		if !testreal.Answers(ui + page) {
			t.Errorf("%s is not served", page)
		}
	}
	if code := service.Stop(); code != 0 {
		t.Errorf("serve exited %d", code)
	}
	testreal.WantNoKey(t, service.Log(t))

	db, err := pgx.Connect(t.Context(), database)
	testreal.Must(t, err)
	defer db.Close(t.Context())
	logHistory(t, db)

	// The engine's own log is the witness that no reply went unrecorded.
	engineLog := llama.Log(t)
	finished := strings.Count(engineLog, "total time =")
	stored := count(t, db, `outcomes JOIN replies USING (probe_id) WHERE status = 'answered'`)
	dropped := count(t, db, `outcomes WHERE status IN ('cancelled', 'interrupted')`)
	t.Logf("llama.cpp finished %d replies; %d are stored whole, and %d requests were dropped by us", finished, stored, dropped)
	if finished < stored || finished > stored+dropped {
		t.Error("the stored replies do not add up to the engine's")
	}
	if count(t, db, `(SELECT DISTINCT tenant FROM probes JOIN outcomes ON probe_id = id WHERE answer = 'right') AS tenants`) != 2 {
		t.Error("right answers did not come from both tenants, so no leak could have been seen")
	}
	for what, rows := range map[string]string{
		"probes without an outcome": `probes WHERE id NOT IN (SELECT probe_id FROM outcomes)`,
		"replies without text":      `outcomes WHERE http_status > 0 AND probe_id NOT IN (SELECT probe_id FROM replies)`,
		"findings":                  `findings WHERE kind <> 'blind'`,
	} {
		if n := count(t, db, rows); n != 0 {
			t.Errorf("%d %s, want none", n, what)
		}
	}
}

func count(t *testing.T, db *pgx.Conn, rows string) (n int) {
	t.Helper()
	testreal.Must(t, db.QueryRow(t.Context(), "SELECT count(*) FROM "+rows).Scan(&n))
	return n
}

func logHistory(t *testing.T, db *pgx.Conn) {
	t.Helper()
	for _, query := range []string{
		`SELECT concat_ws(' ', 'round', kind, state, verdict, probes, reason) FROM rounds ORDER BY id`,
		`SELECT concat_ws(' ', count(*), scenario, purpose, status, code, answer) FROM probes JOIN outcomes ON probe_id = id
		 GROUP BY scenario, purpose, status, code, answer ORDER BY scenario, purpose, status, answer`,
		`SELECT concat_ws(' ', 'finding', kind, summary) FROM findings ORDER BY id`,
		`SELECT concat_ws(' ', 'target', verdict, reason) FROM targets`,
	} {
		rows, err := db.Query(t.Context(), query)
		testreal.Must(t, err)
		lines, err := pgx.CollectRows(rows, pgx.RowTo[string])
		testreal.Must(t, err)
		for _, line := range lines {
			t.Log(line)
		}
	}
}
