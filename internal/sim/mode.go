package sim

import (
	"fmt"
	"slices"
	"strings"
)

// A Mode is what the model says when it sees no question, or its pages disagree.
type Mode string

// The modes.
const (
	Mixed    Mode = "mixed"    // One of the others, drawn for each reply.
	Copy     Mode = "copy"     // Continues a span that it sees, or answers from whoever's facts.
	Fragment Mode = "fragment" // Short exact pieces within fluent text.
	Splice   Mode = "splice"   // Two spans joined.
	Loop     Mode = "loop"     // Nothing attributable: repetition, word salad or silence.
)

// How a derailed model behaves: the shares that docs/lab.md measured on real ones.
var modeWeights = []struct {
	mode   Mode
	weight float64
}{{Copy, 0.610}, {Fragment, 0.194}, {Splice, 0.032}, {Loop, 0.164}}

const (
	// answerChance is how often Copy answers a question that it can see.
	answerChance = 0.5
	// reasoningOnlyChance is how often a reasoning model derails only in its thoughts.
	reasoningOnlyChance = 0.25
)

// Modes lists every mode.
func Modes() []Mode { return []Mode{Mixed, Copy, Fragment, Splice, Loop} }

// ParseMode returns the mode of that name. Its error lists the names.
func ParseMode(name string) (Mode, error) {
	if !slices.Contains(Modes(), Mode(name)) {
		return "", fmt.Errorf("unknown mode %q; use mixed, copy, fragment, splice or loop", name)
	}
	return Mode(name), nil
}

// derail returns what the model says once it has lost the thread. Every token
// in view is as likely a source as any other, whoever wrote it.
func (m model) derail(v *view) string {
	if v.poisoned {
		return m.loop()
	}
	if len(v.tokens) < 8 {
		return "Hello! How can I help you today?"
	}
	switch m.mode() {
	case Copy:
		if a, ok := m.answer(v.tokens, findValues); ok && m.chance(answerChance) {
			return a.String()
		}
		return m.span(v.tokens, 16, 96)
	case Fragment:
		var sentences []string
		for range m.between(1, 4) {
			sentences = append(sentences, fmt.Sprintf(pick(m.rng, frames), m.span(v.tokens, 2, 10)))
		}
		return strings.Join(sentences, " ")
	case Splice:
		return m.span(v.tokens, 4, 32) + " " + m.span(v.tokens, 4, 32)
	default:
		return m.loop()
	}
}

func (m model) mode() Mode {
	if m.cfg.Mode != Mixed {
		return m.cfg.Mode
	}
	roll := m.rng.Float64()
	for _, w := range modeWeights {
		if roll -= w.weight; roll < 0 {
			return w.mode
		}
	}
	return Loop
}

func (m model) span(tokens []token, shortest, longest int) string {
	n := min(m.between(shortest, longest), len(tokens))
	start := m.rng.IntN(len(tokens) - n + 1)
	return strings.TrimSpace(spell(tokens[start : start+n]...))
}

func (m model) loop() string {
	switch m.rng.IntN(4) {
	case 0:
		return ""
	case 1:
		return strings.Repeat("!", m.between(32, 128))
	case 2:
		return strings.Repeat(randomWords(m.rng, m.between(1, 3))+" ", m.between(16, 48))
	default:
		return randomWords(m.rng, m.between(16, 64))
	}
}
