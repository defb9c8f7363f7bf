package main

import (
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"crosstalk/internal/sim"
	"crosstalk/internal/testkit/teststore"
	"crosstalk/store"
)

func TestServerStartedFromFlagsIsRunWithTheSameFlags(t *testing.T) {
	t.Parallel()
	teststore.EachConfig(t, func(t *testing.T, where store.Config) {
		var posted output
		slack := serveHandler(t, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { _, _ = io.Copy(&posted, r.Body) }))
		_, url := simulator(t, sim.Config{Mode: sim.Copy, Faults: []sim.Fault{sim.Cloudflare}})
		flags := []string{"--data-dir", where.DataDir, "--database", string(where.Database)}
		start(t, append([]string{
			"serve", "--url", url, "--model", "sim", "--key", alphaKey + "," + bravoKey, "--listen", "127.0.0.1:0", "--slack-webhook-url", slack,
		}, flags...)...)
		await(t, "runbook#cross_tenant_leak", posted.String)

		crosstalk := func(line, want string) string {
			t.Helper()
			code, stdout, stderr := execute(t, append(strings.Fields(line), flags...)...)
			if wantAll(t, stdout, want); code != 0 || strings.Contains(stderr, "warning") {
				t.Errorf("%s: exit %d\n%s", line, code, stderr)
			}
			return stdout
		}
		_, row, _ := strings.Cut(crosstalk("incident list --kind cross_tenant_leak", "critical"), "\n")
		id, _, _ := strings.Cut(row, " ")
		crosstalk("incident ack --as Lovelace "+id, "acknowledged")
		await(t, "Lovelace", posted.String)
		crosstalk("drill --slack-webhook-url "+slack, "sent")
		await(t, "DRILL", posted.String)
		crosstalk("silence add --target sim --until 1h --reason upgrade", "mutes every kind on sim")
		crosstalk("pause sim", "sim is paused")
		crosstalk("replay 1 --print", "spelling list")

		if where.Database != "" {
			_, _, stderr := execute(t, "key", "--database", string(where.Database))
			wantAll(t, stderr, "give the --data-dir")
		}

		pack, now := filepath.Join(t.TempDir(), "pack"), time.Now().UTC()
		crosstalk("report --from "+now.AddDate(0, 0, -1).Format(time.DateOnly)+" --to "+now.Format(time.DateOnly)+" --out "+pack, "A leak was found")
		if code, stdout, _ := execute(t, "verify", pack, "--key", crosstalk("key", "crosstalk+")); code != 0 {
			t.Errorf("verify: exit %d\n%s", code, stdout)
		}
	})
}

func TestWrongFolderIsNotTakenForAQuietService(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, line := range []string{"incident list", "key", "silence list --data-dir typo"} {
		code, _, stderr := execute(t, strings.Fields(line)...)
		if wantAll(t, stderr, "there is no database in", "--config"); code != couldNotRun {
			t.Errorf("%s: exit %d, want 2", line, code)
		}
	}
	if made, err := os.ReadDir("."); err != nil || len(made) > 0 {
		t.Errorf("the folder holds %v, %v; want nothing", made, err)
	}

	teststore.Open(t, store.Config{DataDir: "crosstalk-data"})
	_, _, stderr := execute(t, "incident", "list")
	wantAll(t, stderr, "the embedded database in", "no server has used this database")
	code, _, stderr := execute(t, "expire")
	if wantAll(t, stderr, "--config"); code != couldNotRun {
		t.Errorf("expire without the periods: exit %d, want 2", code)
	}
}
