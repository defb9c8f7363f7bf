package canary

import (
	"slices"
	"time"
)

// NextFollowUp returns the follow-up that should take a step now.
func (s *State) NextFollowUp(now time.Time) (FollowUp, bool) {
	s.FollowUps = slices.DeleteFunc(s.FollowUps, func(f FollowUp) bool { return f.Retest == nil && s.explained(f) })
	i := slices.IndexFunc(s.FollowUps, func(f FollowUp) bool { return !now.Before(f.NotBefore) })
	if i < 0 || s.Paused {
		return FollowUp{}, false
	}
	return s.FollowUps[i], true
}

// Following reports whether a follow-up that may explain a deep cell is under way.
func (s *State) Following(key CellKey, now time.Time) bool {
	return slices.ContainsFunc(s.FollowUps, func(f FollowUp) bool {
		first := s.Cell(key).Cause == CauseDeferred && f.unexplained()
		return (first || sameFamily(f.Scenario, key.Scenario)) && !f.Band.Short() && !f.NotBefore.After(now)
	})
}

func (s *State) followUpIndex(f FollowUp) int {
	return slices.IndexFunc(s.FollowUps, func(x FollowUp) bool {
		return x.key() == f.key() && x.Kind == f.Kind && x.Steps == f.Steps && (x.Retest == nil) == (f.Retest == nil)
	})
}

// Postpone puts f off, as when its round was cut short.
func (s *State) Postpone(f FollowUp, until time.Time) {
	if i := s.followUpIndex(f); i >= 0 {
		s.FollowUps[i].NotBefore = until
	}
}

// voidPause is the wait after a trial that showed nothing, doubled for each in a row.
const voidPause = 30 * time.Second

// Advance adds the step in r to f, which must have come from NextFollowUp. It
// returns a finding if that step confirmed the symptom, and a conclusion if it
// was the last.
func (s *State) Advance(f FollowUp, r Result, now time.Time) (finding *Finding, c *Conclusion) {
	i := s.followUpIndex(f)
	if i < 0 {
		return nil, nil // A person resolved it meanwhile.
	}
	f = s.FollowUps[i]
	f.Phase, f.NotBefore = f.phase(), time.Time{}
	if !s.addTrial(&f, r) {
		f.NotBefore = now.Add(voidPause << (f.Voids - 1))
	}
	if r.BrokeUntil.After(f.NotBefore) {
		f.NotBefore = r.BrokeUntil
	}

	for next := s.transition(f); next != f.Phase; next = s.transition(f) {
		if next == Repeating && !f.Confirmed {
			finding = f.finding(r, now)
			s.Note(*finding)
		}
		if next == Locating {
			f.Lengths = s.unheldAround(f)
		}
		f.Phase, f.Confirmed = next, f.Confirmed || next == Repeating
	}
	s.FollowUps[i] = f
	if c := s.cell(f.key()); c.Cause == CauseUnexplained && f.Voids == 0 {
		c.setGap(Gap{})
	}
	switch f.Phase {
	case Proving:
		if !r.BrokeUntil.IsZero() && f.Kind == WrongAnswer {
			s.leaveUnexplained(f, "the day's budget does not cover the next trial")
		}
	case byChance, undecided:
		s.FollowUps = slices.Delete(s.FollowUps, i, i+1)
		if finding = s.unsteadyFinding(f, r, now); finding != nil {
			s.Note(*finding)
		} else if f.Phase == undecided && f.Kind == WrongAnswer && !f.nothingAnswers() {
			s.leaveUnexplained(f, "its follow-up ended without deciding")
		}
	case filtered:
		s.FollowUps = slices.Delete(s.FollowUps, i, i+1)
		if !s.Sayings.find(f.Likeness).anyLength() || s.Cell(f.key()).Cause == CauseWrong {
			s.cell(f.key()).setGap(Gap{Cause: CauseStockReply})
		}
	case concluded:
		s.FollowUps = slices.Delete(s.FollowUps, i, i+1)
		if f.Retest != nil {
			return nil, s.endRetest(f, now)
		}
		return finding, s.conclude(f, now)
	}
	if !f.Scenario.ByLength() && f.Retest == nil {
		// What goes astray even when sent alone is a matter of length.
		r.Probes = slices.DeleteFunc(slices.Clone(r.Probes), func(p Probe) bool { return p.Scenario != Ladder || p.Band.Short() || p.counted() != Astray })
		r.Findings = nil
		s.queueFollowUps(nil, r, now)
	}
	return finding, nil
}

// leaveUnexplained keeps other right answers in f's cell from standing in for the
// one that was wrong. The cell is tried again after a pause.
func (s *State) leaveUnexplained(f FollowUp, why string) {
	c := s.cell(f.key())
	c.setGap(Gap{CauseUnexplained, why})
	c.Misses++
}
