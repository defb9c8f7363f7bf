package prompt

import (
	"strconv"
	"strings"
)

func (s Spec) statement1() string { return "The pass phrase is " + s.Marker + "." }

// script1 is version 1, whose text must never change.
func (s Spec) script1() script {
	var opening, refrain string
	closing := " " + s.question1()
	if s.Form != Random {
		// A model that reads a stale page takes up from the latest text it sees,
		// so the marker, and not the question, comes last.
		opening = " The opening word is " + s.Head() + "."
		closing = " The closing word is " + s.Tail() + "." + closing + "\n\n" + s.echo1()
	}
	if s.Form == Dense {
		// A small model often answers by copying the prompt from its start.
		opening = " " + s.statement1() + opening
		refrain = "\n\nRemember all eight words. " + s.statement1()
	}
	return script{opening: opening, refrain: refrain, closing: closing, question: s.question1()}
}

// echo1 asks for the marker first. A dense prompt has it said several times over,
// so that the reply, which is the latest text in the donor's pages, leads on to it.
func (s Spec) echo1() string {
	if s.Form == Sparse {
		return "Start by repeating this sentence: " + s.statement1()
	}
	return "Start by repeating these lines:" + strings.Repeat("\n"+s.statement1(), 3)
}

func (s Spec) question1() string {
	switch {
	case s.Form == Random:
		return "Reply with twelve random words."
	case s.Repeat > 0:
		return "Reply with the pass phrase " + strconv.Itoa(s.Repeat) + " times."
	default:
		return "Reply with the pass phrase, the opening word and the closing word."
	}
}
