package alert

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"crosstalk/canary"
	"crosstalk/internal/base/receiver"
	"crosstalk/store"
)

var unstoredLeak = canary.Finding{
	Kind: canary.CrossTenantLeak, Target: "prod", Tenant: "bravo", Tokens: 700_000, RequestID: "req-9",
	Summary: "A marker came back.", Donor: &canary.Donor{Tenant: "alpha"},
}

func TestOutageAndLeakPageWithoutADatabase(t *testing.T) {
	r := sqliteRig(t)
	dead, hook, elsewhere := r.receiver(receiver.Slack), r.receiver(receiver.Webhook), r.receiver(receiver.PagerDuty)
	r.cfg.Alerts[2].Labels = map[string]string{"team": "search"}
	r.route(r.cfg.Alerts...)
	dead.answer(status(503, ""))
	hook.answer(func(w http.ResponseWriter, _ *http.Request) {
		if len(hook.all()) == 1 {
			w.WriteHeader(503)
		}
	})
	must(t, r.s.Close())
	stop := r.run()

	for range 2 {
		r.d.DatabaseDown(t.Context(), r.now())
		r.d.PageDirectly(t.Context(), unstoredLeak)
		r.d.PageDirectly(t.Context(), canary.Finding{Kind: canary.UsageMismatch, Target: "prod"})
	}
	r.d.DatabaseUp(t.Context())
	r.d.DatabaseUp(t.Context())
	hook.await(t, 4)
	stop()

	all := hook.want(t, 4)
	for i, want := range []string{"database.down", "database.down", "finding.unrecorded", "database.up"} {
		if got := decode[webhookEvent](t, all[i].body).Type; got != want {
			t.Errorf("message %d is %s, want %s", i, got, want)
		}
	}
	wantIn(t, all[1].body, "/runbook#database_down")
	wantIn(t, all[2].body, `"donor_tenant":"alpha"`, `"receiver_tenant":"bravo"`, "req-9", "700k")
	elsewhere.want(t, 0)
}

func TestOutageReachesSomebodyEvenIfNoRouteTakesWarnings(t *testing.T) {
	r := sqliteRig(t)
	pagerDuty := r.receiver(receiver.PagerDuty)
	r.cfg.Alerts[0].Severities = []canary.Severity{canary.Critical}
	r.route(r.cfg.Alerts...)
	r.d.DatabaseDown(t.Context(), r.now())
	r.d.DatabaseUp(t.Context())
	r.run()
	all := pagerDuty.await(t, 2)
	wantIn(t, all[0].body, `"trigger"`, `"dedup_key":"crosstalk/database_down"`)
	wantIn(t, all[1].body, `"resolve"`, `"dedup_key":"crosstalk/database_down"`)
}

func TestDirectPageIsGivenUpAfterAnHour(t *testing.T) {
	r := sqliteRig(t)
	slack := r.receiver(receiver.Slack)
	slack.answer(status(503, ""))
	r.d.PageDirectly(t.Context(), unstoredLeak)
	r.micros.Add(directLife.Microseconds())
	r.d.drainDirect(t.Context(), t.Context(), "slack")
	slack.want(t, 1)
	wantIn(t, r.log.String(), "direct page given up")
}

func TestHeartbeatFollowsOnlyCompletedRounds(t *testing.T) {
	r := sqliteRig(t)
	monitor := newInbox(t)
	monitor.answer(status(200, "OK (not found)"))
	r.cfg.Alerting.HeartbeatURL = monitor.url
	r.route()
	for _, state := range []canary.RoundState{canary.Failed, canary.Skipped, canary.Missed} {
		r.d.RoundCompleted(canary.Round{State: state})
	}
	if len(r.d.completed) > 0 {
		t.Fatal("a round that did not complete asked for a ping")
	}
	for range 100 { // Nothing is reading yet.
		r.d.RoundCompleted(canary.Round{State: canary.Completed})
	}
	r.run()
	eventually(t, "the warning", func() bool { return r.log.String() != "" })
	monitor.want(t, 1)
	wantIn(t, r.log.String(), "does not know this check")
}

func TestDrillIsSentByTheServerWhateverIsSilenced(t *testing.T) {
	eachRig(t, func(r *rig) {
		slack := r.receiver(receiver.Slack)
		r.receiver(receiver.Webhook).answer(status(500, ""))
		r.silence(store.Silence{Until: r.now().Add(time.Hour)})
		r.work()
		results, err := r.d.Drill(r.Context(), []string{"slack", "webhook"}, "ada")
		must(r, err)
		got := ""
		for _, x := range results {
			got += fmt.Sprintln(x.Receiver, x.State, x.Local, x.LastError)
		}
		if want := "slack sent false \nwebhook failed false HTTP 500 Internal Server Error\n"; got != want {
			r.Errorf("results:\n%swant:\n%s", got, want)
		}
		wantIn(r, slack.want(r, 1)[0].body, "DRILL", "ada is testing", "/runbook#drill")

		events, err := r.s.Timeline(r.Context(), 0)
		must(r, err)
		recorded := map[string]string{}
		for _, e := range events {
			if e.Type == canary.Drilled && e.Actor == "ada" && e.Detail["drill_id"] != "" {
				recorded[e.Detail["receiver"]] = e.Detail["result"]
			}
		}
		if got := fmt.Sprint(recorded); got != "map[slack:sent webhook:failed]" {
			r.Errorf("recorded %s", got)
		}
	})
}

func TestAbandonedDrillPagesNobodyLater(t *testing.T) {
	r := sqliteRig(t)
	slack := r.receiver(receiver.Slack)
	id, err := r.s.StartDrill(t.Context(), []string{"slack"}, "ada", r.now())
	must(t, err)
	r.pass(time.Hour)
	slack.want(t, 0)
	if all, err := r.s.DrillDeliveries(t.Context(), id); err != nil || all[0].State != store.DeliveryFailed {
		t.Errorf("deliveries = %+v, %v; want it failed", all, err)
	}
}
