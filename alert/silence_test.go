package alert

import (
	"net/http"
	"slices"
	"testing"
	"time"

	"crosstalk/canary"
	"crosstalk/internal/base/receiver"
	"crosstalk/store"
)

// wantActions checks what PagerDuty was asked to do, all of it to one alert.
func (r *rig) wantActions(pagerDuty *inbox, want ...string) {
	r.Helper()
	var got []string
	keys := map[string]bool{}
	for _, req := range pagerDuty.all() {
		e := decode[pagerDutyEvent](r, req.body)
		got, keys[e.DedupKey] = append(got, e.Action), true
	}
	if !slices.Equal(got, want) || len(keys) != 1 {
		r.Errorf("PagerDuty got %q for %d alerts, want %q for one", got, len(keys), want)
	}
}

// silenceAfterDoubt has a leak's first attempt end in an error that leaves open
// whether it arrived, and then silences the leak for an hour.
func (r *rig) silenceAfterDoubt() *inbox {
	pagerDuty := r.receiver(receiver.PagerDuty)
	pagerDuty.answer(status(http.StatusGatewayTimeout, ""))
	r.leak()
	r.pass(0)
	pagerDuty.answer(nil)
	r.silence(store.Silence{Target: "prod", Until: r.now().Add(time.Hour)})
	r.pass(time.Minute)
	return pagerDuty
}

func TestAlertKeepsItsKeyThroughASilence(t *testing.T) {
	eachRig(t, func(r *rig) {
		pagerDuty := r.silenceAfterDoubt()
		r.pass(time.Hour)
		r.wantActions(pagerDuty, "trigger", "trigger")
	})
}

func TestResolvingDuringASilencePagesNobody(t *testing.T) {
	eachRig(t, func(r *rig) {
		pagerDuty := r.silenceAfterDoubt()
		must(r, r.s.Acknowledge(r.Context(), 1, "ada", r.now()))
		if backlog, err := r.s.PendingDeliveries(r.Context()); err != nil || backlog[0].Count != 0 {
			r.Errorf("backlog = %+v, %v; what waits behind a silence is not late", backlog, err)
		}
		must(r, r.s.Resolve(r.Context(), 1, "ada", canary.Fixed, "", r.now()))
		r.pass(0)
		r.pass(time.Hour)
		r.wantDeliveries(1, "pagerduty opened dropped", "pagerduty acknowledged dropped", "pagerduty resolved sent")
		r.wantActions(pagerDuty, "trigger", "resolve")
	})
}

func TestIncidentTakenDuringASilenceDoesNotRingOnAfterIt(t *testing.T) {
	r := sqliteRig(t)
	pagerDuty := r.receiver(receiver.PagerDuty)
	r.silence(store.Silence{Target: "prod", Until: r.now().Add(time.Hour)})
	r.leak()
	must(t, r.s.Acknowledge(t.Context(), 1, "ada", r.now()))
	r.pass(time.Hour)
	r.wantActions(pagerDuty, "trigger", "acknowledge")
}
