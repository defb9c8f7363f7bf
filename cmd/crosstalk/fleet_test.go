package main

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"crosstalk/internal/sim"
	"crosstalk/internal/testkit/teststore"
	"crosstalk/store"
)

// gateway is a simulator with a model list that a test can change.
type gateway struct {
	url    string
	models atomic.Pointer[[]string] // Nil makes the list fail.
}

func newGateway(t *testing.T, models ...string) *gateway {
	t.Helper()
	g := &gateway{}
	g.list(models...)
	engine, _ := simulator(t, sim.Config{Keys: []string{alphaKey, bravoKey}})
	g.url = serveHandler(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch models := g.models.Load(); {
		case r.URL.Path != "/v1/models":
			engine.ServeHTTP(w, r)
		case models == nil:
			w.WriteHeader(http.StatusBadGateway)
		default:
			var entries []string
			for _, model := range *models {
				entries = append(entries, fmt.Sprintf(`{"id": %q, "max_model_len": 16384}`, model))
			}
			fmt.Fprintf(w, `{"data": [%s]}`, strings.Join(entries, ","))
		}
	}))
	return g
}

func (g *gateway) list(models ...string) { g.models.Store(&models) }

// config writes a config of cheap targets at the gateway. more holds the targets.
func (g *gateway) config(t *testing.T, where store.Config, more string) string {
	t.Helper()
	path, text := filepath.Join(t.TempDir(), "crosstalk.yaml"), fmt.Sprintf("listen: 127.0.0.1:0\ndata_dir: %q\n", where.DataDir)
	if where.Database != "" {
		text += fmt.Sprintf("database: %q\n", string(where.Database))
	}
	writeFile(t, path, text+fmt.Sprintf(`defaults:
  url: %s/v1
  exclude_above: 2000
  engine: "off"
  alert_after: 1s
  scenarios: {overflow: false, cancel: false, burst: false, return: false, lookalike: false, prefix: false, recall: false}
  tenants: [{name: alpha, key: %s}, {name: bravo, key: %s}]
%s`, g.url, alphaKey, bravoKey, more))
	// A file that is newer than the process would be read again, as one edited during its start.
	teststore.Must(t, os.Chtimes(path, time.Time{}, time.Now().Add(-time.Hour)))
	return path
}

func writeFile(t *testing.T, path, text string) {
	t.Helper()
	teststore.Must(t, os.WriteFile(path, []byte(text), 0o600))
}

// slackInbox returns the alerts section of a config, and what is posted there.
func slackInbox(t *testing.T) (string, *output) {
	t.Helper()
	posted := &output{}
	url := serveHandler(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(posted, r.Body)
		_, _ = io.WriteString(w, "ok")
	}))
	return fmt.Sprintf("alerts: [{type: slack, webhook_url: %q}]\n", url+"/hook"), posted
}

func verdictIs(target, verdict string) string {
	return fmt.Sprintf(`crosstalk_target_verdict{target=%q,verdict=%q} 1`, target, verdict)
}

func TestServeFollowsTheEndpointsModels(t *testing.T) {
	t.Parallel()
	teststore.EachConfig(t, func(t *testing.T, where store.Config) {
		g := newGateway(t, "glm-a", "glm-embed", "other")
		alerts, posted := slackInbox(t)
		path := g.config(t, where, alerts+`targets: [{name: gw, discover: {include: "glm-*", exclude: "*embed*", every: 1s}}]`)
		ui := loopbackURL.FindString(await(t, "url=", start(t, "serve", "--config", path).String))
		metrics, events := page(ui+"/metrics"), page(ui+"/api/v1/events")
		await(t, verdictIs("gw.glm-a", "pass"), metrics)

		g.list("glm-a", "glm-b", "glm-embed", "other")
		wantNone(t, await(t, verdictIs("gw.glm-b", "pass"), metrics), "glm-embed", "gw.other")
		wantAll(t, events(), `The target was added by discovery: the endpoint of template gw lists the model \"glm-b\".`)

		g.models.Store(nil)
		await(t, "the model list cannot be read", posted.String)
		g.list()
		await(t, "the model list is empty", events)
		wantAll(t, metrics(), verdictIs("gw", "blind"), verdictIs("gw.glm-a", "pass"), verdictIs("gw.glm-b", "pass"), `crosstalk_model_list_ok{template="gw"} 0`)

		g.list("glm-b")
		wantAll(t, await(t, `the endpoint no longer lists the model \"glm-a\"`, events), "The template stopped being blind")
		wantNone(t, await(t, verdictIs("gw.glm-b", "pass"), metrics), `target="gw.glm-a",verdict`, `target="gw",verdict`)

		text, err := os.ReadFile(path)
		teststore.Must(t, err)
		writeFile(t, path, strings.Replace(string(text), "exclude_above: 2000", "exclude_above: 1500", 1))
		await(t, "The config changed after an edit to a watched file: exclude_above from 2000 to 1500.", events)
	})
}

func TestCheckIsBlindWhereItCannotListTheModels(t *testing.T) {
	t.Parallel()
	g := newGateway(t, "glm-a", "glm-b")
	path := g.config(t, embedded(t), "budget: 1M\ntargets: [{name: gw, discover: true}]")
	code, stdout, stderr := execute(t, "check", "--config", path)
	if wantAll(t, stdout, "gw.glm-a", "gw.glm-b"); code != 0 {
		t.Errorf("check exited %d:\n%s%s", code, stdout, stderr)
	}
	g.list()
	code, stdout, stderr = execute(t, "check", "--config", path)
	if wantAll(t, stdout, "the model list is empty"); code != 4 {
		t.Errorf("with no model, check exited %d:\n%s%s", code, stdout, stderr)
	}
}

func TestPlanEndsWithTheFleetsTotals(t *testing.T) {
	t.Parallel()
	g := newGateway(t, "glm-a", "glm-b")
	plan := func(top string) string {
		_, stdout, _ := execute(t, "plan", "--config", g.config(t, embedded(t), top+"targets: [{name: gw, discover: true, price: 2}, {name: own, model: big, context_tokens: 8192, price: 10}]"))
		return stdout
	}
	// dollars returns the amounts on the lines that start so.
	dollars := func(text, start string) (amounts []float64) {
		for _, line := range regexp.MustCompile(`(?m)^  `+start+` .*`).FindAllString(text, -1) {
			for _, match := range regexp.MustCompile(`\$([\d,.]+)`).FindAllStringSubmatch(line, -1) {
				amount, err := strconv.ParseFloat(strings.ReplaceAll(match[1], ",", ""), 64)
				teststore.Must(t, err)
				amounts = append(amounts, amount)
			}
		}
		return amounts
	}
	near := func(what string, got, want, within float64) {
		t.Helper()
		if got < want-within || got > want+within {
			t.Errorf("%s is %v, want %v", what, got, want)
		}
	}

	free := plan("")
	wantAll(t, free, "Fleet totals: 3 targets", "TOKENS A DAY", "MONEY A MONTH")
	each, total := dollars(free, "all"), dollars(free, "Expected")
	if len(each) != 3 || len(total) != 2 {
		t.Fatalf("amounts are missing from:\n%s", free)
	}
	near("a day", total[0], each[0]+each[1]+each[2], 0.02)
	near("a month", total[1], 30.5*total[0], 0.2)

	capped := plan("budget: $2\n")
	wantAll(t, capped, "its part of the $2.00 a day of the fleet", "for lack of budget: 3 targets")
	wantNone(t, capped, "Blind")
	near("the need", dollars(capped, "The schedules would need")[0], total[0], 0.01)
	near("the most", dollars(capped, "With every budget spent")[0], 2, 0.01)
}

func TestMissingKeyFileBlindsItsTargetAlone(t *testing.T) {
	t.Parallel()
	g := newGateway(t, "sim")
	alerts, posted := slackInbox(t)
	path := g.config(t, embedded(t), alerts+fmt.Sprintf(`targets:
  - {name: lost, model: sim, schedule: "@daily", tenants: [{name: alpha, key: %s}, {name: bravo, key_file: lost.key}]}
  - {name: rotated, model: sim, schedule: 2s, tenants: [{name: alpha, key: %[1]s}, {name: bravo, key_file: rotated.key}]}
`, alphaKey))
	lost, rotated := filepath.Join(filepath.Dir(path), "lost.key"), filepath.Join(filepath.Dir(path), "rotated.key")
	writeFile(t, rotated, "sk-revoked")
	if code, _, stderr := execute(t, "validate", "--config", path); code != 2 || !strings.Contains(stderr, "cannot read lost.key") {
		t.Errorf("validate exited %d: %s", code, stderr)
	}

	log := start(t, "serve", "--config", path)
	ui := loopbackURL.FindString(await(t, "url=", log.String))
	metrics := page(ui + "/metrics")
	await(t, "cannot read lost.key", posted.String)
	writeFile(t, rotated, bravoKey)
	wantAll(t, await(t, verdictIs("rotated", "pass"), metrics), verdictIs("lost", "blind"), "crosstalk_config_reload_ok 1")

	// Its next slot is hours away, so neither of these may wait for one.
	writeFile(t, lost, bravoKey)
	await(t, verdictIs("lost", "pass"), metrics)
	teststore.Must(t, os.Remove(lost))
	await(t, verdictIs("lost", "blind"), metrics)
	wantAll(t, page(ui+"/targets/lost")(), "cannot read lost.key")
	events := page(ui + "/api/v1/events")()
	wantAll(t, events, "targets[rotated].tenants[bravo].key replaced")
	wantNone(t, events+log.String()+posted.String(), alphaKey, bravoKey, "sk-revoked")
}
