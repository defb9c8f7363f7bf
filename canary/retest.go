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
	// BothWays alternates streamed trials and others, where it is not known which failed.
	BothWays bool `json:"both_ways,omitempty"`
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
	begun := slices.Clone(s.FollowUps)
	s.FollowUps = slices.DeleteFunc(s.FollowUps, func(f FollowUp) bool { return f.Kind == kind })
	var retests []FollowUp
	add := func(f FollowUp, r Retest, failures Tally) {
		// Counting the lead, and one clean trial that was never seen, keeps the rate below one.
		r.Rate = float64(failures.Wrong+1) / float64(failures.Total()+2)
		if r.BothWays {
			r.Rate /= 2
		}
		// A backend that cannot be pinned may since have been replaced. Every trial
		// counts then, but only its share of them could show the fault.
		if f.Backend != "" && !f.Pinned {
			f.Backend, r.Rate = "", r.Rate/float64(max(1, len(s.Backends)))
		}
		f.Kind, f.Confirmed, f.Tokens, f.Retest = kind, true, r.Lengths[0], &r
		f.Baseline = s.baseline(s.Cell(f.key()))
		retests = append(retests, f)
	}
	faults := slices.DeleteFunc(slices.Clone(s.Faults), func(f Fault) bool {
		return !slices.Contains(s.kindsOf(f.Kind, f.Scenario), kind)
	})
	for _, f := range faults {
		band := KeyOf(f.Scenario, BandOf(slices.Max(f.Tokens), s.Window)).Band
		add(FollowUp{Scenario: f.Scenario, Band: band, Stream: f.Stream, Backend: f.Backend, Pinned: f.Pinned}, Retest{Lengths: f.Tokens}, f.Failures)
	}
	for _, x := range s.Suspicions {
		known := slices.ContainsFunc(faults, func(f Fault) bool { return f.covers(x.Scenario, x.Tokens, "") })
		queued := slices.ContainsFunc(retests, func(f FollowUp) bool { return f.key() == x.Key() })
		if x.Kind != kind || known || queued {
			continue
		}
		f, r := FollowUp{Scenario: x.Scenario, Band: x.Band}, Retest{Lengths: []int{x.Tokens}}
		if i := slices.IndexFunc(begun, func(b FollowUp) bool { return b.key() == x.Key() && b.Retest == nil }); i >= 0 {
			lead := begun[i]
			f.Tenant, f.Stream, f.Backend, f.Pinned, r.Lengths[0] = lead.Tenant, lead.Stream, lead.Backend, lead.Pinned, lead.Tokens
		} else if x.Scenario.ByLength() {
			f.Backend, r.BothWays = x.Backend, true
		}
		add(f, r, Tally{})
	}
	s.FollowUps = append(retests, s.FollowUps...)
	return len(retests) > 0
}

// Retesting reports whether a retest of that kind is under way.
func (s *State) Retesting(kind Kind) bool {
	return slices.ContainsFunc(s.FollowUps, func(f FollowUp) bool { return f.Kind == kind && f.Retest != nil })
}

// retestFollowUps is how many follow-ups' worth of tokens one retest may spend.
const retestFollowUps = 5

// retestPasses reports whether an unfixed fault would have failed more trials.
// A rare leak is told by its marker, so stray fumbles do not count against it.
func (f FollowUp) retestPasses(trials, answers Tally) bool {
	const rare = 0.25
	if trials.Right < f.Retest.needed() {
		return false
	}
	if f.Kind.Verdict() == Leak && f.Retest.Rate < rare {
		return chanceOf(answers, f.fumbleRate()) > 0.1
	}
	fewer := 1 - chanceOf(Tally{Right: trials.Right - 1, Wrong: trials.Wrong + 1}, f.Retest.Rate)
	return fewer <= 1-RetestConfidence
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
	case f.retestPasses(trials, answers):
		c.Retest, c.Text = RetestPassed, fmt.Sprintf(
			"%d of %d trials were clean. A fault that showed in %.0f%% of trials would have shown again with at least %.0f%% confidence.",
			trials.Right, trials.Total(), 100*f.Retest.Rate, 100*RetestConfidence)
	case f.Voids >= mostVoids || len(f.Trials) >= 10*mostTrials || f.Spent > retestFollowUps*FollowUpTokens(s.Window):
		c.Retest, c.Text = RetestInconclusive, fmt.Sprintf(
			"It could not be decided within its limits: %d of %d trials were clean, and at least %d are needed.",
			trials.Right, trials.Total(), f.Retest.needed())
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
