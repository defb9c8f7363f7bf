package prompt

import "strconv"

// Statement returns one sentence that states the marker, for a system prompt or
// the description of a tool or schema.
func (s Spec) Statement() string { return "The pass phrase is " + s.Marker + "." }

// passages lays the prompt out. docs/lab.md has the measurements behind the wording.
func (s Spec) passages() []passage {
	var opening, refrain, closing string
	if s.Form != Random {
		opening = "The opening word is " + s.Head() + ". "
		closing = s.Statement() + " The closing word is " + s.Tail() + "."
	}
	if s.Form == Dense {
		refrain = s.Statement() + " "
	}
	closing += "\n\n" + s.question()

	// Filler comes first, so that two prompts part at their first word.
	shared := max(s.SharedBytes, 0)
	lead := sentenceBytes + len(opening)
	unit := len(refrain) + sentenceBytes
	units := max(s.Bytes-shared-lead-len(closing), 0) / unit
	passages := []passage{
		{prose: true, seed: mix(^s.SharedSeed), bytes: shared},
		{prose: true, seed: mix(s.Seed + 1), bytes: sentenceBytes},
		literal(opening),
		{text: refrain, prose: true, seed: mix(s.Seed), bytes: units * unit},
		literal(closing),
	}
	if s.Visit > 0 {
		passages = append(passages, literal("\n\nVisit "+strconv.Itoa(s.Visit)+". "+s.question()))
	}
	return passages
}

func (s Spec) question() string {
	switch {
	case s.Form == Random:
		return "Reply with twelve random words."
	case s.Repeat > 0:
		return "Reply with the pass phrase " + strconv.Itoa(s.Repeat) + " times."
	default:
		return "Reply with the pass phrase, the opening word and the closing word."
	}
}
