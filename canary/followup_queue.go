package canary

import (
	"math"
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
		return sameFamily(f.Scenario, key.Scenario) && !f.Band.Short() && !f.NotBefore.After(now)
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
func (s *State) Advance(f FollowUp, r Result, now time.Time) (*Finding, *Conclusion) {
	i := s.followUpIndex(f)
	if i < 0 {
		return nil, nil // A person resolved it meanwhile.
	}
	f = s.FollowUps[i]
	last, ok := s.addTrial(&f, r)
	if f.NotBefore = (time.Time{}); !ok {
		f.NotBefore = now.Add(voidPause * time.Duration(math.Exp2(float64(f.Voids-1))))
	}
	if r.BrokeUntil.After(f.NotBefore) {
		f.NotBefore = r.BrokeUntil
	}
	if !ok && !f.Confirmed && f.Kind == WrongAnswer && (f.Voids >= mostVoids || !r.BrokeUntil.IsZero()) {
		// Another right answer in the cell must not stand in for the one that was wrong.
		s.cell(f.key()).Trouble = "A wrong answer could not be repeated, so it is not known to be a fumble."
	}
	s.FollowUps[i] = f
	if f.Retest != nil {
		return nil, s.judgeRetest(i)
	}

	var finding *Finding
	if !f.Confirmed && ok && f.proven() {
		f.Confirmed = true
		finding = f.finding(last)
	}
	s.FollowUps[i] = f
	over := f.over(s.Window)
	if answers, unsteady := f.unsteady(); over && !f.Confirmed && unsteady && len(r.Probes) > 0 {
		finding = f.unsteadyFinding(r.Probes[0], answers, now)
	}
	if finding != nil {
		s.Note(*finding)
	}
	if over {
		s.FollowUps = slices.Delete(s.FollowUps, i, i+1)
	}
	if !over || !f.Confirmed {
		return finding, nil
	}
	return finding, s.conclude(f, now)
}
