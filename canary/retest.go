package canary

import (
	"fmt"
	"math"
	"slices"
)

// Retest repeats a failing scenario and its lengths until the fault, were it
// still there, would have shown with RetestConfidence.
type Retest struct {
	Lengths []int `json:"lengths"`
	// Rate is the chance that one trial shows the fault, erring low.
	Rate float64 `json:"rate"`
}

// RetestResult is how a retest ended.
type RetestResult string

// The results of a retest.
const (
	RetestPassed       RetestResult = "passed"
	RetestFailed       RetestResult = "failed"
	RetestInconclusive RetestResult = "inconclusive"
)

// RetestConfidence is the chance that a retest fails if nothing was fixed.
const RetestConfidence = 0.95

// needed is how many clean trials reach the confidence.
func (r Retest) needed() int {
	return max(3, int(math.Ceil(math.Log(1-RetestConfidence)/math.Log(1-r.Rate))))
}

// Retest queues a retest of what stands for a kind, ahead of all follow-ups, and
// reports whether there was anything to retest. Blindness has no trials: its
// cells are tried again at the next chance.
func (s *State) Retest(kind Kind) bool {
	if kind == Blindness {
		for i := range s.Cells {
			s.Cells[i].Misses = 0
		}
		return true
	}
	s.FollowUps = slices.DeleteFunc(s.FollowUps, func(f FollowUp) bool { return f.Kind == kind })
	var retests []FollowUp
	add := func(f FollowUp, lengths []int, failures Tally) {
		// Counting the lead, and one clean trial that was never seen, keeps the rate below one.
		f.Kind, f.Confirmed, f.Tokens = kind, true, lengths[0]
		f.Retest = &Retest{Lengths: lengths, Rate: float64(failures.Wrong+1) / float64(failures.Total()+2)}
		f.Baseline = s.baseline(s.Cell(f.key()))
		retests = append(retests, f)
	}
	faults := slices.DeleteFunc(slices.Clone(s.Faults), func(f Fault) bool {
		return !slices.Contains(s.kindsOf(f.Kind, f.Scenario), kind)
	})
	for _, f := range faults {
		band := KeyOf(f.Scenario, BandOf(slices.Max(f.Tokens), s.Window)).Band
		add(FollowUp{Scenario: f.Scenario, Band: band, Stream: f.Stream, Backend: f.Backend, Pinned: f.Pinned}, f.Tokens, f.Failures)
	}
	for _, x := range s.Suspicions {
		known := slices.ContainsFunc(faults, func(f Fault) bool { return f.covers(x.Scenario, x.Tokens, "") })
		queued := slices.ContainsFunc(retests, func(f FollowUp) bool { return f.key() == x.Key() })
		if x.Kind == kind && !known && !queued {
			add(FollowUp{Scenario: x.Scenario, Band: x.Band, Backend: x.Backend}, []int{x.Tokens}, Tally{})
		}
	}
	s.FollowUps = append(retests, s.FollowUps...)
	return len(retests) > 0
}

// Retesting reports whether a retest of that kind is under way.
func (s *State) Retesting(kind Kind) bool {
	return slices.ContainsFunc(s.FollowUps, func(f FollowUp) bool { return f.Kind == kind && f.Retest != nil })
}

// judgeRetest ends the retest at index i if its trials decide it. A kind passes
// only when the last of its retests has.
func (s *State) judgeRetest(i int) *Conclusion {
	f := s.FollowUps[i]
	var trials, answers Tally
	shown := false
	for _, t := range f.Trials {
		if f.bears(t) {
			trials.add(f.bad(t))
			answers, shown = answers.plus(t.Answers), shown || t.Shown
		}
	}
	c := &Conclusion{Kinds: []Kind{f.Kind}}
	switch {
	case shown || f.Kind.ofAnswers() && answers.Wrong >= 3 && chanceOf(answers, f.fumbleRate()) < 0.001:
		c.Retest, c.Text = RetestFailed, fmt.Sprintf("It is still there: %d of %d trials failed.", trials.Wrong, trials.Total())
	case trials.Right >= f.Retest.needed()*(1+trials.Wrong):
		c.Retest, c.Text = RetestPassed, fmt.Sprintf(
			"%d of %d trials were clean. A fault that showed in %.0f%% of trials would have shown again with at least %.0f%% confidence.",
			trials.Right, trials.Total(), 100*f.Retest.Rate, 100*RetestConfidence)
	case f.Voids >= mostVoids || len(f.Trials) >= 10*mostTrials:
		c.Retest, c.Text = RetestInconclusive, fmt.Sprintf(
			"Only %d of the %d clean trials needed could be made.", trials.Right, f.Retest.needed())
	default:
		return nil
	}

	if c.Retest != RetestPassed {
		s.FollowUps = slices.DeleteFunc(s.FollowUps, func(x FollowUp) bool { return x.Kind == f.Kind && x.Retest != nil })
		return c
	}
	s.FollowUps = slices.Delete(s.FollowUps, i, i+1)
	for j := range s.Faults {
		if x := &s.Faults[j]; sameFamily(x.Scenario, f.Scenario) && slices.Equal(x.Tokens, f.Retest.Lengths) {
			x.Held = false
		}
	}
	if s.Retesting(f.Kind) {
		return nil
	}
	if !f.Kind.Grave() {
		s.Release(f.Kind)
	}
	return c
}
