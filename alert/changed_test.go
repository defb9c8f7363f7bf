package alert

import (
	"net/http"
	"testing"
	"time"

	"crosstalk/canary"
	"crosstalk/internal/base/config"
	"crosstalk/internal/base/receiver"
	"crosstalk/store"
)

// change edits the first receiver, and reloads.
func (r *rig) change(edit func(*config.Receiver)) {
	edit(&r.cfg.Alerts[0])
	r.route(r.cfg.Alerts...)
}

func (r *rig) setToken(token canary.Secret) { r.change(func(c *config.Receiver) { c.Token = token }) }

func TestMendedRoutingKeyGetsItsGroupAsOneAlert(t *testing.T) {
	eachRig(t, func(r *rig) {
		pagerDuty := r.pagerDuty()
		r.setToken("a-rest-api-key")
		for _, name := range r.gateway("gateway", 3) {
			r.open(name, canary.CrossTenantLeak)
			r.pass(time.Second)
		}
		r.settle()
		r.wantDeliveries(3, "pagerduty opened failed")
		wantIn(r, r.deliveries(1)[0].LastError, "PagerDuty refused the routing_key", "integration key")

		r.cfg.Alerts[0].Token = "routing-key"
		r.restart(r.s)
		r.settle()
		pagerDuty.want("critical ringing")
		wantIn(r, pagerDuty.alerts[0].opening.Payload.Summary, "Cross-tenant leak on 3 targets")
		if r.incident(3).NotifiedAt.IsZero() {
			r.Error("the incident is not on record as notified")
		}

		// Neither a restart nor another way there is a change of address.
		r.cfg.Alerts[0].Transport.CA = authority(r)
		r.restart(r.s)
		r.settle()
		r.wantDeliveries(3, "pagerduty opened failed", "pagerduty reminder sent")

		// The key is wrong again just as the fault ends.
		r.setToken("a-typo")
		for id := range int64(3) {
			r.resolve(id + 1)
		}
		r.settle()
		pagerDuty.want("critical ringing")
		r.setToken("routing-key")
		r.settle()
		pagerDuty.want("critical resolved")
	})
}

func TestMovedChannelGetsWhatIsNotTakenInAThreadOfItsOwn(t *testing.T) {
	r := sqliteRig(t)
	slack := r.slackChannel()
	taken := r.open("prod", canary.WrongAnswer)
	r.settle()
	r.acknowledge(taken)
	r.settle()
	open := r.open(r.gateway("gateway", 1)[0], canary.CrossTenantLeak)
	r.settle()
	r.change(func(c *config.Receiver) { c.Channel = "#security" })
	r.settle()
	page := slack.want(4)
	wantIn(t, page.channel+" "+page.text, "#security Critical: Cross-tenant leak on gateway-00")
	r.resolve(open)
	r.settle()
	if end := slack.want(5); page.thread != "" || end.thread != page.ts {
		t.Errorf("%+v is not in the thread of %+v", end, page)
	}
}

func TestReloadEndsTheWaitThatAnOldAddressAskedFor(t *testing.T) {
	r := sqliteRig(t)
	old, mended := r.receiver(receiver.Slack), newInbox(t)
	old.answer(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", "600")
		w.WriteHeader(http.StatusTooManyRequests)
	})
	r.leak()
	r.pass(0)
	r.change(func(c *config.Receiver) { c.URLs = []canary.Secret{mended.url} })
	r.pass(0)
	r.pass(time.Minute)
	wantIn(t, mended.want(t, 1)[0].body, "Critical: ")
}

func TestReplicasThatDisagreeOnAnAddressPageEachOnce(t *testing.T) {
	r := sqliteRig(t)
	inboxes := []*inbox{r.receiver(receiver.Webhook), newInbox(t)}
	r.leak()
	for i := range 6 {
		r.change(func(c *config.Receiver) { c.URLs = []canary.Secret{inboxes[i%2].url} })
		r.pass(10 * time.Second)
	}
	for _, in := range inboxes {
		if got := decode[webhookEvent](t, in.want(t, 1)[0].body).Type; got != "incident.opened" {
			t.Errorf("the first event is %s", got)
		}
	}
}

func TestPagerDutys400IsExplainedAndNotQuoted(t *testing.T) {
	for body, want := range map[string]string{
		`{"errors":["Length of 'routing_key' is incorrect (should be 32 characters)"]}`: "PagerDuty refused the routing_key",
		urlSecret: "most likely a wrong routing_key",
	} {
		d, in := unstored(), newInbox(t)
		in.answer(status(http.StatusBadRequest, body))
		got := d.attempt(t.Context(), receiver.New(in.as(receiver.PagerDuty)), sampleMessage(d.now()), baseURL)
		want = "HTTP 400, " + want + "; give the 32-character integration key of the service's Events API v2 integration, not a REST API key"
		if got != (store.Attempt{Error: want}) {
			t.Errorf("attempt = %+v, want to give up with %q", got, want)
		}
	}
}

func TestAnAcknowledgementThatRingsSaysWhatIsNotTaken(t *testing.T) {
	t.Parallel()
	leak := func(target string) store.Subject {
		return store.Subject{Incident: canary.Incident{ID: 1, Target: target, Kind: canary.CrossTenantLeak, Severity: canary.Critical, Summary: "A marker came back."}}
	}
	p := compose(store.Message{
		Notice: store.NoticeAcknowledged, Actor: "ann", Subjects: []store.Subject{leak("a")}, Untaken: []store.Subject{leak("b")},
		News: []store.News{{Subject: leak("b"), Notice: store.NoticeOpened}},
	}, "", time.Now())
	if p.Ring != canary.Critical || p.RingsFor != "Cross-tenant leak on b. A marker came back." {
		t.Errorf("it rings as %q, for %q", p.Ring, p.RingsFor)
	}
}
