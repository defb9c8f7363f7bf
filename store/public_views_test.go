package store_test

import (
	"database/sql"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"crosstalk/canary"
	"crosstalk/internal/testkit/teststore"
	"crosstalk/store"
)

// sqlManual is what docs/sql.md promises.
type sqlManual struct {
	// views holds each view's columns, as "name type".
	views    map[string][]string
	grant    string
	examples []string
}

func readSQLManual(t *testing.T) sqlManual {
	text, err := os.ReadFile("../docs/sql.md")
	teststore.Must(t, err)
	m := sqlManual{views: map[string][]string{}}
	for _, section := range strings.Split(string(text), "\n## v1_")[1:] {
		name, _, _ := strings.Cut(section, "\n")
		for _, row := range regexp.MustCompile("(?m)^\\| `(\\w+)` \\| (\\w+) \\|").FindAllStringSubmatch(section, -1) {
			m.views["v1_"+name] = append(m.views["v1_"+name], row[1]+" "+row[2])
		}
	}
	for _, block := range regexp.MustCompile("(?s)```sql\n(.*?)```").FindAllStringSubmatch(string(text), -1) {
		m.examples = append(m.examples, block[1])
	}
	if len(m.views) != 4 || len(m.examples) < 2 {
		t.Fatalf("docs/sql.md has %d views and %d blocks of SQL", len(m.views), len(m.examples))
	}
	m.grant, m.examples = m.examples[0], m.examples[1:]
	return m
}

// connect opens the database as a BI tool would. source is empty for the embedded one.
func connect(t *testing.T, cfg store.Config, source string) *sql.DB {
	driver := "pgx"
	if source == "" {
		driver, source = "sqlite", filepath.Join(cfg.DataDir, store.EmbeddedFile)+"?_pragma=busy_timeout(10000)"
	}
	db, err := sql.Open(driver, source)
	teststore.Must(t, err)
	t.Cleanup(func() { db.Close() })
	return db
}

// selectText returns a query's columns, as "name type", and its rows as text.
func selectText(t *testing.T, db *sql.DB, query string) (columns []string, text string) {
	t.Helper()
	rows, err := db.QueryContext(t.Context(), query)
	teststore.Must(t, err)
	defer rows.Close()
	types, err := rows.ColumnTypes()
	teststore.Must(t, err)
	values, into := make([]any, len(types)), make([]any, len(types))
	for i, c := range types {
		documented := map[string]string{"INT8": "integer", "INT4": "integer", "TEXT": "text", "BOOL": "boolean", "TIMESTAMPTZ": "time"}
		columns, into[i] = append(columns, c.Name()+" "+documented[c.DatabaseTypeName()]), &values[i]
	}
	for rows.Next() {
		teststore.Must(t, rows.Scan(into...))
		for i, v := range values {
			if at, ok := v.(time.Time); ok {
				values[i] = at.UTC().Format("2006-01-02T15:04:05.000Z")
			}
		}
		text += fmt.Sprintln(values...)
	}
	teststore.Must(t, rows.Err())
	return columns, text
}

func TestViewsAreAsDocumentedReadOnlyAndHoldNoReply(t *testing.T) {
	t.Parallel()
	manual := readSQLManual(t)
	teststore.EachConfig(t, func(t *testing.T, cfg store.Config) {
		s, at := teststore.Open(t, cfg), time.Date(2027, 3, 1, 23, 59, 59, 999_900_000, time.UTC)
		teststore.Leak(t, s, teststore.Target("prod"), at)
		teststore.Must(t, s.Acknowledge(t.Context(), 1, "ada", at.Add(time.Minute)))
		r, err := s.BeginCheck(t.Context(), teststore.Target("prod"), at)
		teststore.Must(t, err)
		teststore.Admit(t, s, r, teststore.Target("prod"), []canary.Intent{teststore.Intent(r, "alpha", 400, at)}, at) // It stays in flight.

		owner := connect(t, cfg, string(cfg.Database))
		reader := owner
		if cfg.Database != "" {
			reader = grantedRole(t, cfg, owner, manual.grant)
		}
		for view, want := range manual.views {
			columns, text := selectText(t, reader, `SELECT * FROM `+view)
			sameColumn := func(got, want string) bool { // SQLite's views have no types.
				return got == want || cfg.Database == "" && strings.Fields(got)[0] == strings.Fields(want)[0]
			}
			if !slices.EqualFunc(columns, want, sameColumn) {
				t.Errorf("%s has %q, and the docs say %q", view, columns, want)
			}
			if text == "" || strings.Contains(text, "private") || strings.Contains(text, s.MarkerKey().Spell(1)) || strings.Contains(text, "key-of") {
				t.Errorf("%s holds %q, want rows without reply text or keys", view, text)
			}
			for _, write := range []string{`UPDATE %s SET target = 'x'`, `DELETE FROM %s`, `INSERT INTO %s (id) VALUES (99)`} {
				if _, err := owner.ExecContext(t.Context(), fmt.Sprintf(write, view)); err == nil || !strings.Contains(err.Error(), " view") {
					t.Errorf("%s: %v, want it refused as a write to a view", fmt.Sprintf(write, view), err)
				}
			}
		}
		for query, want := range map[string]string{
			`SELECT id, due_at, state, verdict FROM v1_rounds WHERE ended_at IS NOT NULL`:          "1 2027-03-01T23:59:59.999Z completed leak\n",
			`SELECT id, tenant, verdict, request_id, duration_us FROM v1_probes ORDER BY id`:       "1 alpha pass req-1 50000\n2 bravo leak req-2 50000\n3 alpha <nil> <nil> <nil>\n",
			`SELECT incident_id, probe_id, donor_probe_id, donor_tenant, backend FROM v1_findings`: "1 2 1 alpha <nil>\n",
			`SELECT group_id, labels, state, acknowledged_at, resolved_at FROM v1_incidents`:       "1 {} acknowledged 2027-03-02T00:00:59.999Z <nil>\n",
		} {
			if _, got := selectText(t, reader, query); got != want {
				t.Errorf("%s gives %q, want %q", query, got, want)
			}
		}
		for _, example := range manual.examples {
			if _, got := selectText(t, reader, example); got == "" {
				t.Errorf("the example %s gives no rows", example)
			}
		}
	})
}

// grantedRole makes the role as the docs say, and connects as it. It must reach no table.
func grantedRole(t *testing.T, cfg store.Config, owner *sql.DB, grant string) *sql.DB {
	source, err := url.Parse(string(cfg.Database))
	teststore.Must(t, err)
	role := "bi_" + strings.TrimPrefix(source.Path, "/") // Roles belong to the whole server.
	_, err = owner.ExecContext(t.Context(), strings.ReplaceAll(grant, "crosstalk_bi", role))
	teststore.Must(t, err)
	source.User = url.UserPassword(role, "choose one")
	db := connect(t, cfg, source.String())
	for _, table := range []string{"replies", "keys", "probes"} {
		if _, err := db.ExecContext(t.Context(), `SELECT * FROM `+table); err == nil || !strings.Contains(err.Error(), "permission denied") {
			t.Errorf("the role reads %s: %v", table, err)
		}
	}
	return db
}
