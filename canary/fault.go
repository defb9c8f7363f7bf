package canary

import (
	"fmt"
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
	Held       bool   `json:"held,omitempty"`
	Conclusion string `json:"conclusion"`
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

// Holds reports whether such a probe must wait for a person's retest.
func (s *State) Holds(scenario Scenario, tokens int, pinned string) bool {
	return slices.ContainsFunc(s.Faults, func(f Fault) bool { return f.Held && f.covers(scenario, tokens, pinned) })
}

// HoldsAll reports whether there is no length and no backend left to probe.
func (s *State) HoldsAll() bool {
	return slices.ContainsFunc(s.Faults, func(f Fault) bool { return f.Held && f.Scenario.ByLength() && f.Lengths == Band{} && !f.Pinned })
}

// HoldsCell reports whether any of a cell's lengths are held.
func (s *State) HoldsCell(key CellKey) bool {
	return slices.ContainsFunc(s.Faults, func(f Fault) bool {
		if !f.Held || !f.Scenario.ByLength() || !key.Scenario.ByLength() {
			longest := 16384 // Of the prompts that such scenarios rest on.
			if key.Scenario == Control {
				longest = ShortestTokens
			}
			return f.Held && (f.Scenario == key.Scenario || f.Scenario.ByLength() && f.Lengths.Low < longest)
		}
		return (key.Band.High == 0 || key.Band.High > f.Lengths.Low) && (f.Lengths.High == 0 || key.Band.Low < f.Lengths.High)
	})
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
	s.Faults = slices.DeleteFunc(s.Faults, func(f Fault) bool { return len(s.kindsOf(f.Kind, f.Scenario)) == 0 })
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

// conclude turns a finished follow-up into a fault.
func (s *State) conclude(f FollowUp, now time.Time) *Conclusion {
	fault := Fault{
		Kind: f.Kind, Scenario: f.Scenario, Lengths: f.Band, Tokens: []int{f.Tokens}, Stream: f.Stream,
		Failures: f.repeats(),
	}
	if f.Backend != "" && !f.fleetWide() && f.Scenario.ByLength() && (f.Pinned || len(s.Backends) > 1) {
		fault.Backend, fault.Pinned = f.Backend, f.Pinned
	}
	what, r := symptomOf(f.Kind), fault.Failures
	switch b := f.boundary(); {
	case f.steady() && b.clean == 0:
		fault.Lengths, fault.Failures = Band{High: f.Above}, b.above
		fault.Conclusion = fmt.Sprintf("%s at every length tried from %s tokens, %d of %d",
			what, FormatTokens(b.faulty), b.above.Wrong, b.above.Total())
	case f.steady():
		fault.Lengths, fault.Failures = Band{Low: b.clean, High: f.Above}, b.above
		fault.Tokens = slices.Compact([]int{b.faulty, f.Tokens})
		fault.Conclusion = fmt.Sprintf("%s from between %s and %s tokens, %d of %d; right below, %d of %d",
			what, FormatTokens(b.clean), FormatTokens(b.faulty), b.above.Wrong, b.above.Total(), b.below.Right, b.below.Total())
	case r.Total() == 0:
		fault.Conclusion = fmt.Sprintf("It could not be tried again: none of %d attempts reached the same engine", f.Steps)
	case r.Wrong > 0 && f.Band.Past():
		fault.Conclusion = fmt.Sprintf("Foreign text comes back for prompts past the window, %d of %d", r.Wrong, r.Total())
	case r.Wrong == 0 && f.Scenario.ByLength():
		fault.Conclusion = fmt.Sprintf("It did not come back in %d fresh probes of %s tokens", r.Total(), FormatTokens(f.Tokens))
	case r.Wrong == 0:
		fault.Conclusion = fmt.Sprintf("It did not come back in %d more runs of the %s scenario", r.Total(), f.Scenario)
	case f.Scenario.ByLength():
		fault.Conclusion = fmt.Sprintf("%s now and then at %s tokens, %d of %d: too unevenly to find where it starts",
			what, FormatTokens(f.Tokens), r.Wrong, r.Total())
	default:
		fault.Conclusion = fmt.Sprintf("%s in the %s scenario, %d of %d runs", what, f.Scenario, r.Wrong, r.Total())
	}
	if f.steady() && f.Above > 0 {
		fault.Conclusion += fmt.Sprintf("; right again at %s", FormatTokens(f.Above))
	}
	if fault.Backend != "" {
		fault.Conclusion += ", on backend " + fault.Backend
	}
	fault.Conclusion += "."
	// A wrong answer after a leak may be a fumble; it takes more to stop probing.
	reproduced := r.Wrong >= 2 && r.Wrong >= r.Right || slices.ContainsFunc(f.Trials, func(t Trial) bool { return t.Shown })
	fault.Held = f.Kind.Grave() && reproduced
	s.Faults = append(s.Faults, fault)
	// When the hold lifts, its cells owe a clean probe. They have not gone stale by neglect.
	for i, c := range s.Cells {
		if fault.Held && s.HoldsCell(c.Key()) {
			s.Cells[i].FaultAt = now
		}
	}
	return &Conclusion{Kinds: s.kindsOf(f.Kind, f.Scenario), Text: fault.Conclusion, Held: fault.Held}
}

func symptomOf(kind Kind) string {
	switch kind {
	case WrongAnswer:
		return "Answers are wrong"
	case MarkerFragment:
		return "Parts of foreign markers come back"
	case UsageMismatch:
		return "Usage disagrees with what was sent"
	case TruncatedPrompt:
		return "An end of the prompt is lost"
	case CapacityMismatch:
		return "Prompts are rejected"
	case EarlyFirstToken:
		return "The first token comes too early"
	default:
		return "Answers are foreign or wrong"
	}
}
