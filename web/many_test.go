package web

import (
	"encoding/json"
	"fmt"
	"net/http"
	"testing"
	"time"

	"crosstalk/canary"
	"crosstalk/internal/testkit/teststore"
	"crosstalk/store"
)

// actOnMany posts to the API, and returns each item's target and result.
func (s *site) actOnMany(path, body string) (results []string) {
	s.t.Helper()
	var m manyReceipt
	teststore.Must(s.t, json.Unmarshal([]byte(s.expect(http.StatusOK, "POST "+apiPrefix+path, body)), &m))
	for _, x := range m.Items {
		results = append(results, x.Target+":"+string(x.Result))
	}
	return results
}

// recorded lists the targets of the events that people made, of one type, oldest first.
func (s *site) recorded(of canary.EventType) (targets []string) {
	s.t.Helper()
	for _, e := range fetch[eventList](s, "/events?actor=local&type="+string(of)).Events {
		targets = append([]string{e.Target}, targets...)
	}
	return targets
}

func TestAnActionOnManyReachesItsSelectionAndRecordsEach(t *testing.T) {
	t.Parallel()
	teststore.Each(t, func(t *testing.T, db *store.Store) {
		s := siteOn(t, db)
		teststore.Outage(t, db, 3)
		for _, step := range []struct{ path, body, want string }{
			{"/incidents/acknowledge", "labels=zone=a", "[gw-0:done gw-2:done]"},
			{"/incidents/acknowledge", `{"group": 1}`, "[gw-0:unchanged gw-1:done gw-2:unchanged]"},
			{"/targets/pause", `{"labels": {"zone": "b"}, "reason": "Upgrade"}`, "[gw-1:done]"},
			{"/incidents/retest", "group=1", "[gw-0:done gw-1:refused gw-2:done]"},
			{"/targets/pause", "id=1&id=2", "[gw-0:done gw-1:unchanged]"},
			{"/incidents/resolve", "group=1&resolution=fixed", "[gw-0:done gw-1:done gw-2:done]"},
			{"/targets/resume", "group=1", "[gw-0:done gw-1:done gw-2:unchanged]"},
		} {
			mustEqual(t, step.path+" "+step.body, s.actOnMany(step.path, step.body), step.want)
		}
		for of, want := range map[canary.EventType]string{
			canary.Acknowledged: "[gw-0 gw-2 gw-1]", canary.RetestAsked: "[gw-0 gw-2]", canary.Resolved: "[gw-0 gw-1 gw-2]",
			canary.Paused: "[gw-1 gw-0]", canary.Resumed: "[gw-0 gw-1]",
		} {
			mustEqual(t, string(of), s.recorded(of), want)
		}
		mustEqual(t, "the unrelated leak", fetch[incidentDetail](s, "/incidents/4").State, "open")
	})
}

func TestASelectionThatIsLikelyASlipChangesNothing(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	teststore.Outage(t, s.store, 2)
	for _, tc := range []struct {
		status     int
		body, want string
	}{
		{400, "", "Nothing is selected"},
		{400, "all=true&group=1", "not both"},
		{400, "group=1&target=", "target is empty"},
		{400, `{"kind": "cross_tenant_leak", "id": []}`, "id is empty"},
		{400, `{"kind": "cross_tenant_leak", "labels": {}}`, "labels is empty"},
		{400, "group=0&kind=cross_tenant_leak", "group is empty"},
		{400, "labels=zone=", "both a name and a value"},
		{400, "labels=zone=a&labels=zone=b", "one name twice"},
		{404, "id=1&id=9", "no incident 9"},
		{404, "target=gw-0&target=gw-9", "gw-9"},
		{404, "labels=zone=c", "nothing was done"},
		{404, "group=9", "nothing was done"},
	} {
		for _, path := range []string{"/incidents/acknowledge", "/targets/pause"} {
			mustHold(t, s.expect(tc.status, "POST "+apiPrefix+path, tc.body), tc.want)
		}
	}
	mustEqual(t, "events", fetch[eventList](s, "/events?actor=local").Events, "[]")
}

func TestTwinsShareARetestAndAreNamedWhenLeftOut(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	for _, kind := range []canary.Kind{canary.CrossTenantLeak, canary.CrossRequestLeak} {
		teststore.Find(t, s.store, s.target, kind, time.Now())
	}
	mustEqual(t, "acknowledged", s.actOnMany("/incidents/acknowledge", "group=1"), "[prod:done prod:done]")
	mustEqual(t, "retested", s.actOnMany("/incidents/retest", "group=1"), "[prod:done prod:done]")
	mustEqual(t, "records", s.recorded(canary.RetestAsked), "[prod prod]")
	mustEqual(t, "retests", len(fetch[targetDetail](s, "/targets/prod").FollowUps), "1")
	mustHold(t, s.expect(200, "POST /api/v1/incidents/1/resolve", "resolution=fixed"), "left out 1 twin: 2 (cross-request leak on prod)")
	mustHold(t, s.get("/incidents/1"), `href="/incidents/2"`, "Act on what is left")
}

func TestAWideGroupTakesOneRowOfTheOverview(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	teststore.Outage(t, s.store, 7)
	page := s.get("/")
	mustHold(t, page, "Cross-tenant leak on 7 targets", `href="/incidents?group=1"`, "Cross-tenant leak on apart", "See all 8")
	mustLack(t, page, "leak on gw-")
}

func TestAnAcceptanceIsNamedOnItsIncidentAndCanBeWithdrawn(t *testing.T) {
	t.Parallel()
	teststore.Each(t, func(t *testing.T, db *store.Store) {
		s, until := siteOn(t, db), time.Now().UTC().Add(7*day).Format(time.DateOnly)
		const withdraw = "POST /api/v1/targets/prod/acceptances/withdraw"
		teststore.Find(t, db, s.target, canary.SharedCache, time.Now())
		mustHold(t, s.expect(200, "POST /api/v1/incidents/1/resolve", "resolution=accepted"), "the risk itself is not accepted")
		mustHold(t, s.get("/incidents/1"), "accepted this once")
		mustHold(t, s.expect(400, withdraw, "kind=shared_cache"), "nothing to withdraw")

		teststore.Find(t, db, s.target, canary.SharedCache, time.Now())
		s.expect(400, "POST /api/v1/incidents/2/resolve", "resolution=accepted&owner=Platform")
		s.expect(200, "POST /api/v1/incidents/2/resolve", "resolution=accepted&owner=Platform&text=By+design&until="+until)
		teststore.Find(t, db, s.target, canary.SharedCache, time.Now())
		mustEqual(t, "unresolved", fetch[incidentList](s, "/incidents?unresolved=true").Incidents, "[]")
		mustHold(t, s.get("/incidents/2"), "Owned by Platform, until <time>"+until)
		mustLack(t, s.get("/incidents/1"), "Platform")

		s.expect(200, withdraw, "kind=shared_cache&reason=Not+by+design")
		mustHold(t, s.get("/incidents/2"), "until local withdrew it")
		mustEqual(t, "records", s.recorded(canary.AcceptanceWithdrawn), "[prod]")
		mustHold(t, fetch[incidentDetail](s, "/incidents/3").Summary, "still stands")

		s.target.Acceptances = []canary.DeclaredAcceptance{{Kind: canary.SharedCache, Owner: "Security", Reason: "Known", Until: time.Now().Add(day)}}
		s.serve(s.target)
		mustHold(t, s.expect(400, withdraw, "kind=shared_cache"), "config declares this acceptance")
	})
}

func TestWithoutTheScriptAFormStillSaysWhatDidNotHappen(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.leak()
	for _, tc := range []struct{ path, body, again string }{
		{"/targets/prod/deploys", "rollout=v2", "announced already"},
		{"/targets/prod/pause", "", "already paused"},
		{"/targets/prod/resume", "", "was not paused"},
		{"/incidents/1/acknowledge", "", "already acknowledged, by local"},
		{"/incidents/1/legal-hold", "held=true&reason=Counsel", "Nothing was changed"},
	} {
		s.expect(http.StatusSeeOther, "POST "+tc.path, tc.body)
		mustHold(t, s.expect(http.StatusOK, "POST "+tc.path, tc.body), tc.again, `data-tone="warning"`)
	}
	mustHold(t, s.expect(200, "POST /incidents/resolve", "group=1&resolution=fixed"), "Resolved 1 incident as fixed.", `href="/incidents?group=1"`)
	mustHold(t, s.expect(400, "POST /silences", "for=1h&reason=A+long+%3Cstory"), "Send again", "A long &lt;story")
	mustHold(t, s.expect(400, "GET /evidence/pack?from=2026-09-02&to=2026-09-01&target=prod", ""),
		"before it starts", `value="2026-09-02"`, fmt.Sprintf("value=%q checked", "prod"))
}
