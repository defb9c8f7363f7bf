package prompt

import (
	"strconv"
	"strings"
)

// Statement returns one sentence that states the marker, for a system prompt or
// the description of a tool or schema.
func (s Spec) Statement() string { return "The pass phrase is " + s.Marker + "." }

// passages lays the prompt out. The wording, down to its blank lines, is the one
// that did best in docs/lab.md; measure again before changing it.
func (s Spec) passages() []passage {
	var opening, refrain string
	closing := " " + s.question()
	if s.Form != Random {
		// A model that reads a stale page takes up from the latest text it sees,
		// so the marker, and not the question, comes last.
		opening = " The opening word is " + s.Head() + "."
		closing = " The closing word is " + s.Tail() + "." + closing + "\n\n" + s.echo()
	}
	if s.Form == Dense {
		// A small model often answers by copying the prompt from its start.
		opening = " " + s.Statement() + opening
		refrain = "\n\nRemember all eight words. " + s.Statement()
	}

	// Filler comes first, so that two prompts part at their first word.
	opening = string(appendSentence(nil, mix(^s.Seed))) + opening
	if s.SharedBytes <= 0 {
		opening = opening[1:]
	}

	shared := max(s.SharedBytes, 0)
	room := max(s.Bytes-shared-len(opening)-len(closing), 0)
	unit := sentenceBytes + len(refrain)
	units := (room + unit/4) / unit
	passages := []passage{
		{prose: true, seed: mix(^s.SharedSeed), bytes: shared},
		literal(opening),
		{text: refrain, prose: true, seed: mix(s.Seed), bytes: units * unit},
		literal(closing),
	}
	if s.Visit > 0 {
		passages = append(passages, literal("\n\nVisit "+strconv.Itoa(s.Visit)+". "+s.question()))
	}
	return passages
}

// echo asks for the marker first. A dense prompt has it said several times over,
// so that the reply, which is the latest text in the donor's pages, leads on to it.
func (s Spec) echo() string {
	if s.Form == Sparse {
		return "Start by repeating this sentence: " + s.Statement()
	}
	return "Start by repeating these lines:" + strings.Repeat("\n"+s.Statement(), 3)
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
