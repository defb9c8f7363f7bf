//go:build real

package release

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"crosstalk/canary"
	"crosstalk/internal/testkit/testpg"
	"crosstalk/store"
)

// TestRollingUpgrade starts this build while release 1 is in the middle of a reply
// that leaks, and leaves release 1 running.
func TestRollingUpgrade(t *testing.T) {
	binary := filepath.Join(t.TempDir(), "crosstalk")
	if out, err := exec.Command("go", "build", "-o", binary, "crosstalk/cmd/crosstalk").CombinedOutput(); err != nil {
		t.Fatalf("build crosstalk: %v\n%s", err, out)
	}
	database := testpg.URL(t)
	w := newWorld(t, database)
	var leak atomic.Pointer[string]
	var leaking atomic.Bool
	endpoint := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		text := leak.Load()
		if text == nil || !bytes.Contains(body, []byte(`"stream":true`)) || !leak.CompareAndSwap(text, nil) {
			w.simulators["passing"].ServeHTTP(out, r)
			return
		}
		content, _ := json.Marshal(*text)
		out.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprintf(out, "data: {\"choices\":[{\"index\":0,\"delta\":{\"content\":%s}}]}\n\n", content)
		_ = http.NewResponseController(out).Flush()
		leaking.Store(true)
		<-r.Context().Done()
	}))
	t.Cleanup(endpoint.Close)
	config := fmt.Sprintf(`
listen: 127.0.0.1:0
database: %s
secret_key: the-secret-key-of-both
defaults:
  url: %s/v1
  model: sim
  context_tokens: 8192
  schedule: "@every 2s"
  scenarios: {cancel: false, burst: false}
  tenants: [{name: alpha, key: key-of-alpha}, {name: bravo, key: key-of-bravo}]
targets: [{name: prod}]
`, database, endpoint.URL)

	old := newProgram(t, *release1, config).serve()
	db := openTables(t, store.Config{Database: canary.Secret(database)})
	awaitRows := func(what string, n int, query string) {
		await(t, what, func() bool { return len(db.column(query)) >= n })
	}
	awaitRows("release 1 to pass", 1, `SELECT name FROM targets WHERE verdict = 'pass'`)
	leak.Store(new(old.run("replay", "--print", db.column(`SELECT min(id) FROM probes WHERE marker_of = 0`)[0])))
	await(t, "the leak to start", leaking.Load)
	if found := db.column(`SELECT kind FROM findings`); len(found) > 0 {
		t.Fatalf("release 1 stored %q before the upgrade, so no leak is in flight", found)
	}

	current := newProgram(t, binary, config).serve()
	upgraded := fmt.Sprint(time.Now().UnixMicro())
	if len(db.column(`SELECT kind FROM incidents WHERE kind LIKE '%leak'`)) == 0 {
		t.Error("this build started before release 1 had stored its leak")
	}
	await(t, "release 1 to be refused", func() bool { return strings.Contains(old.log(), "upgrade this replica") })
	awaitRows("this build's rounds beside release 1", 2, `SELECT id FROM rounds WHERE state = 'completed' AND started_at > `+upgraded)
	if stuck := db.column(`SELECT id FROM rounds JOIN leases ON round_id = id WHERE state_version = 1 AND state = 'running'`); len(stuck) > 0 {
		t.Errorf("release 1 still holds the rounds %q", stuck)
	}
	awaitRows("a versioned state with the leak", 1, `SELECT name FROM targets WHERE verdict = 'leak' AND state LIKE '{"version":%'`)
	t.Logf("the log of release 1:\n%s", old.log())
	old.stop()
	current.stop()
}
