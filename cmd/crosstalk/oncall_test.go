package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"crosstalk/canary"
	"crosstalk/internal/testkit/teststore"
	"crosstalk/store"
)

// onCallShell runs commands beside an open store that has one leak, with none
// of the tenants' keys set.
type onCallShell struct {
	*testing.T
	// source is the flags that name the installation.
	source []string
	s      *store.Store
}

func newOnCallShell(t *testing.T, alerts string) onCallShell {
	t.Parallel()
	dir := t.TempDir()
	config := filepath.Join(dir, "crosstalk.yaml")
	sh := onCallShell{t, []string{"--config", config}, teststore.Open(t, store.Config{DataDir: dir, Serve: true})}
	teststore.Must(t, os.WriteFile(config, []byte(`
data_dir: .
targets:
  - {name: prod, url: "http://127.0.0.1:1/v1", model: m, tenants: [{name: alpha, key: "${UNSET_A}"}, {name: bravo, key: "${UNSET_B}"}]}
`+alerts), 0o600))
	target := teststore.Target("prod")
	sh.s.SetRouting(store.Routing{Routes: []store.Route{{Receiver: "slack"}}})
	teststore.Must(t, sh.s.ServeTargets(t.Context(), []canary.Target{target}, time.Now()))
	teststore.Leak(t, sh.s, target, time.Now())
	return sh
}

// want runs a command line, and checks its status and that its output has the
// parts, whatever the spacing.
func (sh onCallShell) want(code int, line string, parts ...string) string {
	sh.Helper()
	var out strings.Builder
	got := status(run(sh.Context(), append(strings.Split(line, " "), sh.source...), &out, &out), &out)
	if got != code {
		sh.Errorf("%s: status %d, want %d\n%s", line, got, code, &out)
	}
	for _, part := range parts {
		if !strings.Contains(strings.Join(strings.Fields(out.String()), " "), part) {
			sh.Errorf("%s: %q is missing from:\n%s", line, part, &out)
		}
	}
	return out.String()
}

func TestIncidentIsHandledFromTheCommandLine(t *testing.T) {
	sh := newOnCallShell(t, "")
	sh.want(0, "incident list", "1 open critical prod cross_tenant_leak")
	sh.want(0, "incident ack 1 --as ada", "Incident 1 is acknowledged.")
	sh.want(0, "incident note 1 --as bob pool \x1b[2Jtoo\nsmall")
	sh.want(0, "incident retest 1 --as bob", "A retest is queued")
	sh.want(2, "incident resolve 1 done", `"done" is not a resolution; use fixed, false_alarm or accepted`)
	sh.want(0, "incident resolve 1 false-alarm shared account --as ada", "false_alarm, not verified by a retest")
	shown := sh.want(0, "incident show 1", "ada acknowledged", "bob noted pool \uFFFD[2Jtoo small", "bob retest_asked",
		"ada resolved shared account", "slack opened pending", "slack resolved pending")
	if strings.Contains(shown, "\x1b") || strings.Contains(shown, teststore.LeakedText) {
		t.Errorf("show printed a control character or reply text:\n%q", shown)
	}
	sh.want(0, "incident list", "No unresolved incidents.")
	sh.want(0, "incident list --format json", "[]")
	sh.want(0, "incident list --all --format json", `"resolved_by":"ada"`)
	sh.want(2, "incident list --target prd", `no target named "prd"`)
	sh.want(2, "incident ack 9", "there is no incident 9")
}

func TestSilenceAcceptAndPauseFromTheCommandLine(t *testing.T) {
	sh := newOnCallShell(t, "")
	sh.want(2, "silence add --until 2h --reason upgrade", "say what to silence")
	sh.want(2, "silence add --all --until tomorrow --reason upgrade", `--until "tomorrow" is not a time`)
	sh.want(0, "silence add --label team=a --from 2999-03-01T22:00+01:00 --until 2d --reason upgrade --as ada")
	sh.want(0, "silence list", "1 every kind on targets with team=a 2999-03-01 21:00:00Z 2999-03-03 21:00:00Z ada upgrade")
	sh.want(0, "silence end 1 --as ada")
	sh.want(0, "silence list", "No silences.")

	sh.want(2, "accept prod shared_cache --until 30d", "needs all of")
	sh.want(0, "accept prod shared_cache --until 30d --owner platform --reason intended --as ada")
	sh.want(0, "accept", "prod shared_cache", "platform intended")

	sh.want(2, "pause prd --as ada", `no target named "prd"`)
	for command, want := range []string{"[prod]", "[]"} {
		sh.want(0, []string{"pause", "resume"}[command]+" prod --as ada")
		if paused, err := sh.s.PausedTargets(t.Context()); err != nil || fmt.Sprint(paused) != want {
			t.Errorf("paused = %v, %v; want %s", paused, err, want)
		}
	}
	sh.want(2, "drill", "the config has no receivers")
}

func TestColumnsStayAlignedPastAnEmptyCell(t *testing.T) {
	var out strings.Builder
	teststore.Must(t, printColumns(&out, [][]string{{"a", "b"}, {"longer", ""}, {"c", "d"}}))
	if want := "a       b\nlonger\nc       d\n"; out.String() != want {
		t.Errorf("got %q, want %q", &out, want)
	}
}

func TestDrillWithoutAServerSendsOnlyItsOwnPages(t *testing.T) {
	var posts atomic.Int32
	slack := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { posts.Add(1) }))
	t.Cleanup(slack.Close)
	sh := newOnCallShell(t, fmt.Sprintf(`alerts: [{type: slack, webhook_url: %q}, {type: slack, name: spare, webhook_url: "${UNSET_URL}"},
  {type: slack, name: proxied, webhook_url: %[1]q, proxy: "${UNSET_PROXY}"}]`, slack.URL))
	sh.want(2, "drill --receiver slak", `no receiver named "slak"; it has slack, spare`)
	sh.want(1, "drill --as ada", "slack sent this command", "spare failed this command its address or token is not set", "proxied failed")
	if got := posts.Load(); got != 1 {
		t.Errorf("Slack got %d posts, want the drill's alone", got)
	}
}

func TestWhenTakesTheLengthsAndTimesThatTheConfigTakes(t *testing.T) {
	start := time.Date(2027, 3, 1, 0, 0, 0, 0, time.UTC)
	for text, hours := range map[string]time.Duration{
		"120m": 2, "7d": 168, "2w": 336, "1d12h": 36, "30 days": 720,
		"2027-03-02": 24, "2027-03-01T22:00Z": 22, "2027-03-01 05:00+02:00": 3, "2027-03-01 05:00:00Z": 5,
	} {
		if got, err := parseMoment("--until", text, start); err != nil || got.Sub(start) != hours*time.Hour {
			t.Errorf("%s = %v, %v; want %d hours on", text, got, err, hours)
		}
	}
}

func TestSilenceWarnsOfALabelThatNoTargetHas(t *testing.T) {
	sh := newOnCallShell(t, "defaults: {labels: {team: a}}")
	sh.want(0, "silence add --label tema=a --until 2h --reason upgrade", "no target of this config has those labels")
	wantNone(t, sh.want(0, "silence add --label team=a --until 2h --reason upgrade"), "warning")
}
