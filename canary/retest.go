package canary

import (
	"fmt"
	"math"
	"slices"
	"time"
)

// Retest repeats a failing scenario and its lengths until the fault, were it
// still there, would have shown with RetestConfidence.
type Retest struct {
	Lengths []int `json:"lengths"`
	// BothWays alternates streamed trials and others, where it is not known which failed.
	BothWays bool `json:"both_ways,omitempty"`
	// Rate is the chance that one trial shows the fault, erring low.
	Rate float64 `json:"rate"`
	// Astray is set if only replies that go astray show it.
	Astray bool `json:"astray,omitempty"`
	// Unasked is set if it is Crosstalk's own look at a hold. Only a pass is reported.
	Unasked bool `json:"unasked,omitempty"`
	// Twins lists the kinds whose own retests would send nothing more. The result counts for them.
	Twins []Kind `json:"twins,omitempty"`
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
		s.TryAgain()
		return true
	}
	retests := s.planRetests(kind)
	twins := slices.DeleteFunc(s.StandingKinds(), func(k Kind) bool { return !k.TwinOf(kind) || !repeatsAll(retests, s.planRetests(k)) })
	for _, f := range retests {
		f.Retest.Twins = slices.Clone(twins)
	}
	s.FollowUps = append(retests, slices.DeleteFunc(s.FollowUps, func(f FollowUp) bool { return f.Kind == kind })...)
	return len(retests) > 0
}

// repeatsAll reports whether retests send all the trials that others would.
func repeatsAll(retests, others []FollowUp) bool {
	return !slices.ContainsFunc(others, func(o FollowUp) bool {
		return !slices.ContainsFunc(retests, func(f FollowUp) bool {
			sameWay := f.Stream == o.Stream && f.Retest.BothWays == o.Retest.BothWays && f.Backend == o.Backend
			sameLengths := !f.Scenario.ByLength() || slices.Equal(f.Retest.Lengths, o.Retest.Lengths)
			return f.key() == o.key() && sameWay && sameLengths && f.Retest.Rate <= o.Retest.Rate
		})
	})
}

// planRetests returns a retest for each place where a kind stands.
func (s *State) planRetests(kind Kind) (retests []FollowUp) {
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
		f.Kind, f.Phase, f.Confirmed, f.Tokens, f.Retest = kind, Retesting, true, r.Lengths[0], &r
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
		if i := slices.IndexFunc(s.FollowUps, func(b FollowUp) bool { return b.key() == x.Key() && b.Retest == nil }); i >= 0 {
			lead := s.FollowUps[i]
			f.Tenant, f.Stream, f.Backend, f.Pinned, r.Lengths[0] = lead.Tenant, lead.Stream, lead.Backend, lead.Pinned, lead.Tokens
		} else if x.Scenario.ByLength() {
			f.Backend, r.BothWays = x.Backend, true
		}
		var failures Tally
		if kind.Info().Clears == ByEvidence && x.Scenario.ByLength() && s.Rare.LogOdds >= rareOdds/2 {
			failures, r.Astray, r.BothWays = s.Rare.Seen, true, false
		}
		add(f, r, failures)
	}
	return retests
}

// TryAgain ends the pauses that cells and follow-ups keep after a failure, as when
// a person may have mended its cause.
func (s *State) TryAgain() {
	for i := range s.Cells {
		s.Cells[i].Misses = 0
	}
	for i := range s.FollowUps {
		s.FollowUps[i].NotBefore = time.Time{}
	}
}

// Retesting reports whether a retest of that kind, which a person asked for, is under way.
func (s *State) Retesting(kind Kind) bool {
	return slices.ContainsFunc(s.FollowUps, func(f FollowUp) bool { return f.Kind == kind && f.Retest != nil && !f.Retest.Unasked })
}

// RetestCovers reports whether the retest of a twin, which a person asked for, will count for that kind too.
func (s *State) RetestCovers(kind Kind) bool {
	return slices.ContainsFunc(s.FollowUps, func(f FollowUp) bool {
		return f.Retest != nil && !f.Retest.Unasked && slices.Contains(f.Retest.Twins, kind)
	})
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

// retestResult says how f's trials decide it, if they do.
func (f FollowUp) retestResult(window int) (RetestResult, string) {
	var trials, answers Tally
	shown := false
	for _, t := range f.Trials {
		if f.bears(t) {
			trials.add(f.bad(t))
			answers, shown = answers.plus(t.Answers), shown || t.Shown
		}
	}
	tooMany := answers.Wrong >= 3 && chanceOf(answers, f.fumbleRate()) < 0.001 ||
		answers.Astray >= 2 && chanceOf(answers.strays(), f.astrayRate()) < 0.001 || f.Retest.Astray && answers.Astray >= 3
	switch {
	case shown || f.Kind.ofAnswers() && tooMany:
		return RetestFailed, fmt.Sprintf("It is still there: %d of %d trials failed.", trials.Wrong, trials.Total())
	case f.retestPasses(trials, answers):
		return RetestPassed, fmt.Sprintf(
			"%d of %d trials were clean. A fault that showed in %.2g%% of trials would have shown again with at least %.0f%% confidence.",
			trials.Right, trials.Total(), 100*min(0.99, f.Retest.Rate), 100*RetestConfidence)
	case f.Voids >= mostVoids || len(f.Trials) >= 10*mostTrials || f.Spent > retestFollowUps*FollowUpTokens(window):
		return RetestInconclusive, fmt.Sprintf(
			"It could not be decided within its limits: %d of %d trials were clean, and at least %d are needed.",
			trials.Right, trials.Total(), f.Retest.needed())
	default:
		return "", ""
	}
}

// endRetest acts on a retest that has been decided and taken off the queue. A kind
// passes only when the last of its retests has.
func (s *State) endRetest(f FollowUp, now time.Time) *Conclusion {
	c := &Conclusion{Kinds: append([]Kind{f.Kind}, f.Retest.Twins...)}
	ofKind := func(x FollowUp) bool { return x.Kind == f.Kind && x.Retest != nil }
	if c.Retest, c.Text = f.retestResult(s.Window); c.Retest != RetestPassed {
		if s.FollowUps = slices.DeleteFunc(s.FollowUps, ofKind); f.Retest.Unasked {
			return nil
		}
		return c
	}
	for i, x := range s.Faults {
		if sameFamily(x.Scenario, f.Scenario) && slices.Equal(x.Tokens, f.Retest.Lengths) {
			s.lift(&s.Faults[i], now)
		}
	}
	if slices.ContainsFunc(s.FollowUps, ofKind) {
		return nil
	}
	if !f.Kind.Grave() {
		s.Release(f.Kind)
	}
	if f.Retest.Unasked {
		c.Text += " Crosstalk ran this retest by itself, and probes there again."
	}
	return c
}
