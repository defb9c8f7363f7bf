package faults

import (
	"database/sql"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"crosstalk/canary"
	"crosstalk/canary/marker"
	"crosstalk/internal/testkit/teststore"
	"crosstalk/store"
)

const secretKey = "a-secret-key-for-these-tests"

// installation is a config file, its database and a mock Slack.
type installation struct {
	t   *testing.T
	dir string
	// database is a Postgres URL, or empty for the embedded database.
	database string
	// secret is empty for a generated secret key.
	secret string
	slack  *transcript
	hook   string
	db     *sql.DB
}

func install(t *testing.T, database string) *installation {
	in := &installation{t: t, dir: t.TempDir(), database: database, slack: &transcript{}}
	if database != "" {
		in.secret = secretKey
	}
	slack := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if body, err := io.ReadAll(r.Body); err == nil {
			fmt.Fprintf(in.slack, "%s\n", body)
			fmt.Fprint(w, "ok")
		}
	}))
	t.Cleanup(slack.Close)
	in.hook = slack.URL
	in.write("bravo.key", "key-of-bravo\n")
	return in
}

func (in *installation) path(name string) string { return filepath.Join(in.dir, name) }

func (in *installation) write(name, text string) {
	in.t.Helper()
	must(in.t, os.WriteFile(in.path(name), []byte(text), 0o600))
}

// configure writes the config. body has the targets, and whatever else the test needs.
func (in *installation) configure(body string, args ...any) {
	in.t.Helper()
	head := `
listen: 127.0.0.1:0
data_dir: "${REPLICA_DATA:-data}"
alerts: [{type: slack, webhook_url: "` + in.hook + `"}]
defaults:
  model: sim
  context_tokens: 4096
  schedule: "@every 1s"
  alert_after: 1h
  scenarios: {cancel: false, burst: false, return: false, lookalike: false, prefix: false}
  tenants: [{name: alpha, key: key-of-alpha}, {name: bravo, key_file: bravo.key}]
`
	if in.database != "" {
		head += "database: " + in.database + "\n"
	}
	in.write("crosstalk.yaml", head+fmt.Sprintf(body, args...)+"\n")
}

// configureProd makes e the one target.
func (in *installation) configureProd(e *endpoint) {
	in.t.Helper()
	in.configure(`targets: [{name: prod, url: "%s"}]`, e.url)
}

// open opens the store beside the servers, as a command does.
func (in *installation) open() *store.Store {
	in.t.Helper()
	return teststore.Open(in.t, store.Config{Database: canary.Secret(in.database), DataDir: in.path("data"), SecretKey: canary.Secret(in.secret)})
}

// spell returns the marker of a probe.
func (in *installation) spell(probeID int64) string {
	in.t.Helper()
	s := in.open()
	defer s.Close()
	return s.MarkerKey().Spell(marker.ID(probeID))
}

// sql reads the tables themselves, so that no claim rests on the store's own word.
// On the embedded database it keeps no connection, since tests replace the files.
func (in *installation) sql() *sql.DB {
	in.t.Helper()
	if in.db == nil {
		driver, source := "pgx", in.database
		if source == "" {
			driver, source = "sqlite", "file:"+in.path("data/crosstalk.db")+"?_pragma=busy_timeout(60000)"
		}
		db, err := sql.Open(driver, source)
		must(in.t, err)
		in.t.Cleanup(func() { db.Close() })
		if in.database == "" {
			db.SetMaxIdleConns(0)
		}
		in.db = db
	}
	return in.db
}

// column returns the first column of a query.
func column[T any](in *installation, query string, args ...any) []T {
	in.t.Helper()
	rows, err := in.sql().Query(query, args...)
	must(in.t, err)
	defer rows.Close()
	var values []T
	for rows.Next() {
		var v T
		must(in.t, rows.Scan(&v))
		values = append(values, v)
	}
	must(in.t, rows.Err())
	return values
}

// count counts the rows of what follows FROM.
func (in *installation) count(from string, args ...any) int {
	in.t.Helper()
	return column[int](in, "SELECT count(*) FROM "+from, args...)[0]
}

func (in *installation) awaitRow(from string, args ...any) {
	in.t.Helper()
	await(in.t, "a row of "+from, func() bool { return in.count(from, args...) > 0 })
}

func (in *installation) wantNone(what, from string, args ...any) {
	in.t.Helper()
	if n := in.count(from, args...); n > 0 {
		in.t.Errorf("%d %s", n, what)
	}
}

// awaitPass waits for a further short round of a target to pass.
func (in *installation) awaitPass(target string) {
	in.t.Helper()
	last := column[int64](in, `SELECT coalesce(max(id), 0) FROM rounds`)[0]
	in.awaitRow(`rounds WHERE id > $1 AND target = $2 AND kind = 'short' AND verdict = 'pass'`, last, target)
}

// answeredProbe returns a probe of alpha's whose marker the endpoint has seen.
func (in *installation) answeredProbe() int64 {
	in.t.Helper()
	return column[int64](in, `SELECT min(id) FROM probes JOIN outcomes ON probe_id = id WHERE tenant = 'alpha' AND answer = 'right' AND marker_of = 0`)[0]
}

func (in *installation) awaitAlert(text string) {
	in.t.Helper()
	await(in.t, "an alert with "+text, func() bool { return strings.Contains(in.slack.String(), text) })
}

// wantWholeEvidence writes a pack of everything, and verifies it.
func (in *installation) wantWholeEvidence() {
	in.t.Helper()
	first := column[int64](in, `SELECT min(slot) FROM rounds`)[0]
	pack := filepath.Join(in.t.TempDir(), "pack")
	in.run("report", "--config", "crosstalk.yaml", "--from", day(first), "--to", day(now()), "--out", pack)
	in.run("verify", pack, "--key", strings.TrimSpace(in.run("key", "--config", "crosstalk.yaml")))
}
