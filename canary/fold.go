package canary

import (
	"maps"
	"slices"
	"time"

	"crosstalk/canary/marker"
)

// Result is what one round saw.
type Result struct {
	Kind      RoundKind
	StartedAt time.Time
	Probes    []Probe
	Findings  []Finding
	// Gaps says, for each cell that the round tried or put off, what kept a probe
	// from being clean, if anything did.
	Gaps map[CellKey]Gap
	// Troubles is Gaps for callers that have words and no cause.
	Troubles map[CellKey]string
	// Failures says why each probe that got no answer got none.
	Failures map[marker.ID]Gap
	// Unreached lists the cells whose decisive steps did not reach the engine, and
	// Rechecked those that were right at the length that they owed.
	Unreached, Rechecked []CellKey
	// Checked lists the scenarios that came out clean without needing a probe.
	Checked []Scenario
	// BrokeUntil is set if the budget refused probes, and is when it is renewed.
	BrokeUntil time.Time
}

func (r Result) anyRight() bool {
	return slices.ContainsFunc(r.Probes, func(p Probe) bool { return p.counted() == Correct })
}

// allWrong reports whether r had several answers, and none was right.
func (r Result) allWrong() bool { return len(r.Probes) > 1 && !r.anyRight() }

func (r Result) trial() bool { return r.Kind == FollowUpRound || r.Kind == RetestRound }

// Settle returns r as it looks with all that s has learnt, from r and from other
// rounds meanwhile: the first sighting of a stock sentence was not astray, and
// the window may have changed.
func (s *State) Settle(r Result) Result {
	r.Probes, r.Unreached = slices.Clone(r.Probes), slices.Clone(r.Unreached)
	gaps := map[CellKey]Gap{}
	maps.Copy(gaps, r.Gaps)
	for i := range r.Probes {
		p := &r.Probes[i]
		if p.Scenario.ByLength() && s.cellIndex(p.key()) < 0 {
			p.Band = s.bandNow(p.Scenario, p.Band, p.Tokens)
			if p.Scenario == Overflow {
				r.Unreached = append(r.Unreached, p.key()) // It tried another edge.
			}
		}
		if !s.Sayings.stock(p.Outcome.saying) {
			continue
		}
		p.Outcome.Mark, gaps[p.key()] = Intervention, Gap{Cause: CauseStockReply}
		if p.answerByMark(); s.Blocks(*p) {
			r.Unreached = append(r.Unreached, p.key())
		}
	}
	r.Gaps = gaps
	return r
}

// Fold updates coverage and records from a round whose findings have been
// noted, and queues follow-ups for its symptoms. It returns the findings that
// only the records could show.
func (s *State) Fold(t Target, r Result, now time.Time) []Finding {
	s.foldCoverage(r, now)
	s.foldParties(r, now)
	s.weighRare(r)
	if r.trial() {
		return nil // Repeats of a failure must not become the record.
	}
	s.noteUnusable(r)
	s.queueFollowUps(t.Backends, r, now)
	return s.foldAnswers(r)
}

// Clean returns the cells that the round covered: those with a clean probe, whose
// decisive steps reached the engine.
func (r Result) Clean() map[CellKey]bool {
	clean := map[CellKey]bool{}
	for _, p := range r.Probes {
		if p.Covers() && !slices.Contains(r.Unreached, p.key()) {
			clean[p.key()] = true
		}
	}
	return clean
}

func (s *State) foldCoverage(r Result, now time.Time) {
	clean, gaps := r.Clean(), map[CellKey]Gap{}
	for key, trouble := range r.Troubles {
		gaps[key] = Gap{CauseOther, trouble}
	}
	maps.Copy(gaps, r.Gaps)
	for i := range s.Cells {
		c := &s.Cells[i]
		key := c.Key()
		grave := slices.ContainsFunc(r.Findings, func(f Finding) bool { return f.Kind.Grave() && KeyOf(f.Scenario, f.Band) == key })
		switch g := gaps[key]; {
		case grave:
			// The finding speaks for the cell: it is not blind, and not clean.
			c.setGap(Gap{})
			c.TriedAt, c.Misses = now, 0
		case g.Cause == CauseDeferred:
			c.setGap(g)
		case r.trial() && (c.Cause == CauseDeferred || c.Cause == CauseUnexplained):
			// A donor that happens to lie in the cell settles neither.
		case clean[key] && !key.Short() && !r.StartedAt.IsZero() && r.StartedAt.Before(s.RolloutAt):
			// Its probes may have been of the engine before.
		case clean[key] && (c.Recheck == 0 || slices.Contains(r.Rechecked, key)):
			c.setGap(Gap{})
			c.TriedAt, c.CleanAt, c.Misses, c.Recheck = now, now, 0, 0
			stillCut := s.Suspects(TruncatedPrompt) &&
				slices.ContainsFunc(r.Probes, func(p Probe) bool { return p.key() == key && s.lostAnEnd(p) })
			if r.Kind != FollowUpRound && !stillCut {
				s.countClean(key, r.StartedAt, now)
			}
		case g.Cause != "" && g.Cause != CauseHeld && !r.trial():
			// The state knows its holds, and a trial that fails is its follow-up's to weigh.
			c.setGap(g)
			c.TriedAt, c.Misses = now, c.Misses+1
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
	case p.Purpose == ToBeRejected, p.Purpose == ToBeKeptOut, p.Band.Past() && p.TooLong():
		return o.Verdict == Pass || o.Verdict == Suspect
	case p.Purpose == ToRecall:
		return p.Scenario == Recall && (o.Mark == Correct || o.Mark == Miscopied)
	default:
		return o.Answer == Right || o.Caught
	}
}

// Reached reports whether p played its part: the engine worked on it, or refused
// it as it should. At a length, only a reply that can be judged shows that.
func (p Probe) Reached() bool {
	switch o := p.Outcome; {
	case p.Covers(), p.Marked(), o.Verdict == Leak:
		return true
	case p.Scenario.ByLength(), p.Purpose == ToBeKeptOut, o.saying.likeness != 0 && o.Mark == Intervention && o.saying.uncounted:
		return false
	case p.Delivery.Fetch != "" && o.Status == Rejected:
		return true
	default:
		return o.Status == Answered || o.Status == Cancelled
	}
}

// Heard reports whether p is a listener that the model answered.
func (p Probe) Heard() bool {
	return p.Purpose == ToListen && p.Outcome.Status == Answered && p.Outcome.Mark != Intervention
}
