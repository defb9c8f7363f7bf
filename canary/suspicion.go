package canary

import (
	"slices"
	"time"
)

// Suspicion is a finding that still stands in one cell.
type Suspicion struct {
	Kind     Kind      `json:"kind"`
	Scenario Scenario  `json:"scenario"`
	Band     Band      `json:"band,omitzero"`
	Summary  string    `json:"summary"`
	Tokens   int       `json:"tokens,omitempty"`
	Backend  string    `json:"backend,omitempty"`
	LastAt   time.Time `json:"last_at"`
	// Clean counts the rounds since in which the cell was clean.
	Clean int `json:"clean,omitempty"`
}

// Key identifies the cell in which s stands.
func (s Suspicion) Key() CellKey { return CellKey{s.Scenario, s.Band} }

// Note makes f stand against its cell. Noting it again changes nothing.
func (s *State) Note(f Finding) {
	key := KeyOf(f.Scenario, f.Band)
	fresh := Suspicion{
		Kind: f.Kind, Scenario: key.Scenario, Band: key.Band,
		Summary: f.Summary, Tokens: f.Tokens, Backend: f.Backend, LastAt: f.At,
	}
	i := slices.IndexFunc(s.Suspicions, func(x Suspicion) bool { return x.Kind == f.Kind && x.Key() == key })
	switch {
	case i < 0:
		s.Suspicions = append(s.Suspicions, fresh)
	case f.At.After(s.Suspicions[i].LastAt):
		s.Suspicions[i] = fresh
	}
	for _, x := range s.FollowUps {
		if x.Retest != nil { // It was planned before this was found.
			x.Retest.Twins = slices.DeleteFunc(x.Retest.Twins, func(k Kind) bool { return k == f.Kind })
		}
	}
	if f.Kind.Grave() {
		c := s.cell(key)
		c.FaultAt = f.At
		c.Answers.forgetFailures()
		s.Rare = Weight{}
	}
}

// Release ends what stands for a kind, as when a person resolves its incident.
// Whatever failed must be clean again, at the length that failed, before the
// target passes.
func (s *State) Release(kind Kind) {
	if kind == Blindness {
		s.Blindness, s.BlindSince = Spell{}, time.Time{}
		return
	}
	for _, x := range s.Suspicions {
		if x.Kind == kind && kind.Grave() {
			s.forgive(x)
		}
	}
	if kind.ofAnswers() {
		s.forgetWeights()
	}
	s.Suspicions = slices.DeleteFunc(s.Suspicions, func(x Suspicion) bool { return x.Kind == kind })
	s.FollowUps = slices.DeleteFunc(s.FollowUps, func(f FollowUp) bool { return f.Kind == kind })
	s.dropEndedFaults()
}

// forgive makes the cells that x kept from being clean owe a clean probe, not an alert.
func (s *State) forgive(x Suspicion) {
	now := s.lastChange()
	for i := range s.Cells {
		c := &s.Cells[i]
		c.Answers.forgetFailures()
		troubled := c.Cause == CauseWrong || c.Cause == CauseUnexplained || c.Trouble != "" && sameFamily(x.Scenario, c.Scenario) && !c.Key().Short()
		if owing := !c.FaultAt.IsZero() && !c.CleanAt.After(c.FaultAt); troubled || owing || c.Key() == x.Key() {
			c.owe(now)
		}
	}
	if x.Scenario == Ladder {
		s.recheck(x.Tokens, now)
	}
}

// recheck makes a band owe a clean probe of that very length. A band's rungs
// shift, and a fault may lie between them.
func (s *State) recheck(tokens int, now time.Time) {
	if i := s.cellIndex(CellKey{Ladder, BandOf(tokens, s.Window)}); i >= 0 && tokens > 0 {
		s.Cells[i].owe(now)
		s.Cells[i].Recheck = tokens
	}
}

// lastChange is the time of the change under way, or else the latest that s knows.
func (s *State) lastChange() time.Time {
	last := s.ChangedAt
	for _, c := range s.Cells {
		last = slices.MaxFunc([]time.Time{last, c.TriedAt, c.FaultAt}, time.Time.Compare)
	}
	return last
}

// Accept leaves a kind out of the verdict until the given time. Leaks cannot be
// accepted this way.
func (s *State) Accept(kind Kind, until time.Time) {
	if s.Accepted == nil {
		s.Accepted = map[Kind]time.Time{}
	}
	s.Accepted[kind] = until
}

// Accepts reports whether findings of that kind are an accepted risk.
func (s *State) Accepts(kind Kind, now time.Time) bool {
	return kind.Verdict() == Suspect && now.Before(s.Accepted[kind])
}

// Suspects reports whether a finding of that kind stands.
func (s *State) Suspects(kind Kind) bool {
	return slices.ContainsFunc(s.Suspicions, func(x Suspicion) bool { return x.Kind == kind })
}

// paging reports whether a grave finding stands that somebody has been paged for.
func (s *State) paging(now time.Time) bool {
	return slices.ContainsFunc(s.Suspicions, func(x Suspicion) bool { return x.Kind.Grave() && !s.Accepts(x.Kind, now) })
}

func (s *State) suspectIn(key CellKey, graveOnly bool) bool {
	return slices.ContainsFunc(s.Suspicions, func(x Suspicion) bool {
		return x.Key() == key && (x.Kind.Grave() || !graveOnly)
	})
}

// countClean notes a round in which the cell gave a clean result, and clears
// what has stayed away for long enough not to flap: three rounds, or two when
// rounds are far apart.
func (s *State) countClean(key CellKey, startedAt, now time.Time) {
	for i := range s.Suspicions {
		if x := &s.Suspicions[i]; x.Key() == key && x.LastAt.Before(startedAt) {
			x.Clean++
		}
	}
	s.Suspicions = slices.DeleteFunc(s.Suspicions, func(x Suspicion) bool {
		stayedAway := x.Clean >= 3 || x.Clean >= 2 && now.Sub(x.LastAt) >= time.Hour
		switch x.Kind.Info().Clears {
		case ByPerson:
			return stayedAway && s.Accepts(x.Kind, now) // It has no incident for anyone to resolve.
		case ByEvidence:
			return stayedAway && s.Rare.LogOdds < rareOdds/2
		default:
			return stayedAway
		}
	})
	s.dropEndedFaults()
}

// dropUnplannedSuspicions clears what no probe will look at again. Grave kinds
// wait for a person all the same.
func (s *State) dropUnplannedSuspicions(t Target) {
	s.drop(Accepted, func(x Suspicion) bool { return x.Kind == SharedCache && t.SharedCacheAccepted })
	s.drop(Reconfigured, func(x Suspicion) bool {
		switch {
		case x.Kind.Grave():
			return false
		case x.Kind == UsageMismatch && t.CompressesPrompts, x.Kind == OverLimitAccepted && t.AnswersPastWindow():
			return true
		case x.Scenario == Capacity:
			return !t.Runs(Capacity)
		default:
			return s.cellIndex(x.Key()) < 0
		}
	})
	s.dropEndedFaults()
}
