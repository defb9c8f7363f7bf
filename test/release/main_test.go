package release

import (
	"database/sql"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"crosstalk/canary"
	"crosstalk/canary/marker"
	"crosstalk/internal/sim"
	"crosstalk/internal/testkit/testpg"
	"crosstalk/internal/testkit/teststore"
	"crosstalk/store"
)

func TestMain(m *testing.M) { os.Exit(testpg.Main(m)) }

var must = teststore.Must

// account is what release 1 said of what it stored. It is account.json in an archive.
type account struct {
	// StoppedAt is just after its server stopped.
	StoppedAt time.Time
	PublicKey string
	// Probes holds one of each sort that was sent, and both ends of each leak.
	Probes []probe
}

type probe struct {
	ID             marker.ID
	Target, Tenant string
	// MarkerOf is the probe that first sent the marker in its prompt, or -1 if it has none.
	MarkerOf marker.ID
	// Donor is the probe whose marker leaked into its reply, if one did.
	Donor marker.ID `json:",omitempty"`
	// Prompt is what `replay --print` gave, and Reply what a reveal gave: the
	// answer, and then each field.
	Prompt string
	Reply  []string `json:",omitempty"`
}

// world is the servers that the config names.
type world struct {
	// config is release 1's, with their addresses filled in.
	config     string
	simulators map[string]*sim.Server

	mu     sync.Mutex
	alerts strings.Builder
}

// newWorld starts a receiver, and a simulator for each target. database may be empty.
func newWorld(t *testing.T, database string) *world {
	config, err := os.ReadFile("testdata/crosstalk.yaml")
	must(t, err)
	w := &world{config: string(config), simulators: map[string]*sim.Server{}}
	if database != "" {
		w.config += "database: " + database + "\n"
	}
	listen := func(name string, h http.Handler) {
		server := httptest.NewServer(h)
		t.Cleanup(server.Close)
		w.config = strings.ReplaceAll(w.config, "${"+strings.ToUpper(name)+"}", server.URL)
	}
	for target, faults := range map[string][]sim.Fault{
		"passing": nil, "following": nil, "leaking": {sim.Cloudflare}, "accepted": {sim.SharedPrefix},
	} {
		s, err := sim.New(sim.Config{Window: 8192, Seed: 1, Faults: faults, PrefillRate: sim.Instant, DecodeRate: sim.Instant})
		must(t, err)
		w.simulators[target] = s
		listen(target, s)
	}
	listen("receiver", http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		w.mu.Lock()
		defer w.mu.Unlock()
		_, _ = io.Copy(&w.alerts, r.Body)
	}))
	return w
}

// alerted reports whether any alert so far held that text.
func (w *world) alerted(text string) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return strings.Contains(w.alerts.String(), text)
}

// tables reads a database without the store, and so without migrating it.
type tables struct {
	t *testing.T
	*sql.DB
}

func openTables(t *testing.T, cfg store.Config) tables {
	driver, source := "pgx", string(cfg.Database)
	if source == "" {
		driver, source = "sqlite", filepath.Join(cfg.DataDir, store.EmbeddedFile)+"?_pragma=busy_timeout(10000)"
	}
	db, err := sql.Open(driver, source)
	must(t, err)
	t.Cleanup(func() { must(t, db.Close()) })
	return tables{t, db}
}

// column returns the values of a query of one column.
func (db tables) column(query string, args ...any) []string {
	db.t.Helper()
	rows, err := db.Query(query, args...)
	must(db.t, err)
	defer rows.Close()
	var values []string
	for rows.Next() {
		var v string
		must(db.t, rows.Scan(&v))
		values = append(values, v)
	}
	must(db.t, rows.Err())
	return values
}

// verdicts is how release 1 left the targets.
var verdicts = map[string]canary.Verdict{
	"passing": canary.Pass, "leaking": canary.Leak, "following": canary.Blind, "accepted": canary.Pass,
}

func await(t *testing.T, what string, done func() bool) {
	t.Helper()
	const patience = 3 * time.Minute
	for deadline := time.Now().Add(patience); !done(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("waited %s for %s", patience, what)
		}
	}
}
