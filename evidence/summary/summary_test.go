package summary

import (
	"fmt"
	"reflect"
	"slices"
	"testing"

	"crosstalk/evidence/ledger"
)

const hour = ledger.Day / 24

var (
	start = ledger.ParseTime("2027-03-01T00:00:00Z")
	// oneDay is 1 March, reported on a week later.
	oneDay = Scope{From: start, To: start, Made: start + 7*ledger.Day, Targets: []string{"prod"}}
	named  = ledger.Config{SnapshotID: "id", ConfigHash: "hash"}
)

const hourly = `{"schedule":"@hourly","deep_schedule":"@daily","objectives":{"coverage":0.9,"acknowledge":900000000000,"resolve":3600000000000}}`

func round(kind string, at ledger.Time, state, verdict, reason string) *ledger.Round {
	return &ledger.Round{Common: ledger.Common{At: at}, Kind: kind, State: state, Verdict: verdict, Reason: reason, Config: named}
}

func probe(at ledger.Time, tenant, verdict string, high int64) *ledger.Probe {
	return &ledger.Probe{
		Common: ledger.Common{At: at}, Tenant: tenant, Scenario: "ladder", Purpose: "answer", MarkerID: 1, Status: "answered",
		Verdict: verdict, BandLow: high / 2, BandHigh: high,
	}
}

func event(at ledger.Time, kind string, incident int64, detail ledger.JSON) *ledger.Event {
	e := &ledger.Event{Common: ledger.Common{ID: int64(at), At: at}, Type: kind, IncidentID: incident, Actor: "ann", Detail: detail}
	if kind == "config_changed" {
		e.Config = named
	}
	return e
}

// healthyDay returns a day of hourly rounds, without the short ones of those hours.
func healthyDay(without ...int) []ledger.Record {
	records := []ledger.Record{event(start-ledger.Day, "config_changed", 0, ""), round("deep", start+hour, "completed", "pass", "")}
	for h := range 24 {
		if at := start + ledger.Time(h)*hour; !slices.Contains(without, h) {
			records = append(records, probe(at, "alpha", "pass", 512), probe(at+1, "bravo", "pass", 512), round("short", at, "completed", "pass", ""))
		}
	}
	return records
}

func sum(t *testing.T, scope Scope, records ...ledger.Record) *Target {
	t.Helper()
	b := NewBuilder(scope, func(ledger.Config) ([]byte, error) { return []byte(hourly), nil })
	log := b.Log("prod")
	for _, r := range records {
		if err := log.Add(r); err != nil {
			t.Fatal(err)
		}
	}
	if err := log.Close(); err != nil {
		t.Fatal(err)
	}
	s := b.Summary()
	if s.Result != s.Targets[0].Result {
		t.Errorf("the pack's result is %s, and its only target's %s", s.Result, s.Targets[0].Result)
	}
	return s.Targets[0]
}

func TestOnlyAWholeCleanPeriodPasses(t *testing.T) {
	const leak, blind = `{"kind":"cross_tenant_leak","severity":"critical"}`, `{"kind":"blind"}`
	twoDays := oneDay
	twoDays.To += ledger.Day
	uncaught := probe(start, "alpha", "blind", 512)
	uncaught.Purpose = "control"
	for name, c := range map[string]struct {
		scope      Scope
		records    []ledger.Record
		result     Result
		shortfalls []Shortfall
	}{
		"healthy":               {oneDay, healthyDay(), Pass, nil},
		"one fumble":            {oneDay, append(healthyDay(), probe(start, "alpha", "suspect", 512)), Pass, nil},
		"nothing":               {oneDay, nil, NoData, []Shortfall{DaysUncovered, NoLongPrompts}},
		"only blind":            {oneDay, []ledger.Record{probe(start, "alpha", "blind", 512), round("check", start, "completed", "blind", "")}, Blind, []Shortfall{DaysUncovered, NoLongPrompts, BandBlind}},
		"stopped for a day":     {twoDays, healthyDay(), Partial, []Shortfall{DaysUncovered, LowCoverage}},
		"rounds left no record": {oneDay, healthyDay(5, 6, 7, 8), Partial, []Shortfall{LowCoverage}},
		"no deep round":         {oneDay, slices.Delete(healthyDay(), 1, 2), Partial, []Shortfall{NoLongPrompts}},
		"a blind length":        {oneDay, append(healthyDay(), probe(start, "alpha", "blind", 4096)), Partial, []Shortfall{BandBlind}},
		"an uncaught control":   {oneDay, append(healthyDay(), uncaught), Partial, []Shortfall{ControlMissed}},
		"blindness that lasts":  {oneDay, append(healthyDay(), event(start+hour, "opened", 1, blind)), Partial, []Shortfall{BlindIncident}},
		"blindness that passed": {oneDay, append(healthyDay(), event(start+hour, "opened", 1, blind), event(start+2*hour, "resolved", 1, "")), Pass, nil},
		"a warning sign":        {oneDay, append(healthyDay(), &ledger.Finding{Common: ledger.Common{At: start}, Kind: "shared_cache"}), Suspect, nil},
		"an earlier leak, open": {oneDay, append(healthyDay(), event(start-hour, "opened", 1, leak)), Leak, nil},
		"an earlier leak, over": {oneDay, append(healthyDay(), event(start-2*hour, "opened", 1, leak), event(start-hour, "resolved", 1, "")), Pass, nil},
		"a later leak":          {oneDay, append(healthyDay(), probe(start+ledger.Day, "alpha", "leak", 512), event(start+ledger.Day, "opened", 1, leak)), Pass, nil},
	} {
		if got := sum(t, c.scope, c.records...); got.Result != c.result || !slices.Equal(got.Shortfalls, c.shortfalls) {
			t.Errorf("%s: %s with %v, want %s with %v", name, got.Result, got.Shortfalls, c.result, c.shortfalls)
		}
	}
}

func TestEveryGapHasItsReasonAndTotalsReconcile(t *testing.T) {
	got := sum(t, oneDay, append(healthyDay(2, 3, 4, 5, 10, 11, 12, 22, 23),
		round("short", start+3*hour, "missed", "", "Down."), round("short", start+2*hour, "missed", "", "Down."),
		round("short", start+4*hour, "skipped", "", "Paused."), round("short", start+5*hour, "completed", "blind", "Key refused."),
		event(start+22*hour, "target_removed", 0, ""))...)
	want := []Gap{
		{"short", start + 2*hour, start + 3*hour, "missed", "Down.", 2, 0},
		{"short", start + 4*hour, start + 4*hour, "skipped", "Paused.", 1, 0},
		{"short", start + 5*hour, start + 5*hour, "blind", "Key refused.", 1, 0},
		{"short", start + 9*hour, start + 13*hour, Unrecorded, causeReasons[Unrecorded], 3, 0},
		{"", start + 22*hour, start + 24*hour, Unserved, causeReasons[Unserved], 0, 0},
	}
	if !reflect.DeepEqual(got.Gaps, want) {
		t.Errorf("gaps = %+v\nwant %+v", got.Gaps, want)
	}
	if want := (Rounds{Total: 20, Completed: 17, Skipped: 1, Missed: 2, Sighted: 16}); got.Scheduled != want || got.Due() != 23 {
		t.Errorf("scheduled = %+v of %d due, want %+v of 23", got.Scheduled, got.Due(), want)
	}
}

func TestIncidentIsFollowedPastThePeriodAndHeldToItsObjectives(t *testing.T) {
	opened := start + 23*hour + hour*5/6
	got := sum(t, oneDay, append(healthyDay(),
		event(opened, "opened", 4, `{"kind":"cross_tenant_leak","severity":"critical"}`), event(opened+1_500_000, "notified", 4, `{"receiver":"pager"}`),
		event(opened+hour/4, "acknowledged", 4, ""), event(opened+3*hour, "resolved", 4, `{"resolution":"fixed","verified":"true"}`))...)
	i := got.Incidents[0]
	if text := fmt.Sprint(i.Notified.Seconds, i.Notified.By, i.Acknowledged.Seconds, i.Resolved.Seconds, i.Resolution, i.Verified); text != "2pager900 10800fixedtrue" {
		t.Errorf("incident = %s", text)
	}
	want := []Objective{{Coverage, 0.9, 0, 25, 25, 0}, {Acknowledge, 0, 900, 1, 1, 0}, {Resolve, 0, 3600, 1, 0, 0}}
	if !slices.Equal(got.Objectives, want) || !want[1].Met() || want[2].Met() || (Objective{}).Met() {
		t.Errorf("objectives = %+v, want %+v", got.Objectives, want)
	}
}

func TestWhatWasStillInForceIsListed(t *testing.T) {
	const later, earlier = `"until":"2027-04-01T00:00:00Z"`, `"until":"2027-02-01T00:00:00Z"`
	got := sum(t, oneDay,
		event(start-9, "risk_accepted", 0, "{"+later+"}"), event(start-8, "risk_accepted", 0, "{"+earlier+"}"),
		event(start-7, "silenced", 0, `{"silence_id":"1",`+later+"}"), event(start-6, "silenced", 0, `{"silence_id":"2",`+later+"}"),
		event(start-5, "silence_ended", 0, `{"silence_id":"1"}`), event(start-4, "paused", 0, ""), event(start-3, "deployed", 0, ""))
	var ages []ledger.Time
	for _, e := range got.Events {
		ages = append(ages, start-e.At)
	}
	if !slices.Equal(ages, []ledger.Time{9, 6, 4}) {
		t.Errorf("events = %+v, want the first risk, the second silence and the pause", got.Events)
	}
}

func TestPairCountsOnlyRepliesAfterTheDonorsMarker(t *testing.T) {
	got := sum(t, oneDay, probe(start, "alpha", "pass", 512), probe(start+1, "bravo", "leak", 512), probe(start+2, "bravo", "blind", 512),
		&ledger.Finding{Common: ledger.Common{At: start + 1}, Kind: "cross_tenant_leak", Tenant: "bravo", DonorTenant: "alpha"})
	want := []Pair{{"alpha", "alpha", 0, 0, false}, {"alpha", "bravo", 1, 1, false}, {"bravo", "alpha", 0, 0, false}, {"bravo", "bravo", 0, 0, false}}
	if !slices.Equal(got.Pairs, want) {
		t.Errorf("pairs = %+v, want %+v", got.Pairs, want)
	}
}

func TestUpperBoundIsTheExactBinomialOne(t *testing.T) {
	for _, c := range []struct {
		k, n int
		want float64
	}{
		{0, 0, 1}, {3, 3, 1}, {0, 1, 0.95}, {0, 59, 0.0496}, {0, 3000, 0.000999}, {0, 7_000_000, 4.28e-7}, // 1 − 0.05^(1/n)
		{1, 10, 0.395}, {5, 100, 0.103}, {9, 10, 0.995},
	} {
		if got := UpperBound(c.k, c.n); got != c.want {
			t.Errorf("UpperBound(%d, %d) = %v, want %v", c.k, c.n, got, c.want)
		}
	}
}
