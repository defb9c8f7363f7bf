package canary

import (
	"slices"
	"time"
)

// Fault is what a follow-up established about a finding.
type Fault struct {
	Kind     Kind     `json:"kind"`
	Scenario Scenario `json:"scenario"`
	// Lengths is the range in which it shows, if it works by length. A High of
	// zero leaves it open, past the window too.
	Lengths Band `json:"lengths,omitzero"`
	// Tokens lists lengths at which it was seen, for a retest.
	Tokens  []int  `json:"tokens,omitempty"`
	Stream  bool   `json:"stream,omitempty"`
	Backend string `json:"backend,omitempty"`
	Pinned  bool   `json:"pinned,omitempty"`
	// Failures tallies the trials in that range, the failed ones as wrong.
	Failures Tally `json:"failures"`
	// Held stops probes from going there: each may draw out a customer's text.
	Held bool `json:"held,omitempty"`
	// RetestAt is when a hold is next retested unasked, and Retests how often it has been.
	RetestAt   time.Time `json:"retest_at,omitzero"`
	Retests    int       `json:"retests,omitempty"`
	Conclusion string    `json:"conclusion"`
}

// Conclusion is what a follow-up or a retest has to tell the incidents of Kinds.
type Conclusion struct {
	Kinds []Kind
	Text  string
	// Held is set if probes now stay away from the fault.
	Held bool
	// Retest is empty for a follow-up.
	Retest RetestResult
}

// covers reports whether a probe of that scenario, length and pin would go where f is.
func (f Fault) covers(scenario Scenario, tokens int, pinned string) bool {
	switch {
	case f.Pinned && pinned != "" && pinned != f.Backend:
		return false
	case !f.Scenario.ByLength():
		return scenario == f.Scenario
	default:
		return tokens > f.Lengths.Low && (f.Lengths.High == 0 || tokens <= f.Lengths.High)
	}
}

// explained reports whether a finished follow-up already accounts for f's lead.
func (s *State) explained(f FollowUp) bool {
	return slices.ContainsFunc(s.Faults, func(x Fault) bool {
		pin := ""
		if f.Pinned {
			pin = f.Backend
		}
		// A fault that did not come back explains its own finding, not new wrong answers.
		alike := x.Held || x.Kind == f.Kind || x.Kind.Verdict() == Leak && f.Kind.Verdict() == Leak
		return alike && x.covers(f.Scenario, f.Tokens, pin)
	})
}

// dropEndedFaults forgets the faults for which nothing stands any more.
func (s *State) dropEndedFaults() {
	s.Faults = slices.DeleteFunc(s.Faults, func(f Fault) bool {
		ended := len(s.kindsOf(f.Kind, f.Scenario)) == 0
		if ended && f.Held {
			s.owe(f, s.lastChange())
		}
		return ended
	})
}

// kindsOf lists the standing kinds that one cause in that scenario accounts
// for. One broken engine leaks to its own tenant as well as to others.
func (s *State) kindsOf(kind Kind, scenario Scenario) []Kind {
	var kinds []Kind
	for _, x := range s.Suspicions {
		alike := x.Kind == kind || x.Kind.Grave() && kind.Grave()
		if alike && sameFamily(x.Scenario, scenario) && !slices.Contains(kinds, x.Kind) {
			kinds = append(kinds, x.Kind)
		}
	}
	return kinds
}

func sameFamily(a, b Scenario) bool { return a == b || a.ByLength() && b.ByLength() }
