package alert

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"crosstalk/canary"
	"crosstalk/internal/base/receiver"
	"crosstalk/internal/testkit/teststore"
	"crosstalk/store"
)

// gateway serves n paused targets behind one address, and returns their names.
func (r *rig) gateway(host string, n int) (names []string) {
	var targets []canary.Target
	for i := range n {
		t := teststore.Target(fmt.Sprintf("%s-%02d", host, i))
		t.URL, t.Labels = "https://"+host+".example/v1", map[string]string{"gateway": host}
		targets, names = append(targets, t), append(names, t.Name)
	}
	r.serve(targets...)
	for _, name := range names {
		must(r, r.s.SetPaused(r.Context(), name, true, "ada", "", r.now()))
	}
	return names
}

// open records a finding of each kind on a target, and returns the id of the latest incident.
func (r *rig) open(target string, kinds ...canary.Kind) int64 {
	r.Helper()
	r.micros.Add(1000)
	b := store.Batch{Round: canary.Round{Target: target}}
	for _, kind := range kinds {
		b.Findings = append(b.Findings, canary.Finding{Kind: kind, Target: target, At: r.now(), Scenario: canary.Burst, Summary: "It is amiss."})
	}
	must(r, r.s.Record(r.Context(), b, r.now()))
	return r.list(store.IncidentFilter{Limit: 1})[0].ID
}

func (r *rig) list(f store.IncidentFilter) []canary.Incident {
	all, err := r.s.Incidents(r.Context(), f)
	must(r, err)
	return all
}

func (r *rig) acknowledge(id int64) { must(r, r.s.Acknowledge(r.Context(), id, "ada", r.now())) }
func (r *rig) resolve(id int64) {
	must(r, r.s.Resolve(r.Context(), id, "ada", canary.Fixed, "", r.now()))
}

// settle lets what is due leave, and what waits for the rest of an action.
func (r *rig) settle() {
	r.Helper()
	r.pass(0)
	r.pass(6 * time.Second)
}

// wait moves the clock in steps, as a running service would see it move.
func (r *rig) wait(d time.Duration) {
	r.Helper()
	for range 5 {
		r.pass(d / 5)
	}
}

func (r *rig) timeline(id int64) (text string) {
	events, err := r.s.Timeline(r.Context(), id)
	must(r, err)
	for _, e := range events {
		text += e.Text + "\n"
	}
	return text
}

func TestOneLeakBehindAGatewayIsOnePage(t *testing.T) {
	eachRig(t, func(r *rig) {
		slack, pagerDuty, hook := r.slackChannel(), r.pagerDuty(), r.receiver(receiver.Webhook)
		fleet := r.gateway("gateway", 20)
		r.open(fleet[0], canary.CrossRequestLeak, canary.CrossTenantLeak, canary.CapacityMismatch)
		r.pass(0)
		page := slack.want(1)
		wantIn(r, page.text, "Critical: Cross-tenant leak on gateway-00, and 1 related", "Do first", "/incidents/2|", "/incidents?group=1|")
		pagerDuty.want("critical ringing")
		wantIn(r, fmt.Sprint(pagerDuty.alerts[0].opening.Links), baseURL+"/incidents?group=1")

		r.leak() // Another endpoint, in the same second.
		r.settle()
		wantIn(r, slack.want(2).text, "Critical: Cross-tenant leak on prod")
		pagerDuty.want("critical ringing", "critical ringing")
		r.acknowledge(4)
		r.pass(time.Second)
		const unrelated = 2

		// Each target finds it at its own slot, and its follow-up concludes.
		for i, name := range fleet[1:] {
			r.open(name, canary.CrossTenantLeak)
			c := &canary.Conclusion{Kinds: []canary.Kind{canary.CrossTenantLeak}, Text: "It starts at 681k tokens."}
			r.endRound(r.cfg.Targets[i+2], func(*canary.State) store.Aftermath { return store.Aftermath{Conclusion: c} })
			if i%5 == 0 {
				r.pass(50 * time.Second)
			}
			if i == 10 {
				r.restart(r.s)
			}
		}
		r.pass(0)
		r.pass(time.Minute)
		update := slack.want(unrelated + 2)
		wantIn(r, update.text, append(fleet[1:], "Update: Cross-tenant leak on 20 targets", "It starts at 681k tokens.", "/incidents?group=1|")...)
		if update.thread != page.ts || !update.inChannel {
			r.Errorf("the update is %+v, want it in the page's thread and in the channel", update)
		}
		r.wait(22 * time.Minute)
		wantIn(r, slack.want(unrelated+3).text, "Also found: Capacity mismatch on gateway-00")
		pagerDuty.want("critical ringing", "critical acknowledged")

		group, opened := r.list(store.IncidentFilter{GroupID: 1}), 0
		for _, req := range hook.all() {
			e := decode[webhookEvent](r, req.body)
			if e.Type == "incident.opened" && len(e.Data.Incidents) == 1 && e.Data.GroupID == 1 && e.Data.Incidents[0].GroupID == 1 {
				opened++
			}
		}
		if len(group) != 22 || opened != 22 {
			r.Errorf("the webhook heard of %d of the group's %d incidents, want 22", opened, len(group))
		}

		r.wait(10 * time.Minute)
		wantIn(r, slack.want(unrelated+4).text, "Not yet acknowledged: Cross-tenant leak on 20 targets")
		r.wait(15 * time.Minute) // Those that joined later have no reminder of their own.
		slack.want(unrelated + 4)

		r.acknowledge(2)
		r.settle()
		wantIn(r, slack.want(unrelated+5).text, "ada is on it.", "Not yet acknowledged: Cross-tenant leak on gateway-01, ")
		pagerDuty.want("critical ringing", "critical acknowledged")
		for _, act := range []struct {
			do          func(int64)
			says, state string
		}{{r.acknowledge, "Acknowledged: Cross-tenant leak on 19 targets", "acknowledged"}, {r.resolve, "Resolved: Cross-tenant leak on 20 targets", "resolved"}} {
			before := len(slack.posts)
			for i, incident := range group {
				if act.do(incident.ID); i == 5 {
					r.pass(time.Second) // A worker does not wait for the action to end.
				}
			}
			r.settle()
			wantIn(r, slack.want(before+1).text, act.says)
			pagerDuty.want("critical "+act.state, "critical acknowledged")
		}
		for _, incident := range r.list(store.IncidentFilter{GroupID: 1}) {
			if incident.NotifiedAt.IsZero() {
				r.Errorf("incident %d is not on record as notified", incident.ID)
			}
		}
	})
}

func TestCriticalIncidentPagesWhenItsGroupNoLongerRings(t *testing.T) {
	eachRig(t, func(r *rig) {
		slack, pagerDuty := r.slackChannel(), r.pagerDuty()
		fleet := r.gateway("gateway", 5)
		paged := func(target string, kind canary.Kind, messages int) int64 {
			r.Helper()
			id := r.open(target, kind)
			r.pass(time.Second)
			if p := slack.want(messages); p.thread != "" || !strings.HasPrefix(p.text, "Critical: ") || r.incident(id).GroupID != 1 {
				r.Errorf("%s on %s, of group %d, gave %+v, want a page", kind, target, r.incident(id).GroupID, p)
			}
			return id
		}
		r.open(fleet[0], canary.CapacityMismatch)
		r.pass(alertAfter)
		first := paged(fleet[1], canary.WrongAnswer, 2)
		pagerDuty.want("warning ringing", "critical ringing")

		r.acknowledge(first)
		r.pass(time.Second)
		paged(fleet[1], canary.CrossTenantLeak, 4)
		pagerDuty.want("warning ringing", "critical acknowledged", "critical ringing")

		r.silence(store.Silence{Target: fleet[1], Until: r.now().Add(time.Hour)})
		paged(fleet[2], canary.CrossTenantLeak, 5)
		pagerDuty.want("warning ringing", "critical acknowledged", "critical ringing", "critical ringing")
	})
}

func TestIncidentThatHasJoinedKeepsItsAlertRinging(t *testing.T) {
	eachRig(t, func(r *rig) {
		slack, pagerDuty := r.slackChannel(), r.pagerDuty()
		fleet := r.gateway("gateway", 2)
		first := r.open(fleet[0], canary.CrossTenantLeak)
		r.pass(0)
		second := r.open(fleet[1], canary.CrossTenantLeak)
		r.pass(0)
		r.resolve(first) // Before any update has named the second.
		r.settle()
		wantIn(r, slack.want(2).text, "Resolved: Cross-tenant leak on gateway-00", "Still open: Cross-tenant leak on gateway-01.", "Also found")
		pagerDuty.want("critical ringing")

		// A trigger whose answer was lost must not be tried again after the resolve.
		pagerDuty.loseAnswer = true
		r.open(fleet[0], canary.WrongAnswer)
		r.pass(0)
		r.pass(time.Minute)
		r.resolve(second)
		r.resolve(second + 1)
		r.settle()
		r.wait(time.Hour)
		pagerDuty.want("critical resolved")
	})
}

func TestSilencedGroupIsOnePageWhenTheSilenceEnds(t *testing.T) {
	eachRig(t, func(r *rig) {
		slack, pagerDuty := r.slackChannel(), r.pagerDuty()
		fleet := r.gateway("gateway", 4)
		mute := func() {
			r.silence(store.Silence{Labels: map[string]string{"gateway": "gateway"}, Until: r.now().Add(time.Hour)})
		}
		mute()
		for _, name := range fleet[:3] {
			r.open(name, canary.CrossTenantLeak)
		}
		r.resolve(1)
		r.pass(59 * time.Minute)
		pagerDuty.want()
		r.pass(time.Minute)
		wantIn(r, slack.want(1).text, "Critical: Cross-tenant leak on 2 targets", "gateway-01, gateway-02")

		mute()
		r.wait(45 * time.Minute)
		slack.want(1)
		r.acknowledge(2)
		r.acknowledge(3)
		r.settle()
		pagerDuty.want("critical acknowledged")
		r.resolve(2)
		r.resolve(3)
		r.settle()
		r.wait(time.Hour)
		slack.want(3)
		pagerDuty.want("critical resolved")
	})
}

func TestActingOnOneTwinAccountsForTheOthers(t *testing.T) {
	eachRig(t, func(r *rig) {
		slack, pagerDuty := r.slackChannel(), r.pagerDuty()
		const wrong, request, tenant = 1, 2, 3
		r.open("prod", canary.WrongAnswer, canary.CrossRequestLeak, canary.CrossTenantLeak, canary.UnsafeVersion)
		r.pass(0)

		r.silence(store.Silence{Target: "prod", Kind: canary.CrossRequestLeak, Until: r.now().Add(time.Minute)})
		for id, want := range map[int64]int{wrong: 1, request: 1, tenant: 0} {
			if muting, err := r.s.SilencesOfIncident(r.Context(), id, r.now()); err != nil || len(muting) != want {
				r.Errorf("incident %d is muted by %v, want %d silences (%v)", id, muting, want, err)
			}
		}
		wantIn(r, r.timeline(tenant), "It does not mute this incident")

		r.acknowledge(request)
		r.settle()
		if r.incident(wrong).AcknowledgedBy != "ada" || r.incident(tenant).AcknowledgedBy != "" {
			r.Error("an acknowledgement must cover the milder twin, and not the worse")
		}
		pagerDuty.want("critical ringing")
		r.acknowledge(tenant)
		r.wait(20 * time.Minute) // The target's warning falls due, and rings nobody.
		pagerDuty.want("critical acknowledged")

		r.resolve(tenant)
		r.settle()
		wantIn(r, slack.want(5).text, "Still open:\n• Cross-request leak on prod\n• Wrong answers on prod")
		wantIn(r, r.timeline(wrong), "Its twin, incident 3 (cross_tenant_leak), is resolved. This one is not.")

		c := &canary.Conclusion{Kinds: []canary.Kind{canary.CrossRequestLeak}, Retest: canary.RetestPassed}
		r.endRound(r.cfg.Targets[0], func(*canary.State) store.Aftermath { return store.Aftermath{Conclusion: c} })
		wantIn(r, r.timeline(wrong), "This one needs a retest of its own.")
	})
}

func TestReplicasPageOnceForAGroup(t *testing.T) {
	t.Parallel()
	teststore.EachConfig(t, func(t *testing.T, cfg store.Config) {
		r := newRig(t, teststore.Open(t, cfg))
		pagerDuty := r.pagerDuty()
		var wg sync.WaitGroup
		var replicas []*Dispatcher
		fleet := r.gateway("gateway", 3)
		for range fleet {
			r.restart(teststore.Open(t, cfg))
			replicas = append(replicas, r.d)
		}
		for i, d := range replicas {
			wg.Go(func() {
				f := canary.Finding{Kind: canary.CrossTenantLeak, Target: fleet[i], At: r.now(), Summary: "It is amiss."}
				err := d.store.Record(t.Context(), store.Batch{Round: canary.Round{Target: f.Target}, Findings: []canary.Finding{f}}, r.now())
				if err == nil {
					err = d.flush(t.Context(), "pagerduty", "")
				}
				if err != nil {
					t.Error(err)
				}
			})
		}
		wg.Wait()
		r.wait(5 * time.Minute)
		pagerDuty.want("critical ringing")
		for id := range int64(len(fleet)) {
			r.wantDeliveries(id+1, "pagerduty opened sent")
		}
	})
}

func TestFaultOnTwoHundredTargetsFitsInThreeShortMessages(t *testing.T) {
	r := sqliteRig(t)
	slack, pagerDuty := r.slackChannel(), r.pagerDuty()
	for i, name := range r.gateway("a-gateway-with-a-long-name-in-europe-west", 200) {
		if r.open(name, canary.CrossTenantLeak, canary.CapacityMismatch); i%50 == 0 {
			r.pass(55 * time.Second)
		}
	}
	r.wait(5 * time.Minute)
	r.wait(20 * time.Minute)
	slack.want(3)
	pagerDuty.want("critical ringing")
	wantIn(t, slack.posts[1].text, "Cross-tenant leak on 200 targets", " more.")
	for _, p := range slack.posts {
		if len(p.text) > 1500 || strings.Contains(p.text, "…") {
			t.Errorf("a message of %d bytes is too long, or cut:\n%s", len(p.text), p.text)
		}
	}
	if slack.limit.refusals+pagerDuty.limit.refusals > 0 {
		t.Error("a rate limit was reached")
	}
}
