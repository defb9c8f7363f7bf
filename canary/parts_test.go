package canary

import (
	"slices"
	"testing"
	"time"

	"crosstalk/canary/marker"
)

func TestPartsOfMarkersAddUpToALeak(t *testing.T) {
	t.Parallel()
	type part struct {
		donor marker.ID
		bits  float64
		day   int
	}
	for name, c := range map[string]struct {
		parts []part
		leak  bool
	}{
		"two of five words":       {[]part{{1, 25, 0}, {2, 25, 0}}, true},
		"two of four":             {[]part{{1, 18, 0}, {2, 18, 0}}, false},
		"three of four":           {[]part{{1, 18, 0}, {2, 18, 3}, {3, 18, 6}}, true},
		"one marker, three times": {[]part{{1, 25, 0}, {1, 25, 0}, {1, 25, 0}}, false},
		"weeks apart":             {[]part{{1, 25, 0}, {2, 25, 14}}, false},
		"among many misses":       {slices.Concat([]part{{1, 25, 0}}, slices.Repeat([]part{{0, -1, 0}}, 11), []part{{2, 25, 0}}), false},
	} {
		s, leaked := planned(), false
		for _, x := range c.parts {
			e := Evidence{Intent: intent(9, "bravo", 1000), Recall: 1, Part: Part{Donor{ProbeID: x.donor, Target: "prod", Tenant: "alpha"}, x.bits}}
			e.Reply.Status, e.Reply.SentAt = Answered, noon.Add(time.Duration(x.day)*24*time.Hour)
			outcome, findings := s.Judge(testTarget, e)
			s.Learn(Probe{e.Intent, outcome})
			leaked = leaked || len(findings) == 1 && findings[0].Kind == CrossTenantLeak
		}
		if leaked != c.leak {
			t.Errorf("%s: leak = %t, want %t", name, leaked, c.leak)
		}
	}
}
