package web

import (
	"fmt"
	"html"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"crosstalk/canary"
	"crosstalk/internal/testkit/teststore"
	"crosstalk/store"
)

// record stores a right answer for each length, sent at that time to a target
// with that window. change may alter each first.
func (s *site) record(at time.Time, window int, lengths []int, change func(*canary.Probe)) {
	s.t.Helper()
	r, err := s.store.BeginCheck(s.t.Context(), s.target, at)
	teststore.Must(s.t, err)
	intents := make([]canary.Intent, len(lengths))
	for i, tokens := range lengths {
		intents[i] = teststore.Intent(r, "alpha", tokens, at)
		intents[i].Band = canary.BandOf(tokens, window)
	}
	teststore.Admit(s.t, s.store, r, s.target, intents, at)
	batch := store.Batch{Round: r, Release: true}
	for _, intent := range intents {
		e := teststore.Right(s.store, intent, "")
		if change != nil {
			change(&e.Probe)
		}
		batch.Probes = append(batch.Probes, e)
	}
	teststore.Must(s.t, s.store.Record(s.t.Context(), batch, at))
	r.Kind, r.State, r.Verdict = canary.ShortRound, canary.Completed, canary.Pass
	teststore.Must(s.t, s.store.EndRound(s.t.Context(), &r, at, func(state *canary.State) store.Aftermath {
		state.Window = window
		return store.Aftermath{}
	}))
}

func (s *site) probeIDs(query string) (ids []int64) {
	s.t.Helper()
	for _, p := range fetch[probeList](s, "/probes?"+query).Probes {
		ids = append(ids, int64(p.ID))
	}
	return ids
}

func TestSearchTakesARequestIDAProbeIDOrAMarker(t *testing.T) {
	t.Parallel()
	teststore.Each(t, func(t *testing.T, db *store.Store) {
		s := siteOn(t, db)
		s.leak()
		s.record(time.Now(), teststore.Window, []int{100}, func(p *canary.Probe) { p.Outcome.RequestID = "2" })
		key := db.MarkerKey()
		for text, want := range map[string]string{
			"req-1":                         "1 has_request_id;",
			` "req-2", `:                    "2 has_request_id;",
			"2":                             "3 has_request_id;2 has_id;",
			"#1":                            "1 has_id;",
			strings.ToUpper(key.Spell(1)):   "1 sent_marker;2 received_marker;",
			"We saw " + key.Spell(77) + ".": "77 sent_marker gone;",
			"req-":                          "",
			"99999999999999999999999":       "",
			"'":                             "",
			"req-%":                         "",
		} {
			got := ""
			for _, m := range fetch[matchList](s, "/search?q="+url.QueryEscape(text)).Matches {
				got += fmt.Sprint(m.ProbeID, " ", string(m.Relation), map[bool]string{true: " gone"}[m.Probe == nil], ";")
			}
			mustEqual(t, text, got, want)
		}
		mustHold(t, s.get("/search?q=req-2"), `href="/probes/2"`, "Has this request id")
		mustLack(t, s.get("/search?q="+url.QueryEscape(`"><b>`)), "<b>")
		mustEqual(t, "with a filter that fits", s.probeIDs("request_id=req-1&tenant=alpha"), "[1]")
		mustEqual(t, "with one that does not", s.probeIDs("request_id=req-1&round=999"), "[]")
	})
}

func TestARequestIDIsFoundBeyondTheReachOfOtherSearches(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.leak()
	r, err := s.store.BeginCheck(t.Context(), s.target, time.Now())
	teststore.Must(t, err)
	intents := make([]canary.Intent, store.SearchLimit)
	for i := range intents {
		intents[i] = teststore.Intent(r, "alpha", 100, time.Now())
	}
	teststore.Admit(t, s.store, r, s.target, intents, time.Now())
	mustEqual(t, "by tenant", s.probeIDs("tenant=bravo"), "[]")
	mustEqual(t, "by request id", s.probeIDs("tenant=bravo&request_id=req-2"), "[2]")
}

var boxLinks = regexp.MustCompile(`href="/probes\?([^"]+)"><rect class="(\w+)"`)

func TestABoxOfTheHeatMapLinksToItsOwnProbes(t *testing.T) {
	t.Parallel()
	teststore.Each(t, func(t *testing.T, db *store.Store) {
		s, now := siteOn(t, db), time.Now().Truncate(time.Minute)
		leaks := func(p *canary.Probe) { p.Outcome.Verdict = canary.Leak }
		s.record(now.Add(-9*time.Minute), 16384, []int{16_000}, leaks)
		// Probe 2 waits, and leaves in the next column. Probe 3 is past the window.
		s.record(now.Add(-6*time.Minute), 16384, []int{16_000, 16_500}, func(p *canary.Probe) {
			leaks(p)
			p.Outcome.SentAt = p.Outcome.SentAt.Add(time.Minute)
		})
		s.record(now.Add(-5*time.Minute), 16384, slices.Repeat([]int{16_000}, defaultPageSize+1), nil)
		var got []string
		for _, link := range boxLinks.FindAllStringSubmatch(s.get("/targets/prod?range=15m"), -1) {
			got = append(got, fmt.Sprint(link[2], s.probeIDs(html.UnescapeString(link[1]))))
		}
		mustEqual(t, "the boxes' probes", got, "[leak[3] leak[1] leak[2]]")
	})
}

func TestAGrownWindowShowsNoPassesAtLengthsNeverSent(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.record(time.Now().Add(-5*time.Minute), 10_000, []int{9500, 10_400}, nil)
	s.record(time.Now(), 65536, []int{100}, nil)
	page := s.get("/targets/prod?range=15m")
	mustHold(t, page, "past 10k tokens, 1 pass", "8.93k–9.74k tokens, 1 pass", ">past 65.5k<")
	mustLack(t, page, "past 65.5k tokens", "8.19k–16.4k tokens")
}

func TestTheAuditTrailIsFiltered(t *testing.T) {
	t.Parallel()
	teststore.Each(t, func(t *testing.T, db *store.Store) {
		s, start := siteOn(t, db), time.Date(2026, 9, 1, 0, 0, 0, 0, time.UTC)
		for i, e := range []canary.Event{
			{Type: canary.Paused, Target: "a", Actor: "on-call"}, {Type: canary.Resumed, Target: "a", Actor: "deployer"},
			{Type: canary.Paused, Target: "b", Actor: "on-call"}, {Type: canary.Paused, Target: "b", Actor: "deployer"},
		} {
			e.At, e.Text = start.AddDate(0, 0, i), fmt.Sprint(i)
			teststore.Must(t, db.RecordEvent(t.Context(), e))
		}
		for query, want := range map[string]string{
			"target=a": "10", "actor=on-call": "20", "type=paused": "320", "from=2026-09-02&until=2026-09-04": "21",
			"target=b&actor=deployer&type=paused": "3", "actor=nobody": "", "type=paused&limit=1": "3",
		} {
			got := ""
			for _, e := range fetch[eventList](s, "/events?"+query).Events {
				got += e.Text
			}
			mustEqual(t, query, got, want)
		}
		mustHold(t, s.expect(http.StatusBadRequest, "GET /api/v1/events?type=pause", ""), "must be one of")
		mustHold(t, s.expect(http.StatusBadRequest, "GET /api/v1/events?from=2026-09-02&until=2026-09-01", ""), "until must be later")
	})
}

func TestASilenceShowsWhereverItsTargetDoes(t *testing.T) {
	t.Parallel()
	s, other := newSite(t), teststore.Target("staging")
	s.target.Labels = map[string]string{"env": "prod"}
	s.serve(s.target, other)
	s.leak()
	s.expect(http.StatusOK, "POST /api/v1/silences", "labels=env=prod&for=1h&reason=Known+to+the+provider")
	s.expect(http.StatusOK, "POST /api/v1/silences", "target=prod&kind=blind&for=1h&reason=Another+kind")

	const note = "Every kind on targets with env=prod is muted until"
	mustHold(t, s.get("/"), note)
	mustHold(t, s.get("/targets/prod"), note, "Silenced</strong> by local")
	mustLack(t, s.get("/targets/staging"), "Known to the provider")
	mustHold(t, s.get("/incidents"), ">silenced<")
	s.expect(http.StatusOK, "POST /api/v1/silences/1/end", "")
	mustLack(t, s.get("/incidents"), ">silenced<")
	var timeline []canary.EventType
	for _, e := range fetch[incidentDetail](s, "/incidents/1").Timeline {
		timeline = append(timeline, e.Type)
	}
	mustEqual(t, "the timeline", timeline, "[opened silenced silence_ended]")
}

func TestASilenceWithAMistypedLabelSaysThatItMutesNothing(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	const typo = "labels=env=prdo&for=1h&reason=Upgrade"
	mustHold(t, s.expect(http.StatusBadRequest, "POST /silences", typo), "No target matches")
	mustHold(t, s.expect(http.StatusOK, "POST /api/v1/silences", typo), `"targets":0`)
	page := s.get("/silences")
	mustHold(t, page, "Every kind on targets with env=prdo", "matches no target")
	mustLack(t, page, "on every target")
}

func TestARemovedTargetStaysOnTheOverviewUntilItsLeakIsResolved(t *testing.T) {
	t.Parallel()
	s, other := newSite(t), teststore.Target("staging")
	s.leak()
	s.serve(other)
	s.pass(other, time.Now())
	mustHold(t, s.get("/"), "1 of 2 targets is leaking", "not in the config")
	s.expect(http.StatusOK, "POST /api/v1/incidents/1/resolve", "resolution=fixed")
	mustHold(t, s.get("/"), "No leak seen on 1 target")
}

func TestTheOverviewGivesTheBoundaryOnceItIsKnown(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.leak()
	mustHold(t, fetch[targetList](s, "/targets").Targets[0].Reason, "700k-token probe")
	r, err := s.store.BeginCheck(t.Context(), s.target, time.Now())
	teststore.Must(t, err)
	r.Kind, r.State = canary.FollowUpRound, canary.Completed
	const boundary = "Answers are foreign or wrong from between 676k and 689k tokens."
	teststore.Must(t, s.store.EndRound(t.Context(), &r, time.Now(), func(state *canary.State) store.Aftermath {
		state.Faults = []canary.Fault{{
			Kind: canary.CrossTenantLeak, Scenario: canary.Ladder, Lengths: canary.Band{Low: 676_000},
			Tokens: []int{689_000}, Failures: canary.Tally{Wrong: 5}, Conclusion: boundary,
		}}
		return store.Aftermath{}
	}))
	mustEqual(t, "the reason", fetch[targetList](s, "/targets").Targets[0].Reason, boundary)
}
