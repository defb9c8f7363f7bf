package store_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"crosstalk/canary"
	"crosstalk/internal/testkit/teststore"
	"crosstalk/store"
)

// onCallDesk is a served target named prod, with one receiver.
type onCallDesk struct {
	*testing.T
	s   *store.Store
	now time.Time
}

func eachOnCallDesk(t *testing.T, test func(d *onCallDesk)) {
	t.Parallel()
	teststore.Each(t, func(t *testing.T, s *store.Store) {
		d := &onCallDesk{t, s, time.Date(2026, 9, 1, 3, 0, 0, 0, time.UTC)}
		s.SetRouting(store.Routing{Routes: []store.Route{{Receiver: "slack"}}})
		d.must(s.ServeTargets(t.Context(), []canary.Target{teststore.Target("prod")}, d.now))
		test(d)
	})
}

func (d *onCallDesk) must(err error) { d.Helper(); teststore.Must(d, err) }

func (d *onCallDesk) endRound(after store.Aftermath) {
	r, err := d.s.BeginCheck(d.Context(), teststore.Target("prod"), d.now)
	d.must(err)
	r.Kind, r.State = canary.ShortRound, canary.Completed
	d.must(d.s.EndRound(d.Context(), &r, d.now, func(*canary.State) store.Aftermath { return after }))
}

func (d *onCallDesk) find(kind canary.Kind) {
	d.now = d.now.Add(time.Second)
	d.endRound(store.Aftermath{Findings: []canary.Finding{{
		Kind: kind, Target: "prod", At: d.now, Scenario: canary.Ladder, Band: canary.BandOf(700_000, teststore.Window), Tokens: 700_000, Summary: "Amiss.",
	}}})
}

func (d *onCallDesk) incident(id int64) canary.Incident {
	i, err := d.s.Incident(d.Context(), id)
	d.must(err)
	return i
}

func (d *onCallDesk) state() *canary.State {
	state, err := d.s.State(d.Context(), "prod")
	d.must(err)
	return state
}

// wantEvents compares the last events of an incident, or of none.
func (d *onCallDesk) wantEvents(incidentID int64, want ...string) {
	d.Helper()
	events, err := d.s.Timeline(d.Context(), incidentID)
	d.must(err)
	var got []string
	for _, e := range events[max(0, len(events)-len(want)):] {
		got = append(got, fmt.Sprintf("%s %s %s %q %v", e.At.Format("15:04:05"), e.Actor, e.Type, e.Text, e.Detail))
	}
	if !slices.Equal(got, want) {
		d.Errorf("events:\n%s\nwant:\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func (d *onCallDesk) wantInvalid(err error, start string) {
	d.Helper()
	if !errors.Is(err, store.ErrInvalid) || !strings.HasPrefix(err.Error(), start) {
		d.Errorf("error = %v, want ErrInvalid starting %q", err, start)
	}
}

func TestIncidentRecordsEveryStepWithWhoAndWhen(t *testing.T) {
	eachOnCallDesk(t, func(d *onCallDesk) {
		ctx, kinds := d.Context(), []canary.Kind{canary.CrossTenantLeak}
		d.find(canary.CrossTenantLeak)
		d.find(canary.CrossTenantLeak)
		m, err := d.s.ClaimMessage(ctx, "slack", "", d.now)
		d.must(err)
		for range 2 {
			d.must(d.s.EndAttempt(ctx, m, store.Attempt{}, d.now))
		}
		d.endRound(store.Aftermath{Conclusion: &canary.Conclusion{Kinds: kinds, Text: "From 681k."}})
		d.now = d.now.Add(time.Minute)
		d.must(d.s.Acknowledge(ctx, 1, "ada", d.now))
		d.must(d.s.Acknowledge(ctx, 1, "bob", d.now))
		d.must(d.s.Note(ctx, 1, "bob", "Pool\x00 enlarged.", d.now))
		d.must(d.s.Retest(ctx, 1, "bob", d.now))
		if !d.state().Retesting(canary.CrossTenantLeak) {
			d.Error("no retest is under way")
		}
		d.wantInvalid(d.s.Retest(ctx, 1, "bob", d.now), "a retest of incident 1 is already under way")
		d.endRound(store.Aftermath{Conclusion: &canary.Conclusion{Kinds: kinds, Text: "5 of 5.", Retest: canary.RetestPassed}})
		d.must(d.s.Resolve(ctx, 1, "ada", canary.Fixed, "Done.", d.now))

		d.wantEvents(1,
			`03:00:01 crosstalk opened "Amiss." map[kind:cross_tenant_leak severity:critical]`,
			`03:00:02 crosstalk notified "The alert reached slack." map[receiver:slack]`,
			`03:00:02 crosstalk concluded "From 681k." map[]`,
			`03:01:02 ada acknowledged "" map[]`,
			"03:01:02 bob noted \"Pool\uFFFD enlarged.\" map[]",
			`03:01:02 bob retest_asked "" map[]`,
			`03:01:02 crosstalk retested "The retest passed. 5 of 5." map[result:passed]`,
			`03:01:02 ada resolved "Done." map[resolution:fixed verified:true]`)
		second := d.now.Add(-time.Minute)
		want := canary.Incident{
			ID: 1, GroupID: 1, Target: "prod", Kind: canary.CrossTenantLeak, Severity: canary.Critical, Summary: "Amiss.", Findings: 2, Conclusion: "From 681k.",
			OpenedAt: second.Add(-time.Second), LastFindingAt: second, NotifiedAt: second, AcknowledgedAt: d.now, AcknowledgedBy: "ada",
			ResolvedAt: d.now, ResolvedBy: "ada", Resolution: canary.Fixed, Verified: true,
		}
		if got := d.incident(1); got != want {
			d.Errorf("incident = %+v\nwant %+v", got, want)
		}
		if d.state().Suspects(canary.CrossTenantLeak) {
			d.Error("the leak still stands after its resolution")
		}
	})
}

func TestIncidentIsNoLongerVerifiedAfterAFindingOrAFailedRetest(t *testing.T) {
	eachOnCallDesk(t, func(d *onCallDesk) {
		retest := func(result canary.RetestResult) bool {
			d.endRound(store.Aftermath{Conclusion: &canary.Conclusion{Kinds: []canary.Kind{canary.WrongAnswer}, Retest: result}})
			return d.incident(1).Verified
		}
		d.find(canary.WrongAnswer)
		got := []bool{retest(canary.RetestInconclusive), retest(canary.RetestPassed), retest(canary.RetestFailed), retest(canary.RetestPassed)}
		d.find(canary.WrongAnswer)
		if got = append(got, d.incident(1).Verified); !slices.Equal(got, []bool{false, true, false, true, false}) {
			d.Errorf("verified = %v", got)
		}
	})
}

func TestIncidentsAreFilteredAndPagedNewestFirst(t *testing.T) {
	eachOnCallDesk(t, func(d *onCallDesk) {
		d.find(canary.WrongAnswer)
		d.find(canary.SharedCache)
		d.must(d.s.Resolve(d.Context(), 1, "ada", canary.Fixed, "", d.now))
		d.find(canary.WrongAnswer)
		for filter, want := range map[store.IncidentFilter][]int64{
			{}:                                      {3, 2, 1},
			{Unresolved: true}:                      {3, 2},
			{Kind: canary.WrongAnswer}:              {3, 1},
			{Target: "prod", BeforeID: 3, Limit: 1}: {2},
			{Target: "other\x00"}:                   nil,
		} {
			incidents, err := d.s.Incidents(d.Context(), filter)
			d.must(err)
			if !slices.EqualFunc(incidents, want, func(i canary.Incident, id int64) bool { return i.ID == id }) {
				d.Errorf("%+v gave %+v, want ids %v", filter, incidents, want)
			}
		}
	})
}

func TestIncidentActionsRefuseBadRequests(t *testing.T) {
	eachOnCallDesk(t, func(d *onCallDesk) {
		ctx := d.Context()
		d.find(canary.WrongAnswer)
		if err := d.s.Acknowledge(ctx, 9, "ada", d.now); !errors.Is(err, store.ErrNotFound) {
			d.Errorf("error = %v, want ErrNotFound", err)
		}
		d.wantInvalid(d.s.Acknowledge(ctx, 1, " ", d.now), "the actor's name is empty")
		d.wantInvalid(d.s.Acknowledge(ctx, 1, canary.System, d.now), `"crosstalk" is the name`)
		d.wantInvalid(d.s.Note(ctx, 1, "ada", "", d.now), "the note is empty")
		d.wantInvalid(d.s.Note(ctx, 1, "ada", strings.Repeat("é", 4001), d.now), "the note has 4001 characters")
		d.wantInvalid(d.s.Resolve(ctx, 1, "ada", canary.Cleared, "", d.now), `"cleared" is not a resolution`)
		d.must(d.s.SetPaused(ctx, "prod", true, "ada", "", d.now))
		d.wantInvalid(d.s.Retest(ctx, 1, "ada", d.now), `target "prod" is paused`)
		d.must(d.s.Resolve(ctx, 1, "ada", canary.Fixed, "", d.now))
		d.wantInvalid(d.s.Resolve(ctx, 1, "bob", canary.Fixed, "", d.now), "incident 1 is already resolved (fixed, by ada)")
		d.wantInvalid(d.s.Acknowledge(ctx, 1, "bob", d.now), "incident 1 is already resolved")
	})
}

func TestAcceptedKindOpensNoIncidentUntilItsAcceptanceEnds(t *testing.T) {
	eachOnCallDesk(t, func(d *onCallDesk) {
		ctx := d.Context()
		d.find(canary.SharedCache)
		a := store.Acceptance{Target: "prod", Kind: canary.SharedCache, Owner: "platform", Reason: "By design.", Until: d.now.Add(time.Hour)}
		with := func(change func(*store.Acceptance)) error {
			changed := a
			change(&changed)
			return d.s.Accept(ctx, changed, "ada", d.now)
		}
		d.wantInvalid(with(func(a *store.Acceptance) { a.Kind = canary.CrossTenantLeak }), "cross_tenant_leak cannot be accepted")
		d.wantInvalid(with(func(a *store.Acceptance) { a.Kind = "shared" }), `"shared" is not a kind`)
		d.wantInvalid(with(func(a *store.Acceptance) { a.Owner = "" }), "the owner is empty")
		d.wantInvalid(with(func(a *store.Acceptance) { a.Until = d.now }), "the acceptance must end in the future")
		d.wantInvalid(with(func(a *store.Acceptance) { a.Target = "prd" }), `no target named "prd"`)
		d.must(with(func(a *store.Acceptance) { a.Until = d.now.Add(time.Minute) }))
		d.must(d.s.Accept(ctx, a, "ada", d.now))
		d.wantEvents(0, `03:00:01 ada risk_accepted "By design." map[kind:shared_cache owner:platform until:2026-09-01T04:00:01Z]`)
		d.wantEvents(1, `03:00:01 ada resolved "By design." map[resolution:accepted verified:false]`)

		d.find(canary.SharedCache)
		d.must(d.s.ReviewIncidents(ctx, a.Until.Add(-time.Second)))
		if _, err := d.s.Incident(ctx, 2); !errors.Is(err, store.ErrNotFound) {
			d.Errorf("an accepted kind opened an incident (%v)", err)
		}
		if all, err := d.s.Acceptances(ctx, d.now); err != nil || !slices.Equal(all, []store.Acceptance{a}) {
			d.Errorf("acceptances = %+v, %v", all, err)
		}
		for range 2 {
			d.must(d.s.ReviewIncidents(ctx, a.Until))
		}
		if i := d.incident(2); i.Findings != 1 || i.Summary != "Its acceptance has ended, and this still stands: Amiss." {
			d.Errorf("incident = %+v", i)
		}
	})
}
