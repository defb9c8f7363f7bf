package alert

import (
	"fmt"
	"testing"
	"time"

	"crosstalk/canary"
	"crosstalk/internal/base/config"
	"crosstalk/internal/base/receiver"
	"crosstalk/internal/testkit/teststore"
	"crosstalk/store"
)

func TestWarningAlertsOnlyIfItLasts(t *testing.T) {
	eachRig(t, func(r *rig) {
		slack := r.receiver(receiver.Slack)
		r.find(canary.UsageMismatch)
		r.find(canary.UnsafeVersion)
		r.pass(alertAfter - time.Second)
		r.wantDeliveries(1, "slack opened waiting")
		r.clear(canary.UsageMismatch)
		r.pass(time.Second)
		r.pass(2 * time.Hour) // A warning has no reminders.
		r.clear(canary.UnsafeVersion)
		r.pass(0)
		r.wantDeliveries(1, "slack opened dropped")
		r.wantDeliveries(2, "slack opened sent", "slack resolved sent")
		wantIn(r, slack.want(r, 2)[1].body, "Resolved: Unsafe engine version on prod", "no longer seen")
	})
}

func TestKindMadeCriticalPagesAtOnceAndWaitsForAPerson(t *testing.T) {
	eachRig(t, func(r *rig) {
		r.cfg.Alerting.Severity = map[canary.Kind]canary.Severity{canary.CapacityMismatch: canary.Critical}
		slack := r.receiver(receiver.Slack)
		r.find(canary.CapacityMismatch)
		r.pass(0)
		wantIn(r, slack.want(r, 1)[0].body, "Critical: Capacity mismatch on prod")
		r.clear(canary.CapacityMismatch)
		r.pass(0)
		wantIn(r, slack.want(r, 2)[1].body, "no longer seen")
		if got := r.incident(1).State(); got != canary.IncidentOpen {
			r.Errorf("state = %s, want open", got)
		}
	})
}

func TestRoutesBySeverityAndLabels(t *testing.T) {
	eachRig(t, func(r *rig) {
		in := newInbox(r)
		named := func(name string, severity canary.Severity, team string) config.Receiver {
			receiver := in.as(receiver.Slack)
			receiver.Name, receiver.Severities, receiver.Labels = name, []canary.Severity{severity}, map[string]string{"team": team}
			return receiver
		}
		r.route(named("pages", canary.Critical, "inference"), named("tickets", canary.Warning, "inference"), named("other", canary.Critical, "search"))
		r.leak()
		r.find(canary.SharedCache)
		r.pass(alertAfter)
		r.wantDeliveries(1, "pages opened sent")
		r.wantDeliveries(2, "tickets opened sent")
	})
}

func TestRemindersRepeatUntilAcknowledged(t *testing.T) {
	eachRig(t, func(r *rig) {
		slack := r.receiver(receiver.Slack)
		r.leak()
		r.pass(0)
		r.leak() // A further finding joins quietly.
		r.pass(29 * time.Minute)
		slack.want(r, 1)
		r.pass(time.Minute)
		r.pass(30 * time.Minute)
		wantIn(r, slack.want(r, 3)[2].body, "Not yet acknowledged: Cross-tenant leak on prod", "req-2")
		must(r, r.s.Acknowledge(r.Context(), 1, "ada", r.now()))
		r.pass(0)
		r.pass(5 * time.Hour)
		r.wantDeliveries(1, "slack opened sent", "slack reminder sent", "slack reminder sent", "slack acknowledged sent")
	})
}

func TestWarningsRemindDaily(t *testing.T) {
	eachRig(t, func(r *rig) {
		slack := r.receiver(receiver.Slack)
		r.find(canary.SharedCache)
		r.pass(alertAfter)
		r.pass(23 * time.Hour)
		slack.want(r, 1)
		r.pass(time.Hour)
		slack.want(r, 2)
	})
}

func TestReceiversFollowTheConfig(t *testing.T) {
	eachRig(t, func(r *rig) {
		r.receiver(receiver.Slack)
		r.leak()
		r.route()
		r.receiver(receiver.Webhook)
		r.pass(time.Minute)
		r.wantDeliveries(1, "slack opened pending", "webhook opened sent")
		r.pass(10 * time.Minute)
		r.wantDeliveries(1, "slack opened failed", "webhook opened sent")
	})
}

func (r *rig) silence(m store.Silence) int64 {
	m.Author, m.Reason = "ada", "upgrade"
	m, err := r.s.AddSilence(r.Context(), m, r.now())
	must(r, err)
	return m.ID
}

func TestMaintenanceWindowSendsWhatOutlastsIt(t *testing.T) {
	eachRig(t, func(r *rig) {
		slack := r.receiver(receiver.Slack)
		r.silence(store.Silence{Labels: map[string]string{"team": "inference"}, From: r.now().Add(time.Hour), Until: r.now().Add(3 * time.Hour)})
		r.silence(store.Silence{Labels: map[string]string{"team": "search"}, Until: r.now().Add(9 * time.Hour)})
		r.silence(store.Silence{Target: "prod", Kind: canary.Blindness, Until: r.now().Add(9 * time.Hour)})
		r.find(canary.WrongAnswer)
		r.pass(0)
		slack.want(r, 1) // The window has not begun.

		r.pass(time.Hour)
		r.leak()
		r.find(canary.UsageMismatch)
		r.conclude("It starts at 681k tokens.")
		r.pass(time.Hour)
		r.wantDeliveries(1, "slack opened sent", "slack reminder silenced")
		r.wantDeliveries(2, "slack opened silenced")
		r.wantDeliveries(3, "slack opened silenced")
		if backlog, err := r.s.PendingDeliveries(r.Context()); err != nil || backlog[0].Count != 0 {
			r.Errorf("backlog = %+v, %v; what is silenced is not late", backlog, err)
		}

		r.clear(canary.UsageMismatch)
		must(r, r.s.Resolve(r.Context(), 1, "ada", canary.Fixed, "", r.now()))
		r.pass(0)
		r.wantDeliveries(1, "slack opened sent", "slack reminder dropped", "slack resolved sent")
		r.pass(time.Hour)
		r.wantDeliveries(3, "slack opened dropped")
		wantIn(r, slack.want(r, 3)[2].body, "Cross-tenant leak", "It starts at 681k tokens.")
	})
}

func TestSilenceStopsRetriesUntilItIsEnded(t *testing.T) {
	eachRig(t, func(r *rig) {
		slack := r.receiver(receiver.Slack)
		slack.answer(status(500, ""))
		r.leak()
		r.pass(0)
		slack.answer(nil)
		id := r.silence(store.Silence{Target: "prod", Until: r.now().Add(time.Hour)})
		must(r, r.s.Acknowledge(r.Context(), 1, "ada", r.now()))
		r.pass(time.Minute)
		r.wantDeliveries(1, "slack opened silenced", "slack acknowledged pending")
		must(r, r.s.EndSilence(r.Context(), id, "ada", r.now()))
		r.pass(0)
		r.wantDeliveries(1, "slack opened sent", "slack acknowledged sent")
	})
}

func TestGatewayOutageAcrossFortyTargetsIsOneMessageEachWay(t *testing.T) {
	eachRig(t, func(r *rig) {
		slack, pagerDuty := r.receiver(receiver.Slack), r.receiver(receiver.PagerDuty)
		var fleet []canary.Target
		for i := range 40 {
			fleet = append(fleet, teststore.Target(fmt.Sprintf("model-%02d", i)))
		}
		r.serve(fleet...)
		// Each target notices at its own slot of a five-minute interval.
		sweep := func(trouble string) {
			for i, target := range fleet {
				r.endRound(target, func(s *canary.State) store.Aftermath { s.Trouble = trouble; return store.Aftermath{} })
				if i%4 == 3 {
					r.pass(30 * time.Second)
				}
			}
			for range 40 {
				r.pass(30 * time.Second)
			}
		}
		sweep("The endpoint answered 502.")
		wantIn(r, slack.want(r, 1)[0].body, "Blind on 40 targets", "model-00, model-01", "model-39: The endpoint answered 502.")
		sweep("")
		wantIn(r, slack.want(r, 2)[1].body, "Resolved: Blind on 40 targets")
		events := pagerDuty.want(r, 2)
		if trigger, resolve := decode[pagerDutyEvent](r, events[0].body), decode[pagerDutyEvent](r, events[1].body); resolve.Action != "resolve" || resolve.DedupKey != trigger.DedupKey {
			r.Errorf("%+v does not resolve %+v", resolve, trigger)
		}
		r.wantDeliveries(40, "slack opened sent", "pagerduty opened sent", "slack resolved sent", "pagerduty resolved sent")
	})
}

func TestSharedPageStandsUntilItsLastTargetRecovers(t *testing.T) {
	r := sqliteRig(t)
	slack, pagerDuty := r.receiver(receiver.Slack), r.receiver(receiver.PagerDuty)
	r.serve(teststore.Target("staging"))
	r.pause(false)
	trouble := func(i int, text string) {
		r.endRound(r.cfg.Targets[i], func(s *canary.State) store.Aftermath {
			// A target that never gets as far as a plan would soon be blind again.
			s.Trouble, s.Cells = text, []canary.Cell{{Scenario: canary.Burst, Every: 24 * time.Hour, Within: 36 * time.Hour, PlannedAt: r.now()}}
			return store.Aftermath{}
		})
	}
	wait := func() {
		for range 6 {
			r.pass(5*time.Minute + time.Second)
		}
	}
	trouble(0, "Down.")
	trouble(1, "Down.")
	wait()
	trouble(1, "")
	wait()
	wantIn(t, slack.want(t, 2)[1].body, "Resolved: Blind on staging")
	pagerDuty.want(t, 1)
	trouble(0, "")
	wait()
	wantIn(t, pagerDuty.want(t, 2)[1].body, `"resolve"`)
}
