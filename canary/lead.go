package canary

import (
	"cmp"
	"slices"
)

// leadChance is the chance below which a scenario's share of wrong answers is
// worth running it again for.
const leadChance = 0.15

// queueFollowUps queues one follow-up for each cell of r that showed a symptom
// and is not already being followed or explained.
func (s *State) queueFollowUps(t Target, r Result) {
	for _, c := range slices.Clone(s.Cells) {
		probes := slices.DeleteFunc(slices.Clone(r.Probes), func(p Probe) bool { return KeyOf(p.Scenario, p.Band) != c.Key() })
		baseline := s.baseline(c).plus(elsewhere(c, r.Probes))
		f, ok := s.leadIn(c, probes, r.Findings, baseline)
		if ok && f.Kind.Grave() {
			// A fault that did not come back, or was retested clean, no longer tells the story.
			s.Faults = slices.DeleteFunc(s.Faults, func(x Fault) bool {
				return !x.Held && x.Kind.Grave() && x.covers(f.Scenario, f.Tokens, "") && (f.Confirmed || x.Kind == f.Kind)
			})
		}
		waiting := slices.IndexFunc(s.FollowUps, func(x FollowUp) bool { return x.key() == c.Key() && x.Retest == nil })
		switch {
		case !ok || s.explained(f):
			continue
		case waiting >= 0 && kindRank(s.FollowUps[waiting].Kind) <= kindRank(f.Kind):
			continue
		case waiting >= 0:
			s.FollowUps = slices.Delete(s.FollowUps, waiting, waiting+1)
		}
		f.Pinned = slices.ContainsFunc(t.Backends, func(b Backend) bool { return b.Name == f.Backend })
		f.Baseline, f.Recorded = baseline, c.Answers.All().Right >= leastRecord
		f.surround(r.Probes)
		s.FollowUps = append(s.FollowUps, f)
	}
	// Retests come first, then the worst kinds. Among equals the shortest is the
	// cheapest to repeat, and what it explains need not be followed.
	slices.SortStableFunc(s.FollowUps, func(a, b FollowUp) int {
		return cmp.Or(cmp.Compare(a.rank(), b.rank()), cmp.Compare(a.Tokens, b.Tokens))
	})
}

func (f FollowUp) rank() int {
	if f.Retest != nil {
		return -1
	}
	return kindRank(f.Kind)
}

func kindRank(k Kind) int { return slices.Index(Kinds(), k) }

// leadIn returns the worst symptom among one cell's probes.
func (s *State) leadIn(c Cell, probes []Probe, findings []Finding, baseline Tally) (FollowUp, bool) {
	var answers Tally
	for _, p := range probes {
		if p.Marked() {
			answers.add(p.Outcome.Answer == Wrong)
		}
	}
	worthRepeating := c.Scenario.ByLength() || chanceOf(answers, baseline.likelyRate()) < leadChance && answers.Wrong >= min(2, answers.Total())

	var lead FollowUp
	consider := func(p Probe, kind Kind, confirmed bool) {
		if lead.Kind == "" || kindRank(kind) < kindRank(lead.Kind) {
			lead = FollowUp{
				Kind: kind, Confirmed: confirmed, Scenario: c.Scenario, Band: c.Band, Tokens: p.Tokens,
				Tenant: p.Tenant, Stream: p.Delivery.Stream, Backend: p.Backend(), Lead: answers,
			}
		}
	}
	for _, p := range probes {
		for _, f := range findings {
			if f.ProbeID == p.ID && followable(f.Kind, c) {
				consider(p, f.Kind, true)
			}
		}
		switch {
		case p.Marked() && p.Outcome.Answer == Wrong && worthRepeating:
			consider(p, WrongAnswer, false)
		case c.Scenario.ByLength() && !c.Band.Short() && s.lostAnEnd(p):
			consider(p, TruncatedPrompt, false)
		}
	}
	if !c.Scenario.ByLength() {
		lead.Backend = "" // A scenario is run again whole, wherever its probes land.
	}
	return lead, lead.Kind != "" && c.Scenario != Control
}

func followable(kind Kind, c Cell) bool {
	switch kind {
	case CrossTenantLeak, CrossRequestLeak, MarkerFragment:
		return true
	case UsageMismatch, CapacityMismatch, EarlyFirstToken:
		return c.Scenario.ByLength() && !c.Band.Past()
	default:
		return false
	}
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

// baseline tallies how the model answers where nothing is wrong: in the cell's
// own past, or in short prompts if that is worse or there is little of it.
func (s *State) baseline(c Cell) Tally {
	var short Tally
	for _, other := range s.Cells {
		if other.Scenario == Ladder && other.Band.Short() {
			short = short.plus(other.Answers.All())
		}
	}
	if own := c.Answers.All(); own.Right > 0 && own.fumbleRate() > short.fumbleRate() {
		return own
	}
	return short
}

// elsewhere tallies the round's answers that c's can be held against: for a band,
// those in short bands; for a scenario, those in all the others.
func elsewhere(c Cell, probes []Probe) Tally {
	var answers Tally
	for _, p := range probes {
		key := KeyOf(p.Scenario, p.Band)
		if p.Marked() && key != c.Key() && (key.Short() || !c.Scenario.ByLength() && !p.Scenario.ByLength()) {
			answers.add(p.Outcome.Answer == Wrong)
		}
	}
	return answers
}

// surround gives f the clean lengths nearest to its lead.
func (f *FollowUp) surround(probes []Probe) {
	for _, p := range probes {
		if !p.Scenario.ByLength() || !p.Marked() {
			continue
		}
		if p.Outcome.Verdict != Pass || f.Backend != "" && p.Backend() != f.Backend && p.Tokens > shortTokens {
			continue
		}
		if p.Tokens < f.Tokens*9/10 {
			f.Below = max(f.Below, p.Tokens)
		} else if p.Tokens > f.Tokens*11/10 && (f.Above == 0 || p.Tokens < f.Above) {
			f.Above = p.Tokens
		}
	}
}
