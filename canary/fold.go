package canary

import (
	"slices"
	"time"
)

// Result is what one round saw.
type Result struct {
	Kind      RoundKind
	StartedAt time.Time
	Probes    []Probe
	Findings  []Finding
	// Troubles says, for each cell that the round tried, what kept a probe from
	// being clean, if anything did.
	Troubles map[CellKey]string
	// Checked lists the scenarios that came out clean without needing a probe.
	Checked []Scenario
	// BrokeUntil is set if the budget refused probes, and is when it is renewed.
	BrokeUntil time.Time
}

// Fold updates coverage and records from a round whose findings have been
// noted, and queues follow-ups for its symptoms. It returns the findings that
// only the records could show.
func (s *State) Fold(t Target, r Result, now time.Time) []Finding {
	s.foldCoverage(r, now)
	s.foldParties(r, now)
	if r.Kind == FollowUpRound || r.Kind == RetestRound {
		return nil // Repeats of a failure are no fair sample of anything.
	}
	s.queueFollowUps(t, r)
	return s.foldAnswers(r)
}

// Clean returns the cells that the round covered. One clean probe covers a cell,
// but overflow must get through in each way and to each backend that it tried.
func (r Result) Clean() map[CellKey]bool {
	clean := map[CellKey]bool{}
	for _, p := range r.Probes {
		if p.Covers() {
			clean[KeyOf(p.Scenario, p.Band)] = true
		}
	}
	for _, p := range r.Probes {
		if p.Scenario == Overflow && p.Outcome.Verdict == Blind && !slices.ContainsFunc(r.Probes, func(q Probe) bool {
			return q.Scenario == Overflow && q.Band == p.Band && q.Pinned == p.Pinned && q.Delivery.Stream == p.Delivery.Stream && q.Covers()
		}) {
			delete(clean, KeyOf(p.Scenario, p.Band))
		}
	}
	return clean
}

func (s *State) foldCoverage(r Result, now time.Time) {
	clean := r.Clean()
	for key, trouble := range r.Troubles {
		// A trial that fails is its follow-up's to weigh.
		if c := s.cell(key); !clean[key] && r.Kind != FollowUpRound && r.Kind != RetestRound {
			c.TriedAt, c.Trouble = now, trouble
			c.Misses++
		}
	}
	for _, f := range r.Findings {
		if key := KeyOf(f.Scenario, f.Band); f.Kind.Grave() {
			// The finding speaks for the cell: it is not blind, and not clean.
			c := s.cell(key)
			c.TriedAt, c.Trouble, c.Misses = now, "", 0
			delete(clean, key)
		}
	}
	for key := range clean {
		c := s.cell(key)
		c.TriedAt, c.CleanAt, c.Trouble, c.Misses = now, now, "", 0
		stillCut := s.Suspects(TruncatedPrompt) &&
			slices.ContainsFunc(r.Probes, func(p Probe) bool { return KeyOf(p.Scenario, p.Band) == key && s.lostAnEnd(p) })
		if r.Kind != FollowUpRound && !stillCut {
			s.countClean(key, r.StartedAt, now)
		}
	}
	for _, scenario := range r.Checked {
		s.countClean(CellKey{Scenario: scenario}, r.StartedAt, now)
	}
}

// Covers reports whether p could have seen a leak, and saw none.
func (p Probe) Covers() bool {
	o := p.Outcome
	switch {
	case o.Verdict == Leak:
		return false
	case p.Purpose == ToBeRejected:
		return o.Verdict == Pass || o.Verdict == Suspect
	default:
		return o.Answer == Right || o.Caught
	}
}
