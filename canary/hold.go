package canary

import (
	"slices"
	"strings"
	"time"
)

// A hold keeps probes away from a confirmed fault, since each may draw out a
// customer's text. It lasts only while somebody has been paged for that fault,
// and is retested from time to time even if nobody asks.

// HoldNote ends the conclusion of a follow-up that leads to a hold.
const HoldNote = "Probing there is held until a retest passes."

// WithoutHoldNote returns what stays true of a conclusion once its hold is lifted.
func WithoutHoldNote(conclusion string) string {
	const release1 = "Probing there is held until a person retests."
	return strings.TrimSuffix(strings.TrimSuffix(conclusion, " "+HoldNote), " "+release1)
}

// HoldsFor reports whether probes are held for a fault that the incident of a kind stands for.
func (s *State) HoldsFor(kind Kind) bool {
	return slices.ContainsFunc(s.Faults, func(f Fault) bool { return f.Held && slices.Contains(s.kindsOf(f.Kind, f.Scenario), kind) })
}

// Holds reports whether such a probe must wait for a retest.
func (s *State) Holds(scenario Scenario, tokens int, pinned string) bool {
	return slices.ContainsFunc(s.Faults, func(f Fault) bool { return f.Held && f.covers(scenario, tokens, pinned) })
}

// HoldsAll reports whether there is no length and no backend left to probe.
func (s *State) HoldsAll() bool {
	return slices.ContainsFunc(s.Faults, func(f Fault) bool { return f.Held && f.Scenario.ByLength() && f.Lengths == Band{} && !f.Pinned })
}

// HoldsCell reports whether any of a cell's lengths are held.
func (s *State) HoldsCell(key CellKey) bool {
	return slices.ContainsFunc(s.Faults, func(f Fault) bool { return f.Held && f.touches(key) })
}

// touches reports whether any of a cell's probes may go where f is.
func (f Fault) touches(key CellKey) bool {
	switch {
	case !f.Scenario.ByLength():
		return f.Scenario == key.Scenario
	case !key.Scenario.ByLength():
		return f.Lengths.Low < key.Scenario.Info().longest
	default:
		return (key.Band.High == 0 || key.Band.High > f.Lengths.Low) && (f.Lengths.High == 0 || key.Band.Low < f.Lengths.High)
	}
}

// unheldAround returns the lengths on both sides of f's lead, up to the nearest holds.
func (s *State) unheldAround(f FollowUp) Band {
	free := Band{High: s.Longest}
	for _, x := range s.Faults {
		switch {
		case !x.Held || !x.Scenario.ByLength() || x.Pinned && x.Backend != f.Backend:
		case x.Lengths.Low >= f.Tokens:
			free.High = min(free.High, x.Lengths.Low)
		case x.Lengths.High < f.Tokens:
			free.Low = max(free.Low, x.Lengths.High)
		}
	}
	return free
}

const (
	firstUnaskedRetest   = 15 * time.Minute
	longestUnaskedRetest = 24 * time.Hour
)

// scheduleRetest sets when f's hold is next looked at. That is daily, or sooner
// where it hides whether short prompts leak.
func (f *Fault) scheduleRetest(now time.Time) {
	wait := longestUnaskedRetest
	if f.Kind.Verdict() != Leak && f.Scenario.ByLength() && f.Lengths.Low < shortTokens {
		wait = min(wait, firstUnaskedRetest<<min(f.Retests, 8))
	}
	f.RetestAt = now.Add(wait)
}

// pagedFor returns a kind that f accounts for, and that somebody has been paged for.
func (s *State) pagedFor(f Fault, now time.Time) (Kind, bool) {
	kinds := slices.DeleteFunc(s.kindsOf(f.Kind, f.Scenario), func(k Kind) bool { return !k.Grave() || s.Accepts(k, now) })
	if len(kinds) == 0 {
		return "", false
	}
	return slices.MinFunc(kinds, func(a, b Kind) int { return a.rank() - b.rank() }), true
}

// reviewHolds lifts the holds that no incident stands for, and retests those that are due.
func (s *State) reviewHolds(now time.Time) {
	for i := range s.Faults {
		f := &s.Faults[i]
		switch kind, paged := s.pagedFor(*f, now); {
		case !f.Held:
		case !paged:
			s.lift(f, now)
		case f.RetestAt.IsZero():
			f.scheduleRetest(now)
		case !now.Before(f.RetestAt) && !s.Paused:
			f.Retests++
			f.scheduleRetest(now)
			if !slices.ContainsFunc(s.FollowUps, func(x FollowUp) bool { return x.Kind == kind && x.Confirmed }) {
				s.retestUnasked(kind)
			}
		}
	}
}

func (s *State) retestUnasked(kind Kind) {
	proving := slices.DeleteFunc(slices.Clone(s.FollowUps), func(f FollowUp) bool { return f.Kind != kind })
	s.Retest(kind)
	for _, f := range s.FollowUps {
		if f.Kind == kind {
			f.Retest.Unasked = true
		}
	}
	s.FollowUps = append(s.FollowUps, proving...)
}

// dropUnplannedRetests keeps unasked retests from what the config leaves out. A kind
// passes only whole, so all of its retests go together.
func (s *State) dropUnplannedRetests(t Target) {
	unasked := func(f FollowUp) bool { return f.Retest != nil && f.Retest.Unasked }
	for _, f := range slices.Clone(s.FollowUps) {
		if unasked(f) && (!t.Runs(f.Scenario) || f.Scenario.ByLength() && t.ExcludeAbove > 0 && slices.Max(f.Retest.Lengths) > t.ExcludeAbove) {
			s.FollowUps = slices.DeleteFunc(s.FollowUps, func(x FollowUp) bool { return x.Kind == f.Kind && unasked(x) })
		}
	}
}

// lift ends f's hold.
func (s *State) lift(f *Fault, now time.Time) {
	if f.Held {
		f.Held, f.RetestAt = false, time.Time{}
		s.owe(*f, now)
	}
}

// owe makes the cells that f kept from being probed owe a clean probe. They have
// not gone stale by neglect, and their trouble was the fault's.
func (s *State) owe(f Fault, now time.Time) {
	for i, c := range s.Cells {
		if f.touches(c.Key()) {
			s.Cells[i].owe(now)
		}
	}
	if f.Scenario.ByLength() {
		for _, tokens := range f.Tokens {
			s.recheck(tokens, now)
		}
	}
}
