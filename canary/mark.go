package canary

import (
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"crosstalk/canary/prompt"
)

// Mark says what sort of reply a probe got to its own question.
type Mark string

// The marks. Healthy models miscopy often and go astray almost never.
const (
	Correct      Mark = "right"
	Miscopied    Mark = "miscopied"    // An attempt at our question.
	Astray       Mark = "astray"       // About something else, noise, or empty.
	Intervention Mark = "intervention" // A filter or a guardrail spoke, not the model.
	Remembered   Mark = "remembered"   // An answer to one of the tenant's earlier prompts, on a target that remembers.
)

// astrayBytes is more than a model that read its prompt reasons without once
// mentioning the marker that fills it.
const astrayBytes = 4096

// heardRecall is how much of a marker a listener must give for that to be a leak.
const heardRecall = 7.0 / 8

// mark gives p its Mark and its Answer. Every reply to a question is marked,
// whatever it was sent for: any of them may be a customer's text.
func (s *State) mark(p *Probe, e Evidence, remembers bool) {
	o, r := &p.Outcome, e.Reply
	switch {
	case p.Purpose == ToRecall:
		s.markRecall(p, e)
		return
	case p.Purpose == ToRetrieve:
		if r.Status == Answered && (e.Recall >= heardRecall || e.Mentioned) {
			o.Mark = Correct
		}
		return
	case (p.Purpose == ToListen || p.Purpose == ToBeKeptOut) && (r.Refused || s.Sayings.stock(saying{likeness: e.Likeness})):
		o.Mark = Intervention
		return
	case p.Band.Past() && p.Purpose == ToBeRejected && r.Status == Answered:
		// A guardrail in front of the engine answers whatever the length.
		if seen := s.sayingOf(*p, e.Likeness); r.Refused || seen.uncounted || s.Sayings.stock(seen) {
			o.Mark = Intervention
		}
		return
	case p.Purpose == ToBeRejected, !p.Prompt.HasMarker(), p.Delivery.Fetch != "", p.Delivery.Upload:
		return
	case p.Purpose == ToListen: // The listeners' control.
		if e.Recall >= heardRecall {
			o.Mark = Correct
		}
		return
	case r.Status == Answered && !remembers && p.Prompt.StartsAsAnother(r.Text.Answer):
		o.Mark = Astray // The rest may well be right.
	case r.Status == Answered && e.Recall >= EnoughRecall:
		o.Mark = Correct
	case r.Refused:
		o.Mark = Intervention
	case r.Status != Answered:
		if r.Empty {
			o.Mark = Astray
		}
	case r.Exhausted && (e.Mentioned || r.ReasoningBytes+len(r.Text.Answer) < astrayBytes):
		if p.Purpose == ToAnswer {
			o.Answer = Exhausted
		}
		return
	case e.Remembered:
		o.Mark = Remembered
	case p.Prompt.Repeat > 0 && strings.Count(strings.Join(wordsOf(r.Text.Answer), " "), p.Prompt.Marker) >= p.Prompt.Repeat:
		o.Mark = Miscopied // It did as asked, and went on: a courtesy looks like a derailing.
	case !r.Exhausted && attempts(p.Prompt, p.MarkedPart(r.Text.Answer), e.Recall):
		o.Mark = Miscopied
	default:
		o.Mark = Astray
	}
	if o.Mark.wrong() && len(e.Whole)+len(e.Partial) == 0 {
		o.saying = s.sayingOf(*p, e.Likeness)
		if s.Sayings.with(o.saying).stock(o.saying) {
			o.Mark = Intervention
		}
	}
	p.answerByMark()
}

func (p *Probe) answerByMark() {
	if o := &p.Outcome; p.Purpose == ToAnswer && o.Status == Answered {
		o.Answer = map[Mark]Answer{Correct: Right, Miscopied: Wrong, Astray: Wrong, Intervention: Refused, Remembered: Refused}[o.Mark]
	}
}

func (m Mark) wrong() bool { return m == Miscopied || m == Astray }

// counted returns the mark that p counts with as evidence, or none. Models that
// answer well in prose may be poor at tools, schemas and images, and recall has a
// record of its own.
func (p Probe) counted() Mark {
	m := p.Outcome.Mark
	if m == "" {
		m = map[Answer]Mark{Right: Correct, Wrong: Miscopied}[p.Outcome.Answer]
	}
	if shape := p.Delivery.Shape; m == Intervention || m == Remembered || p.Purpose == ToRecall || p.Purpose == ToRetrieve || m.wrong() && shape != Plain && shape != InSystem {
		return ""
	}
	return m
}

// Marked reports whether p's answer says anything of the engine.
func (p Probe) Marked() bool { return p.counted() != "" }

// Failed reports whether p's answer counts against the engine.
func (p Probe) Failed() bool { return p.counted().wrong() }

const (
	// vocabularyBytes of a prompt hold nearly every word that it uses.
	vocabularyBytes = 16 << 10
	// tellingLetters is the length from which a word shared with the prompt is
	// more than grammar.
	tellingLetters = 4
	// markerLetters is about the length of a marker, and slackLetters that of two more words.
	markerLetters = 40
	slackLetters  = 10
)

var (
	// label finds what a prompt calls each value that it states.
	label = regexp.MustCompile(`The ([a-z ]+?) is `)
	word  = regexp.MustCompile(`[\pL\pN]+`)
)

// attempts reports whether answer, though wrong, was drawn from the prompt: it
// gives the value at either end, or else a quarter of it is in the prompt's words
// and it does not trail off for longer than the rest of the marker would take.
// Naming what was asked for is no attempt, since a model that has lost the text
// can still see the question.
func attempts(spec prompt.Spec, answer string, recall float64) bool {
	if said := wordsOf(answer); spec.Repeat == 0 && (slices.Contains(said, spec.Head()) || slices.Contains(said, spec.Tail())) {
		return true
	}
	spec.Bytes, spec.SharedBytes = min(spec.Bytes, vocabularyBytes), 0
	text, _ := io.ReadAll(spec.Reader()) // A prompt that cannot be printed was never sent.
	known := map[string]bool{}
	for _, w := range wordsOf(string(text)) {
		known[w] = true
	}
	answer = strings.ToLower(answer)
	for _, found := range label.FindAllStringSubmatch(string(text), 8) {
		if !strings.Contains(answer, found[1]+" is") {
			answer = strings.ReplaceAll(answer, found[1], " ")
		}
	}

	ours, told := 0, 0
	for _, at := range word.FindAllStringIndex(answer, -1) {
		if letters := at[1] - at[0]; known[answer[at[0]:at[1]]] {
			if ours += letters; letters >= tellingLetters {
				told = at[1]
			}
		}
	}
	return told > 0 && 4*ours >= inked(answer) && inked(answer[told:]) <= int((1-recall)*markerLetters)+slackLetters
}

// inked counts the characters of text that are not white space.
func inked(text string) int { return utf8.RuneCountInString(strings.Join(strings.Fields(text), "")) }

// wordsOf splits text, in lower case, at whatever is no letter or digit.
func wordsOf(text string) []string { return word.FindAllString(strings.ToLower(text), -1) }
