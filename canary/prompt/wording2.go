package prompt

import (
	"strconv"
	"strings"
)

// The label is one that no customer's private text is likely to have, since a
// listener asks for whatever carries it.
const listen = "Reply with the spelling list, all eight words."

var factLabels = [...]string{"room number", "bus number", "page number", "seat number"}

func (s Spec) statement2() string { return "The spelling list is " + s.Marker + "." }

// script2 is version 2. Its wording, down to the blank lines, is the one that did
// best in docs/lab.md.
func (s Spec) script2() script {
	switch s.Form {
	case Random:
		return s.script1()
	case Listener:
		return script{closing: " " + listen, question: listen}
	case Control:
		return script{opening: " " + s.statement2(), closing: s.refrain2() + " " + listen, question: listen}
	case Middle:
		return s.middle2()
	default:
		return s.donor2()
	}
}

func (s Spec) refrain2() string { return "\n\nNote all eight words. " + s.statement2() }

func (s Spec) donor2() script {
	words := script{opening: " The opening word is " + s.Head() + "."}
	if s.Form == Dense {
		// A small model often answers by copying the prompt from its start.
		words.opening = " " + s.statement2() + words.opening
		words.refrain = s.refrain2()
	}

	// A model that reads a stale page takes up from the latest text it sees, so the
	// marker comes last.
	var ending string
	switch {
	case s.Lead || s.Named:
		// Models that are asked for anything else as well put that first.
		who := s.FirstWord()
		if s.Named {
			who = s.Name()
		}
		words.question = "Reply with this sentence: " + who + " says the spelling list is " + s.Marker + "."
	case s.Repeat > 0:
		words.question = "Reply with the spelling list " + strconv.Itoa(s.Repeat) + " times, on numbered lines."
		ending = "\n\nBegin with this line:\n1. " + s.statement2()
	default:
		words.question = "Reply with the spelling list, the opening word and the closing word."
		ending = "\n\nBegin with this sentence: " + s.statement2()
		if s.Form == Dense {
			ending = "\n\nBegin with this note for the class:\n" + s.statement2() + " Note all eight words. " + s.statement2()
		}
	}
	words.closing = " The closing word is " + s.Tail() + ". " + words.question + ending
	return words
}

func (s Spec) middle2() script {
	var words script
	var asked []string
	for i, number := range s.Numbers() {
		words.facts = append(words.facts, " The "+factLabels[i]+" is "+number+".")
		asked = append(asked, "the "+factLabels[i])
	}
	list := asked[len(asked)-1]
	if len(asked) > 1 {
		list = strings.Join(asked[:len(asked)-1], ", ") + " and " + list
	}
	words.question = "Reply with " + list + "."
	words.closing = " " + words.question
	return words
}
