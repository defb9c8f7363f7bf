package web

import (
	"errors"
	"os"
	"regexp"
	"testing"
	"time"

	"crosstalk/canary"
	"crosstalk/internal/testkit/teststore"
	"crosstalk/store"
)

func TestMetricsCountProbesAndReadTheStore(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.store.SetRouting(store.Routing{Routes: []store.Route{{Receiver: "pager"}}})
	s.pass(s.target, time.Now().Add(-10*time.Minute))
	s.leak()
	s.reloadError = errors.New("line 3 is wrong")
	probe := teststore.Right(s.store, teststore.Intent(canary.Round{Target: "prod"}, "alpha", 400, time.Now()), "").Probe
	s.metrics.ObserveProbe(probe)
	probe.Outcome = canary.Outcome{Receipt: canary.Receipt{Status: canary.Cancelled, Usage: canary.Usage{Prompt: -5}}}
	s.metrics.ObserveProbe(probe)
	probe.Outcome.Status = canary.Unsent
	s.metrics.ObserveProbe(probe)
	s.metrics.ObserveFinding(canary.Finding{Target: "prod", Kind: canary.CrossTenantLeak})
	s.metrics.ObserveRound(canary.Round{Target: "prod", Kind: canary.DeepRound, State: canary.Completed})

	scrape := s.get("/metrics")
	mustHold(t, scrape,
		`crosstalk_target_verdict{target="prod",verdict="leak"} 1`,
		`crosstalk_coverage_age_seconds{depth="deep",target="prod"} 6`,
		`crosstalk_target_paused{target="prod"} 0`,
		`crosstalk_probes_total{scenario="ladder",target="prod",verdict="pass"} 1`,
		`crosstalk_probes_total{scenario="ladder",target="prod",verdict="none"} 1`,
		`crosstalk_probe_statuses_total{status="cancelled",target="prod"} 1`,
		`crosstalk_answers_total{answer="right",target="prod"} 1`,
		`crosstalk_tokens_total{direction="prompt",target="prod"} 400`,
		`crosstalk_probe_duration_seconds_sum{target="prod"} 0.05`,
		`crosstalk_first_token_seconds_sum{target="prod"} 0.019`,
		`crosstalk_rounds_total{kind="deep",state="completed",target="prod"} 1`,
		`crosstalk_findings_total{kind="cross_tenant_leak",target="prod"} 1`,
		`crosstalk_decoy_hits_total 0`,
		`crosstalk_findings_total{kind="wrong_answer",target="prod"} 0`,
		`crosstalk_incidents_unresolved{kind="cross_tenant_leak",severity="critical",target="prod"} 1`,
		`crosstalk_budget_used_ratio{target="prod"} 0`,
		`crosstalk_deliveries_pending{receiver="pager"} 1`,
		`crosstalk_delivery_oldest_pending_seconds{receiver="pager"} `,
		"crosstalk_database_up 1", "crosstalk_config_reload_ok 0", "crosstalk_build_info{version=",
	)
	manual, err := os.ReadFile("../docs/ui.md")
	teststore.Must(t, err)
	for _, m := range regexp.MustCompile(`# TYPE (crosstalk_\w+)`).FindAllStringSubmatch(scrape, -1) {
		mustHold(t, string(manual), "`"+m[1]+"`")
	}

	s.serve(teststore.Target("other"))
	mustLack(t, s.get("/metrics"), `_total{target="prod"`, `target="prod",verdict`, `crosstalk_tokens_total`)
}

func TestWithoutItsDatabaseNothingLooksHealthy(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.pass(s.target, time.Now())
	s.get("/readyz")
	s.unready = true
	s.expect(503, "GET /readyz", "")
	s.unready = false

	teststore.Must(t, s.store.Close())
	s.get("/healthz")
	mustHold(t, s.expect(503, "GET /readyz", ""), "database")
	mustLack(t, s.expect(500, "GET /", ""), "sql:")
	mustHold(t, s.get("/metrics"), "crosstalk_database_up 0", `crosstalk_target_verdict{target="prod",verdict="blind"} 1`)
	s.get("/runbook") // It says what to do about this.
}
