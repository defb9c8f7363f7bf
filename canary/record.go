package canary

import (
	"fmt"
	"slices"
)

// foldAnswers adds the round's answers to the records of their cells and
// backends, and reports those that have dropped too far to be chance.
func (s *State) foldAnswers(r Result) []Finding {
	anyRight := slices.ContainsFunc(r.Probes, func(p Probe) bool { return p.Outcome.Answer == Right })
	var findings []Finding
	for _, p := range r.Probes {
		key, wrong := KeyOf(p.Scenario, p.Band), p.Outcome.Answer == Wrong
		if !p.Marked() || s.suspectIn(key, true) {
			continue
		}
		train := anyRight && !s.suspectIn(key, false)
		cell, backend := &s.cell(key).Answers, &partyOf(s.Backends, p.Backend()).Answers
		cell.add(wrong, train)
		backend.add(wrong, train)
		if !wrong {
			continue
		}
		others := s.otherBackends(p.Backend())
		if latest, ok := backend.dropped(others); ok {
			backend.forgetRecent()
			findings = append(findings, p.Finding(WrongAnswer, "Backend %s answered wrongly %s, against %s on the others.",
				p.Backend(), latest.wrongOf(), others.wrongOf()))
		} else if latest, ok := cell.dropped(cell.Record); ok {
			findings = append(findings, p.Finding(WrongAnswer, "Answers in %s were wrong %s, against a record of %s.",
				key, latest.wrongOf(), cell.Record.wrongOf()))
		} else {
			continue
		}
		s.Note(findings[len(findings)-1])
	}
	return findings
}

// Marked reports whether p's answer says anything of the engine. Models that
// answer well in prose may be poor at tools and schemas.
func (p Probe) Marked() bool {
	shape, answer := p.Delivery.Shape, p.Outcome.Answer
	return answer == Right || answer == Wrong && shape != InTool && shape != InSchema
}

func (s *State) otherBackends(name string) Tally {
	var others Tally
	for other, b := range s.Backends {
		if other != name {
			others = others.plus(b.Answers.All())
		}
	}
	return others
}

func (t Tally) wrongOf() string { return fmt.Sprintf("%d of %d times", t.Wrong, t.Total()) }
