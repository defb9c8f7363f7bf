package alert

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/riverqueue/river"

	"crosstalk/canary"
	"crosstalk/internal/base/receiver"
	"crosstalk/internal/testkit/teststore"
	"crosstalk/store"
)

// work starts River, without Run: only jobs queued with a delivery send anything.
func (r *rig) work() {
	workers := river.NewWorkers()
	client, err := r.s.NewWorker(workers, r.d.Register(workers))
	must(r, err)
	must(r, client.Start(context.Background()))
	r.Cleanup(func() { must(r, client.StopAndCancel(context.Background())) })
}

// run starts Run, and returns a function that stops it and waits.
func (r *rig) run() (stop func()) {
	ctx, cancel := context.WithCancel(r.Context())
	var wg sync.WaitGroup
	wg.Go(func() {
		if err := r.d.Run(ctx); err != nil {
			r.Error(err)
		}
	})
	stop = func() { cancel(); wg.Wait() }
	r.Cleanup(stop)
	return stop
}

func TestLeakIsSentByItsOwnJobWhileAnotherReceiverHangs(t *testing.T) {
	eachRig(t, func(r *rig) {
		dead, slack := r.receiver(receiver.PagerDuty), r.receiver(receiver.Slack)
		dead.answer(hang)
		r.work()
		r.leak()
		slack.await(r, 1)
		eventually(r, "the record of it", func() bool { return !r.incident(1).NotifiedAt.IsZero() })
		r.wantDeliveries(1, "pagerduty opened pending", "slack opened sent")
	})
}

func TestRunSendsWhatFallsDue(t *testing.T) {
	r := sqliteRig(t)
	slack := r.receiver(receiver.Slack)
	r.find(canary.UnsafeVersion)
	r.micros.Add(alertAfter.Microseconds())
	r.work()
	r.run()
	wantIn(t, slack.await(t, 1)[0].body, "Warning: Unsafe engine version on prod")
}

func TestSlowReceiverHoldsFewWorkers(t *testing.T) {
	eachRig(t, func(r *rig) {
		r.receiver(receiver.Webhook)
		for _, kind := range []canary.Kind{canary.UnsafeVersion, canary.SharedCache, canary.UsageMismatch, canary.TruncatedPrompt, canary.WrongAnswer} {
			r.find(kind)
		}
		due := r.now().Add(alertAfter)
		must(r, r.s.PromoteDeliveries(r.Context(), due))
		for i := range 4 {
			m, err := r.s.ClaimMessage(r.Context(), "webhook", "", due)
			must(r, err)
			if critical := m.Subjects[0].Severity == canary.Critical; critical != (i == 0) {
				r.Errorf("message %d is about %s, want the critical one first", i, m.Subjects[0].Kind)
			}
		}
		if _, err := r.s.ClaimMessage(r.Context(), "webhook", "", due); !errors.Is(err, store.ErrNotFound) {
			r.Errorf("a fifth claim gave %v, want nothing while four are in flight", err)
		}
	})
}

func TestDeliveriesOutlastAReceiverThatIsDownForAnHour(t *testing.T) {
	eachRig(t, func(r *rig) {
		hook := r.receiver(receiver.Webhook)
		hook.answer(status(http.StatusBadGateway, "<html>"+urlSecret))
		r.leak()
		opened := r.now()
		r.pass(0)
		r.pass(999 * time.Millisecond)
		hook.want(r, 1) // The first wait is a second.
		r.conclude("It starts at 681k tokens.")
		for range 30 {
			r.pass(2 * time.Minute)
		}
		must(r, r.s.Resolve(r.Context(), 1, "ada", canary.Fixed, "", r.now()))

		first := r.deliveries(1)[0]
		if first.Attempts != 31 || first.LastError != "HTTP 502 Bad Gateway" || !first.RetryAt.Equal(r.now().Add(time.Minute)) {
			r.Errorf("after an hour: %+v", first)
		}
		backlog, err := r.s.PendingDeliveries(r.Context())
		must(r, err)
		if len(backlog) != 1 || backlog[0] != (store.Backlog{Receiver: "webhook", Count: 3, OldestDue: opened}) {
			r.Errorf("backlog = %+v", backlog)
		}

		hook.answer(nil)
		r.pass(time.Minute)
		r.wantDeliveries(1, "webhook opened sent", "webhook concluded sent", "webhook resolved sent")
		all := hook.want(r, 34)
		for i, want := range []string{"incident.opened", "incident.concluded", "incident.resolved"} {
			if got := decode[webhookEvent](r, all[31+i].body).Type; got != want {
				r.Errorf("message %d is %s, want %s", i, got, want)
			}
		}
		if id := all[0].header.Get("Webhook-Id"); id != all[31].header.Get("Webhook-Id") || id == all[32].header.Get("Webhook-Id") {
			r.Error("webhook-id must be the same across attempts, and differ between messages")
		}
		if strings.Contains(r.log.String(), urlSecret) {
			r.Errorf("the log holds the URL:\n%s", &r.log)
		}
	})
}

func TestMessageOfAKilledProcessIsSentAgainWithItsKey(t *testing.T) {
	t.Parallel()
	teststore.EachConfig(t, func(t *testing.T, cfg store.Config) {
		r := newRig(t, teststore.Open(t, cfg))
		hook := r.receiver(receiver.Webhook)
		r.leak()
		claimed, err := r.s.ClaimMessage(t.Context(), "webhook", "", r.now())
		must(t, err)
		must(t, r.s.Close())

		r.restart(teststore.Open(t, cfg))
		r.pass(store.DeliveryLease - time.Second)
		hook.want(t, 0)
		r.pass(time.Second)
		if got := hook.want(t, 1)[0].header.Get("Webhook-Id"); got != "msg_"+claimed.Key {
			t.Errorf("webhook-id = %s, want that of the first attempt, %s", got, claimed.Key)
		}
		// The first sender was only frozen, and reports late.
		must(t, r.s.EndAttempt(t.Context(), claimed, store.Attempt{Error: "late", RetryAt: r.now()}, r.now()))
		r.wantDeliveries(1, "webhook opened sent")
	})
}

func TestShutdownMidDeliveryLeavesItPending(t *testing.T) {
	r := sqliteRig(t)
	slack := r.receiver(receiver.Slack)
	ctx, cancel := context.WithCancel(t.Context())
	slack.answer(func(w http.ResponseWriter, req *http.Request) { cancel(); hang(w, req) })
	r.leak()
	if err := r.d.flush(ctx, "slack", ""); !errors.Is(err, context.Canceled) {
		t.Fatalf("flush = %v, want it cancelled", err)
	}
	r.wantDeliveries(1, "slack opened pending")
	slack.answer(nil)
	r.restart(r.s)
	r.pass(time.Second)
	r.wantDeliveries(1, "slack opened sent")
}

func TestReplicasSendEachMessageOnce(t *testing.T) {
	t.Parallel()
	teststore.EachConfig(t, func(t *testing.T, cfg store.Config) {
		r := newRig(t, teststore.Open(t, cfg))
		slack := r.receiver(receiver.Slack)
		var replicas []*Dispatcher
		for range 3 {
			r.restart(teststore.Open(t, cfg))
			replicas = append(replicas, r.d)
		}
		together := func(step func(i int, d *Dispatcher) error) {
			var wg sync.WaitGroup
			for i, d := range replicas {
				wg.Go(func() {
					if err := errors.Join(step(i, d), d.flush(t.Context(), "slack", "")); err != nil {
						t.Error(err)
					}
				})
			}
			wg.Wait()
			r.pass(0)
		}
		together(func(i int, d *Dispatcher) error {
			f := canary.Finding{Kind: canary.WrongAnswer, Target: "prod", At: r.now().Add(time.Duration(i) * time.Second), Summary: "Wrong."}
			return d.store.Record(t.Context(), store.Batch{Round: canary.Round{Target: "prod"}, Findings: []canary.Finding{f}}, r.now())
		})
		r.micros.Add(time.Hour.Microseconds())
		together(func(_ int, d *Dispatcher) error { return d.store.ReviewIncidents(t.Context(), r.now()) })
		slack.want(t, 2)
		r.wantDeliveries(1, "slack opened sent", "slack reminder sent")
		if got := r.incident(1).Findings; got != 3 {
			t.Errorf("findings = %d, want 3", got)
		}
	})
}

func TestRefusals(t *testing.T) {
	elsewhere := newInbox(t)
	for name, c := range map[string]struct {
		handler http.HandlerFunc
		want    string
		wait    time.Duration // Zero gives up.
	}{
		"bad request": {status(400, urlSecret), "HTTP 400 Bad Request", 0},
		"gone":        {status(410, ""), "HTTP 410 Gone", 0},
		"revoked":     {status(404, "no_service"), "HTTP 404, no_service; make a new webhook", time.Second},
		"forbidden":   {status(403, ""), "HTTP 403 Forbidden; check the receiver's address and token", time.Second},
		"rate limit": {func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", "90")
			w.WriteHeader(429)
		}, "HTTP 429 Too Many Requests", 90 * time.Second},
		"redirect": {
			http.RedirectHandler(string(elsewhere.url), http.StatusTemporaryRedirect).ServeHTTP,
			"HTTP 307 Temporary Redirect; redirects are not followed, so give the final address", time.Second,
		},
		"cut off": {func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }, "the connection failed, or the answer could not be read", time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			d, in := unstored(), newInbox(t)
			in.answer(c.handler)
			got := d.attempt(t.Context(), receiver.New(in.as(receiver.Slack)), sampleMessage(d.now()), baseURL)
			want := store.Attempt{Error: c.want}
			if c.wait > 0 {
				want.RetryAt = d.now().Add(c.wait)
			}
			if got != want {
				t.Errorf("attempt = %+v, want %+v", got, want)
			}
		})
	}
	elsewhere.want(t, 0)
}

func TestDeliveryIsGivenUpAfterADayAndTheReminderTakesOver(t *testing.T) {
	eachRig(t, func(r *rig) {
		slack := r.receiver(receiver.Slack)
		slack.answer(status(500, ""))
		r.leak()
		r.pass(giveUpAfter)
		r.wantDeliveries(1, "slack opened failed")
		slack.answer(nil)
		r.pass(30 * time.Minute)
		r.wantDeliveries(1, "slack opened failed", "slack reminder sent")
		if got := r.incident(1).NotifiedAt; !got.Equal(r.now()) {
			r.Errorf("notified at %v, want when the reminder arrived", got)
		}
	})
}
