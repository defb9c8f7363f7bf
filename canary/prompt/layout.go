package prompt

import "strconv"

// script is what a version says around the filler.
type script struct {
	opening  string   // after the first filler sentence
	refrain  string   // after each later one
	facts    []string // once each, among them
	closing  string
	question string // for a later visit
}

// passages lays the prompt out.
func (s Spec) passages() []passage {
	write := s.script2
	if s.Version < 2 {
		write = s.script1
	}
	words := write()

	// Filler comes first, so that two prompts part at their first word.
	opening := string(appendSentence(nil, mix(^s.Seed))) + words.opening
	if s.SharedBytes <= 0 {
		opening = opening[1:]
	}

	shared := max(s.SharedBytes, 0)
	room := s.Bytes - shared - len(opening) - len(words.closing)
	for _, fact := range words.facts {
		room -= len(fact)
	}
	unit := sentenceBytes + len(words.refrain)
	units := (max(room, 0) + unit/4) / unit
	filler := func(from, to int) passage {
		return passage{text: words.refrain, prose: true, seed: mix(s.Seed) + uint64(from), bytes: (to - from) * unit}
	}

	passages := []passage{{prose: true, seed: mix(^s.SharedSeed), bytes: shared}, literal(opening)}
	done := 0
	for i, fact := range words.facts {
		at := units * (100*i + s.Depth) / (100 * len(words.facts))
		passages = append(passages, filler(done, at), literal(fact))
		done = at
	}
	passages = append(passages, filler(done, units), literal(words.closing))
	if s.Visit > 0 {
		passages = append(passages, literal("\n\nVisit "+strconv.Itoa(s.Visit)+". "+words.question))
	}
	return passages
}
