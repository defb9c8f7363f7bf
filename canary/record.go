package canary

import (
	"slices"
)

const (
	// recordOdds, the log of about 500 million to one, is what it takes for answers
	// to page by adding up across rounds.
	recordOdds = 20
	// roundOdds is the most that one round adds. What shows all at once is a
	// follow-up's to prove, as that can rule out a guardrail.
	roundOdds = 12
	// oftenAstray and rarelyAstray are the faults that the weights look for.
	oftenAstray  = 0.35
	rarelyAstray = 0.01
	// rareOdds, the log of 10,000 to one, raises a warning. Each start takes an
	// astray reply, so by chance that is once in a million answers.
	rareOdds = 9.2
)

// weighRare adds a round's answers to the evidence for a rare fault, in each cell
// and in the whole target. Its allowance is fixed: no record excuses it.
func (s *State) weighRare(r Result) {
	if r.allWrong() || slices.ContainsFunc(s.Suspicions, func(x Suspicion) bool { return x.Kind.Grave() }) {
		return // That is blindness, or is known.
	}
	for _, p := range r.Probes {
		if p.Marked() {
			for _, w := range []*Weight{&s.Rare, &s.cell(p.key()).Answers.Rare} {
				w.add(p.counted() == Astray, leastAstrayRate, rarelyAstray, rareOdds+2)
			}
		}
	}
}

// foldAnswers adds the round's answers to the records of their cells and
// backends, and reports those that have dropped too far to be chance.
func (s *State) foldAnswers(r Result) []Finding {
	if r.allWrong() {
		return nil // A follow-up finds out whether that is a fault or a guardrail.
	}
	var findings []Finding
	short, ceilings := s.shortRecord(), map[*Weight]float64{}
	weigh := func(w *Weight, failed bool, healthy, faulty float64) bool {
		if _, ok := ceilings[w]; !ok {
			ceilings[w] = w.LogOdds + roundOdds
		}
		w.add(failed, healthy, faulty, ceilings[w])
		return failed && w.LogOdds >= recordOdds
	}
	// dropped returns the answers that have become too many for the records.
	dropped := func(a *Answers, m Mark, fumbles, strays Tally) (seen, record Tally, ok bool) {
		if rate := fumbles.fumbleRate(); fumbles.Total() >= leastRecord && weigh(&a.Wrongs, m.wrong(), rate, min(0.95, max(0.5, 2*rate))) {
			return a.Wrongs.Seen, fumbles, true
		}
		ok = strays.Total() >= leastRecord && weigh(&a.Strays, m == Astray, strays.astrayRate(), max(oftenAstray, 3*strays.astrayRate()))
		return a.Strays.Seen, strays.strays(), ok
	}
	for _, p := range r.Probes {
		s.cell(p.key()) // So that no cell moves while its weights are pointed at.
	}
	for _, p := range r.Probes {
		key, m := p.key(), p.counted()
		if m == "" || s.suspectIn(key, true) {
			continue
		}
		train := !s.suspectIn(key, false)
		cell, backend := &s.cell(key).Answers, &partyOf(s.Backends, p.Backend()).Answers
		others := s.otherBackends(p.Backend())
		cell.add(m, train)
		backend.add(m, train)
		if seen, record, ok := dropped(backend, m, others, others); ok {
			backend.forgetFailures()
			findings = append(findings, p.Finding(WrongAnswer, "Backend %s answered wrongly %s, against %s on the others.",
				p.Backend(), seen.wrongOf(), record.wrongOf()))
		} else if seen, record, ok := dropped(cell, m, cell.Record, short); ok {
			findings = append(findings, p.Finding(WrongAnswer, "Answers in %s were wrong %s, against a record of %s.",
				key, seen.wrongOf(), record.wrongOf()))
		} else {
			continue
		}
		s.Note(findings[len(findings)-1])
	}
	return findings
}

// forgetWeights starts every sequential test afresh.
func (s *State) forgetWeights() {
	s.Rare = Weight{}
	for _, a := range s.records() {
		a.Wrongs, a.Strays, a.Rare = Weight{}, Weight{}, Weight{}
	}
}

// records returns the answers of every cell and backend.
func (s *State) records() []*Answers {
	var all []*Answers
	for i := range s.Cells {
		all = append(all, &s.Cells[i].Answers)
	}
	for _, b := range s.Backends {
		all = append(all, &b.Answers)
	}
	return all
}

// shortRecord tallies how the model has answered short prompts.
func (s *State) shortRecord() Tally {
	var short Tally
	for _, c := range s.Cells {
		if c.Scenario == Ladder && c.Band.Short() {
			short = short.plus(c.Answers.settled())
		}
	}
	return short
}

func (s *State) otherBackends(name string) Tally {
	var others Tally
	for other, b := range s.Backends {
		if other != name && name != "" {
			others = others.plus(b.Answers.All())
		}
	}
	return others
}
