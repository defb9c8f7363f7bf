package canary

import (
	"cmp"
	"slices"
	"time"
)

// leadChance is the chance below which a scenario's share of miscopies is worth
// running it again for.
const leadChance = 0.15

// queueFollowUps queues one follow-up for each cell of r that showed a symptom
// and is not already being followed or explained.
func (s *State) queueFollowUps(pinnable []Backend, r Result, now time.Time) {
	past := s.shortRecord()
	for _, c := range slices.Clone(s.Cells) {
		baseline := s.baseline(c).plus(elsewhere(c, r.Probes))
		f, ok := s.leadIn(c, r, baseline)
		if !ok || s.Accepts(f.Kind, now) && s.Suspects(f.Kind) && f.Kind.Grave() {
			continue
		}
		if f.Kind.Grave() {
			// A fault that did not come back, or was retested clean, no longer tells the story.
			s.Faults = slices.DeleteFunc(s.Faults, func(x Fault) bool {
				return !x.Held && x.Kind.Grave() && x.covers(f.Scenario, f.Tokens, "") && (f.Confirmed || x.Kind == f.Kind)
			})
		}
		waiting := slices.IndexFunc(s.FollowUps, func(x FollowUp) bool { return x.key() == f.key() && x.Retest == nil })
		switch {
		case s.explained(f), waiting >= 0 && s.FollowUps[waiting].gravity() <= f.gravity():
			continue
		case waiting >= 0:
			s.FollowUps = slices.Delete(s.FollowUps, waiting, waiting+1)
		}
		f.Pinned = slices.ContainsFunc(pinnable, func(b Backend) bool { return b.Name == f.Backend })
		f.Past, f.Baseline, f.Recorded = past, baseline, c.Answers.All().Right >= leastRecord
		s.surround(&f, r)
		s.FollowUps = append(s.FollowUps, f)
	}
	// The gravest come first. Among equals, the shortest length is the cheapest to
	// repeat, and what it explains need not be followed.
	cost := func(f FollowUp) int {
		if f.Scenario.ByLength() {
			return f.Tokens
		}
		return 2*s.Window + f.Tokens
	}
	slices.SortStableFunc(s.FollowUps, func(a, b FollowUp) int {
		return cmp.Or(cmp.Compare(a.gravity(), b.gravity()), cmp.Compare(cost(a), cost(b)))
	})
}

// gravity orders follow-ups: retests, and then the worst kinds. A miscopy that is
// still unproven comes after the other wrong answers.
func (f FollowUp) gravity() int {
	switch {
	case f.Retest != nil:
		return -1
	case f.Confirmed || f.astray():
		return 2 * f.Kind.rank()
	default:
		return 2*f.Kind.rank() + 1
	}
}

// leadIn returns the worst symptom among one cell's probes.
func (s *State) leadIn(c Cell, r Result, baseline Tally) (lead FollowUp, ok bool) {
	var probes []Probe
	var answers Tally
	for _, p := range r.Probes {
		// A control is a short prompt like any other, and has no scenario to run again.
		if p.key() == c.Key() && c.Scenario != Control || p.Scenario == Control && p.counted() == Astray && c.Key() == (CellKey{Ladder, p.Band}) {
			probes = append(probes, p)
			answers.count(p.counted())
		}
	}
	worthRepeating := c.Scenario.ByLength() || chanceOf(answers, baseline.likelyRate()) < leadChance && answers.Wrong >= min(2, answers.Total())

	consider := func(p Probe, kind Kind, confirmed bool) {
		f := FollowUp{
			Kind: kind, Confirmed: confirmed, Scenario: c.Scenario, Band: c.Band, Tokens: p.Tokens, Tenant: p.Tenant,
			Stream: p.Delivery.Stream, Backend: p.Backend(), Likeness: p.Outcome.saying.likeness, Evidence: new(p.Finding(kind, "")), Lead: answers,
		}
		if f.Phase = f.phase(); !ok || kind.rank() < lead.Kind.rank() {
			lead, ok = f, true
		}
	}
	for _, p := range probes {
		for _, f := range r.Findings {
			reach := f.Kind.Info().followed
			if f.ProbeID == p.ID && (reach == anywhere || reach == insideWindow && c.Scenario.ByLength() && !c.Band.Past()) {
				consider(p, f.Kind, true)
			}
		}
		switch m := p.counted(); {
		case m == Astray, m == Miscopied && worthRepeating && answers.Astray == 0:
			consider(p, WrongAnswer, false)
		case c.Scenario.ByLength() && !c.Band.Short() && s.lostAnEnd(p):
			consider(p, TruncatedPrompt, false)
		}
	}
	if !c.Scenario.ByLength() {
		lead.Backend = "" // A scenario is run again whole, wherever its probes land.
	}
	return lead, ok
}

// lostAnEnd reports whether a model that reliably gives both end values left one
// out. Healthy models forget the start of a long prompt, so that counts only
// when no usage vouches for its length.
func (s *State) lostAnEnd(p Probe) bool {
	o := p.Outcome
	return s.givesEnds() && o.Answer == Right && (!o.Tail || !o.Head && o.Usage.Prompt == 0)
}

// givesEnds reports whether the model reliably gives both end values of a short prompt.
func (s *State) givesEnds() bool { return s.Ends.Total() >= 6 && s.Ends.Wrong*20 <= s.Ends.Total() }

// baseline tallies how the model answers where nothing is wrong: in short prompts,
// or in the cell's own past if it miscopies more there. Going astray in a long
// cell is never taken for the model's way.
func (s *State) baseline(c Cell) Tally {
	short, own := s.shortRecord(), c.Answers.All()
	if !c.Key().Short() {
		own = Tally{Right: own.Right, Wrong: own.Wrong - own.Astray}
	}
	if own.Right > 0 && own.fumbleRate() > short.fumbleRate() && !c.Key().Short() {
		own.Astray = min(own.Wrong, short.Astray*own.Total()/max(1, short.Total()))
		return own
	}
	return short
}

// elsewhere tallies the round's answers that c's can be held against: for a band,
// those in other short bands; for a scenario, those in all the others too, unless
// the same fault may have led them astray.
func elsewhere(c Cell, probes []Probe) Tally {
	var answers Tally
	for _, p := range probes {
		key, m := p.key(), p.counted()
		if key != c.Key() && (key.Short() || !c.Scenario.ByLength() && !p.Scenario.ByLength() && m != Astray) {
			answers.count(m)
		}
	}
	return answers
}

// surround gives f what the round showed at each length, and the clean ones
// nearest to its lead.
func (s *State) surround(f *FollowUp, r Result) {
	for _, p := range r.Probes {
		trial := Trial{Tokens: p.Tokens, Shown: s.shows(*f, p, r.Findings), Backend: p.Backend()}
		trial.Answers.count(p.counted())
		if !f.Scenario.ByLength() || !p.Scenario.ByLength() || p.Band.Past() || !p.Marked() && !trial.Shown || !f.bears(trial) && p.Tokens > shortTokens {
			continue
		}
		if f.Seen = append(f.Seen, trial); p.Outcome.Verdict != Pass {
			continue
		}
		if p.Tokens < f.Tokens*9/10 {
			f.Below = max(f.Below, p.Tokens)
		} else if p.Tokens > f.Tokens*11/10 && (f.Above == 0 || p.Tokens < f.Above) {
			f.Above = p.Tokens
		}
	}
}
