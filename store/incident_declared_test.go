package store_test

import (
	"testing"
	"time"

	"crosstalk/canary"
	"crosstalk/internal/testkit/teststore"
	"crosstalk/store"
)

// countEvents counts a target's events of one type.
func (f *fleet) countEvents(target string, of canary.EventType) int {
	f.Helper()
	events, err := f.AuditTrail(f.Context(), 0, 1000)
	f.must(err)
	n := 0
	for _, e := range events {
		if e.Type == of && e.Target == target {
			n++
		}
	}
	return n
}

func TestDeclaredAcceptanceFollowsTheConfig(t *testing.T) {
	eachFleet(t, func(f *fleet) {
		want := func(owner string, incidents int) {
			f.Helper()
			all, err := f.Acceptances(f.Context(), f.now)
			f.must(err)
			state, err := f.State(f.Context(), "prod")
			f.must(err)
			open, err := f.Incidents(f.Context(), store.IncidentFilter{Kind: canary.SharedCache, Unresolved: true})
			f.must(err)
			var got string
			for _, a := range all {
				got += a.Owner
			}
			if got != owner || state.Accepts(canary.SharedCache, f.now) != (owner != "") || len(open) != incidents {
				f.Fatalf("accepted by %q with %d incidents, want %q with %d", got, len(open), owner, incidents)
			}
			f.now = f.now.Add(time.Second)
		}
		plain, accepting := teststore.Target("prod"), teststore.Target("prod")
		accepting.Acceptances = []canary.DeclaredAcceptance{
			{Kind: canary.SharedCache, Owner: "platform", Reason: "By design.", Until: f.now.Add(48 * time.Hour)},
			{Kind: canary.UnsafeVersion, Owner: "nobody", Reason: "It has ended.", Until: f.now.Add(-time.Hour)},
		}
		f.serve(plain)
		finding := canary.Finding{Kind: canary.SharedCache, Target: "prod", At: f.now, Scenario: canary.Prefix, Summary: "Shared."}
		f.must(f.Record(f.Context(), store.Batch{Round: f.claim(plain), Findings: []canary.Finding{finding}}, f.now))
		want("", 1)
		f.serve(accepting)
		want("platform", 0)
		f.serve(plain)
		want("", 1)
		if accepted, withdrawn := f.countEvents("prod", canary.RiskAccepted), f.countEvents("prod", canary.AcceptanceWithdrawn); accepted != 1 || withdrawn != 1 {
			f.Errorf("%d events of accepting and %d of withdrawing, want one of each", accepted, withdrawn)
		}

		f.serve(accepting)
		own := store.Acceptance{Target: "prod", Kind: canary.SharedCache, Owner: "ada", Reason: "Mine.", Until: f.now.Add(time.Hour)}
		f.must(f.Accept(f.Context(), own, "ada", f.now))
		want("ada", 0)
		f.now = own.Until
		f.must(f.ReviewIncidents(f.Context(), f.now))
		want("platform", 0)

		own.Until = f.now.Add(time.Hour)
		f.must(f.Accept(f.Context(), own, "ada", f.now))
		f.serve(plain)
		want("ada", 0)
	})
}
