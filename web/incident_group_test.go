package web

import (
	"testing"

	"crosstalk/canary"
)

func TestAGroupsTitleCountsOnlyTheTargetsOfItsWorstKind(t *testing.T) {
	t.Parallel()
	var incidents []incidentStatus
	add := func(target string, kind canary.Kind) string {
		incidents = append(incidents, incidentStatus{Incident: canary.Incident{Target: target, Kind: kind}})
		return tallyOf(filter{}, incidents).Title()
	}
	add("a", canary.UsageMismatch)
	add("b", canary.UsageMismatch)
	mustEqual(t, "the title", add("c", canary.CrossTenantLeak), "Cross-tenant leak on c")
	mustEqual(t, "the title", add("a", canary.CrossTenantLeak), "Cross-tenant leak on 2 targets")
}
