package alert

import (
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"crosstalk/canary"
	"crosstalk/docs"
	"crosstalk/internal/base/config"
	"crosstalk/internal/base/receiver"
	"crosstalk/internal/testkit/teststore"
	"crosstalk/store"
)

// unstored returns a dispatcher with a stopped clock, that can only send.
func unstored() *Dispatcher {
	d, now := New(nil, slog.New(slog.DiscardHandler)), time.Now()
	d.now = func() time.Time { return now }
	return d
}

func sampleMessage(now time.Time) store.Message {
	return store.Message{Key: "K", Opening: "K", Notice: store.NoticeOpened, Attempt: 1, CreatedAt: now, DueAt: now, Subjects: []store.Subject{{
		Incident: canary.Incident{ID: 7, Target: "prod", Kind: canary.CrossTenantLeak, Severity: canary.Critical, Summary: "A marker came back."},
	}}}
}

// liveThrough takes a leak from its opening to its resolution.
func (r *rig) liveThrough() {
	r.leak()
	r.pass(0)
	r.conclude("It starts at 681k tokens.")
	r.pass(0)
	must(r, r.s.Acknowledge(r.Context(), 1, "ada", r.now()))
	must(r, r.s.Resolve(r.Context(), 1, "ada", canary.FalseAlarm, "Test accounts share a memory.", r.now()))
	r.pass(0)
}

type slackMessage struct {
	Text   string
	Blocks []struct {
		Type   string
		Text   *slackObject
		Fields []slackObject
	}
}

type slackObject struct{ Type, Text string }

func TestFirstSlackMessageSaysAllThatOnCallNeeds(t *testing.T) {
	r := sqliteRig(t)
	slack := r.receiver(receiver.Slack)
	r.liveThrough()
	all := slack.want(t, 4)
	const want = `Critical: Cross-tenant leak on prod
A marker sent by tenant alpha came back to tenant bravo in a 700k-token probe.
Target: prod
Donor tenant: alpha
Receiver tenant: bravo
Length: 700k tokens
Request id: req-2
Scenario: ladder
How sure: Certain. A whole marker from another probe came back; by chance that happens less than once in a billion replies.
Do first: Treat it as a security incident. Take the endpoint out of service, or stop the lengths that leak, and keep the engine's logs.
<https://crosstalk.example.com/canary/incidents/1|Incident 1> · <https://crosstalk.example.com/canary/incidents?group=1|Group 1> · <https://crosstalk.example.com/canary/runbook#cross_tenant_leak|Runbook>`
	if got := decode[slackMessage](t, all[0].body).Text; got != want {
		t.Errorf("text:\n%s\nwant:\n%s", got, want)
	}
	wantIn(t, all[1].body, "Follow-up: Cross-tenant leak on prod", "It starts at 681k tokens.")
	wantIn(t, all[2].body, "ada is on it.")
	wantIn(t, all[3].body, "ada resolved it as false alarm. No retest has verified it.", "Test accounts share a memory.")
	if strings.Contains(fmt.Sprint(all), teststore.LeakedText[:12]) {
		t.Error("an alert holds reply text")
	}
}

func slackBot(in *inbox) config.Receiver {
	bot := in.as(receiver.Slack)
	bot.Token, bot.Channel = "xoxb-secret", "#oncall"
	return bot
}

func TestSlackBotThreadsUpdates(t *testing.T) {
	eachRig(t, func(r *rig) {
		slack := newInbox(r)
		slack.answer(func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprintf(w, `{"ok":true,"channel":"C1","ts":"1700000000.%06d"}`, 100*len(slack.all()))
		})
		r.route(slackBot(slack))
		r.liveThrough()
		for i, req := range slack.want(r, 4) {
			form, err := url.ParseQuery(req.body)
			must(r, err)
			got := fmt.Sprintln(req.path, form.Get("channel"), form.Get("thread_ts"), form.Get("reply_broadcast"))
			want := fmt.Sprintln("/"+urlSecret+"/chat.postMessage", "#oncall", []string{"", "1700000000.000100"}[min(i, 1)], []string{"", "true"}[i/3])
			if got != want {
				r.Errorf("message %d went to %s, want %s", i, got, want)
			}
			wantIn(r, req.body+req.header.Get("Authorization"), "xoxb-secret")
		}
	})
}

func TestSlackBotFailureInsideA200IsAFailure(t *testing.T) {
	for body, want := range map[string]string{
		`{"ok":false,"error":"not_in_channel"}`: "Slack answered not_in_channel; invite the bot to the channel",
		`{"ok":false,"error":"xoxb-secret"}`:    "Slack did not post the message; check api_url, the bot's scopes and the channel",
		`{}`:                                    "Slack did not post the message; check api_url, the bot's scopes and the channel",
		`<html>Sign in, xoxb-secret</html>`:     "the connection failed, or the answer could not be read",
	} {
		d, in := unstored(), newInbox(t)
		in.answer(status(200, body))
		if got := d.attempt(t.Context(), receiver.New(slackBot(in)), sampleMessage(d.now()), baseURL); got.Error != want || got.RetryAt.IsZero() {
			t.Errorf("%s gave %+v, want a retry with %q", body, got, want)
		}
	}
}

func TestOutsideTextStaysTextWithinSlacksLimits(t *testing.T) {
	hostile := "<!channel> <https://evil.example|click> *bold*" + strings.Repeat("é&", 3000)
	for _, notice := range []store.Notice{store.NoticeOpened, store.NoticeResolved} {
		d, in := unstored(), newInbox(t)
		m := sampleMessage(d.now())
		m.Notice, m.Actor, m.Text = notice, hostile, hostile
		x := &m.Subjects[0]
		x.Target, x.Summary, x.Conclusion, x.First = hostile, hostile, hostile, canary.Finding{RequestID: hostile, Backend: hostile}
		if a := d.attempt(t.Context(), receiver.New(in.as(receiver.Slack)), m, baseURL); a.Error != "" {
			t.Fatal(a.Error)
		}
		sent := decode[slackMessage](t, in.want(t, 1)[0].body)
		check := func(o slackObject, most int) {
			bare := strings.NewReplacer("&amp;", "", "&lt;", "", "&gt;", "", "<"+baseURL, "").Replace(o.Text)
			if n := utf8.RuneCountInString(o.Text); n > most || strings.ContainsAny(bare, "<&\uFFFD") || o.Type == "mrkdwn" && strings.Contains(bare, "bold") {
				t.Errorf("%s of %d characters (at most %d) is not safe: %.200s", o.Type, n, most, o.Text)
			}
		}
		check(slackObject{Text: sent.Text}, 4000)
		for _, block := range sent.Blocks {
			if block.Text != nil {
				check(*block.Text, map[string]int{"header": 150, "section": 3000}[block.Type])
			}
			for _, field := range block.Fields {
				check(field, 2000)
			}
		}
		wantIn(t, sent.Text, "&lt;!channel&gt;")
	}
}

func TestPagerDutyKeepsOneAlertPerIncident(t *testing.T) {
	r := sqliteRig(t)
	pagerDuty := r.receiver(receiver.PagerDuty)
	pagerDuty.answer(status(http.StatusAccepted, `{"status":"success"}`))
	r.liveThrough()
	r.leak()
	r.pass(0)
	all := pagerDuty.want(t, 5)
	first := decode[pagerDutyEvent](t, all[0].body)
	for i, action := range []string{"trigger", "trigger", "acknowledge", "resolve", "trigger"} {
		e := decode[pagerDutyEvent](t, all[i].body)
		if e.Action != action || e.RoutingKey != "routing-key" || (e.DedupKey == first.DedupKey) != (i < 4) {
			t.Errorf("event %d = %+v, want %s", i, e, action)
		}
	}
	wantIn(t, all[0].body, `"summary":"Cross-tenant leak on prod. A marker`, `"source":"prod"`, `"severity":"critical"`,
		`"donor_tenant":"alpha"`, `"request_id":"req-2"`, `"do_first":"Treat`, `"href":"`+baseURL+`/incidents/1"`)
}

func TestWebhookIsSignedAndCarriesTheIncident(t *testing.T) {
	r := sqliteRig(t)
	hook := r.receiver(receiver.Webhook)
	r.leak()
	r.pass(10 * time.Minute)
	req := hook.want(t, 1)[0]
	if got, want := signature("msg_1", "1700000000", `{"a":1}`), "v1,WUgAXU8H0NQ1/7M+TtMwKma2b74a3/TCgekiM3YUdN8="; got != want {
		t.Fatalf("the consumer expects %s where the reference library gives %s", got, want)
	}
	want := signature(req.header.Get("Webhook-Id"), strconv.FormatInt(r.now().Unix(), 10), req.body)
	if got := req.header.Get("Webhook-Signature"); got != want {
		t.Errorf("signature = %s, want %s, made at the time of the attempt", got, want)
	}
	data := decode[webhookEvent](t, req.body).Data
	if i := data.Incidents[0]; i.ID != 1 || i.Labels["team"] != "inference" || i.URL != baseURL+"/incidents/1" || data.Finding.Donor.Tenant != "alpha" {
		t.Errorf("payload = %s", req.body)
	}
}

func TestEveryKindHasAdviceAndARunbookSection(t *testing.T) {
	kinds := append(canary.Kinds(), databaseDown, drill)
	for _, kind := range kinds {
		if a := adviceFor(kind); a.name == "" || a.certainty == "" || a.firstStep == "" {
			t.Errorf("%s lacks advice", kind)
		}
		if !strings.Contains(docs.Runbook, "\n## "+string(kind)+"\n") {
			t.Errorf("the runbook has no section for %s", kind)
		}
	}
	if got := strings.Count(docs.Runbook, "\n## "); got != len(kinds) {
		t.Errorf("the runbook has %d sections for %d kinds", got, len(kinds))
	}
}
