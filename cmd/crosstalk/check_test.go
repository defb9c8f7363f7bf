package main

import (
	"encoding/json"
	"encoding/xml"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"crosstalk/canary"
	"crosstalk/internal/base/keys"
	"crosstalk/internal/sim"
	"crosstalk/internal/testkit/teststore"
	"crosstalk/store"
)

func TestCheckExitsWithTheVerdict(t *testing.T) {
	t.Parallel()
	teststore.EachConfig(t, func(t *testing.T, where store.Config) {
		engine, url := simulator(t, sim.Config{Mode: sim.Copy})
		path := writeConfig(t, where, url, "")
		code, stdout, stderr := execute(t, "check", "--config", path)
		if code != 0 {
			t.Fatalf("healthy: exit %d\n%s%s", code, stdout, stderr)
		}
		wantAll(t, stdout, "SCENARIO", "past 16.4k", "PASS", "Not tested", "intrusive")
		wantAll(t, stderr, "probes planned")
		for _, s := range []canary.Scenario{canary.Ladder, canary.Cancel, canary.Capacity, canary.Pressure} {
			if n := strings.Count(stdout, s.Info().Does); n != 1 {
				t.Errorf("%s is explained %d times, want once:\n%s", s, n, stdout)
			}
		}
		wantAll(t, stdout, canary.Pass.Meaning())
		wantNone(t, stdout, canary.Leak.Meaning(), " \n")

		engine.SetFaults(sim.Cloudflare)
		code, stdout, stderr = execute(t, "check", "--config", path, "--format", "json")
		var result jsonResult
		teststore.Must(t, json.Unmarshal([]byte(stdout), &result))
		i := slices.IndexFunc(result.Findings, func(f jsonFinding) bool { return f.Kind == canary.CrossTenantLeak && f.Target == "prod" })
		if code != 1 || result.Verdict != canary.Leak || result.Probes == 0 || i < 0 {
			t.Fatalf("faulty: exit %d\n%s", code, stdout)
		}
		wantNone(t, stdout+stderr, alphaKey, bravoKey, sim.AdminKey, "spelling list")

		_, stdout, _ = execute(t, "incident", "list", "--config", path)
		wantNone(t, stdout, "cross_tenant_leak") // Only serve opens incidents.

		probe := strconv.Itoa(int(result.Findings[i].ProbeID))
		_, stdout, _ = execute(t, "replay", probe, "--print", "--config", path)
		wantAll(t, stdout, "spelling list")
		if code, stdout, _ = execute(t, "replay", probe, "--config", path); code != 1 && code != 3 {
			t.Errorf("replay of the fault: exit %d\n%s", code, stdout)
		}
		engine.SetFaults()
		if code, stdout, _ = execute(t, "replay", probe, "--config", path); code != 0 {
			t.Errorf("replay once mended: exit %d\n%s", code, stdout)
		}
	})
}

func TestCheckNeedsNoFile(t *testing.T) {
	t.Parallel()
	_, url := simulator(t, sim.Config{Faults: []sim.Fault{"shared-prefix"}})
	code, stdout, _ := execute(t, "check", "--url", url, "--model", "sim", "--key", alphaKey+","+bravoKey, "--data-dir", t.TempDir(), "--format", "junit")
	var suites struct {
		Suites []junitSuite `xml:"testsuite"`
	}
	teststore.Must(t, xml.Unmarshal([]byte(stdout), &suites))
	if code != 3 || len(suites.Suites) != 1 || suites.Suites[0].Failures != 2 {
		t.Errorf("exit %d, want 3, with the verdict and the prefix scenario failed:\n%s", code, stdout)
	}
}

func TestDeadHostIsBlind(t *testing.T) {
	t.Parallel()
	gone := httptest.NewServer(http.NotFoundHandler())
	gone.Close()
	for _, more := range []string{"", "    context_tokens: 4096\n"} {
		code, stdout, _ := execute(t, "check", "--config", writeConfig(t, embedded(t), gone.URL, more))
		if wantAll(t, stdout, "BLIND", canary.Blind.Meaning()); code != 4 {
			t.Errorf("exit %d, want 4", code)
		}
	}
}

func TestEchoedKeyAppearsNowhere(t *testing.T) {
	t.Parallel()
	url := serveHandler(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		key := r.Header.Get("Authorization")[len("Bearer "):]
		w.Header().Set("X-Request-Id", key)
		w.WriteHeader(http.StatusUnauthorized)
		fmt.Fprintf(w, `{"error":{"message":"a stranger's words about %s","code":%q}}`, key, key)
	}))
	where := embedded(t)
	path := writeConfig(t, where, url, "    context_tokens: 4096\n")
	code, stdout, stderr := execute(t, "check", "--config", path)
	if wantNone(t, stdout+stderr, alphaKey, bravoKey, "stranger's words"); code != 4 {
		t.Errorf("exit %d, want 4", code)
	}
	_, stdout, stderr = execute(t, "check", "--config", path, "--show-replies")
	wantAll(t, stderr, "stranger's words")
	wantNone(t, stdout+stderr, alphaKey, bravoKey)

	files, err := filepath.Glob(filepath.Join(where.DataDir, "crosstalk.db*"))
	teststore.Must(t, err)
	for _, file := range files {
		data, err := os.ReadFile(file)
		teststore.Must(t, err)
		wantNone(t, string(data), alphaKey, bravoKey, "stranger's words")
	}
}

func TestWrongConfigExitsTwoAndSaysWhere(t *testing.T) {
	t.Parallel()
	path := writeConfig(t, embedded(t), "http://127.0.0.1:1", "    shedule: \"@daily\"\n")
	for _, command := range []string{"validate", "check", "serve", "plan"} {
		code, _, stderr := execute(t, command, "--config", path)
		if wantAll(t, stderr, path+":10", "shedule", "schedule"); code != couldNotRun {
			t.Errorf("%s: exit %d, want 2", command, code)
		}
	}
}

func TestAnotherSecretKeyIsRefused(t *testing.T) {
	t.Parallel()
	teststore.EachConfig(t, func(t *testing.T, where store.Config) {
		teststore.Must(t, teststore.Open(t, where).Close())
		teststore.Must(t, os.WriteFile(keys.File(where.DataDir), []byte(keys.Generate()), 0o600))
		code, _, stderr := execute(t, "serve", "--config", writeConfig(t, where, "http://127.0.0.1:1", ""))
		if wantAll(t, stderr, "does not match", "CROSSTALK_SECRET_KEY"); code != couldNotRun {
			t.Errorf("exit %d, want 2", code)
		}
	})
}

func TestPlanSendsNoProbe(t *testing.T) {
	t.Parallel()
	engine, url := simulator(t, sim.Config{})
	code, stdout, stderr := execute(t, "plan", "--config", writeConfig(t, embedded(t), url, "    budget: \"$1\"\n    price: {input: 2, output: 8}\n"))
	wantAll(t, stdout, "window of 16.4k", "@every 5m", "$1.00 a day, less than the schedules need", "8.19k–16.4k", "every day")
	if sent := engine.Stats().Requests; code != 0 || sent != 0 {
		t.Errorf("exit %d after %d probes, want 0 and none\n%s", code, sent, stderr)
	}
}
