package sim

import (
	"strconv"
	"strings"
)

// What the model says of a fact that it cannot see is in this file. Real models
// do not say that they lack it.

// guess makes up one value.
func (m model) guess(label string, seen []token) string {
	if strings.HasSuffix(label, "number") {
		return strconv.Itoa(m.between(1, 999))
	}
	return m.wordSeen(seen, "")
}

// bluff answers a question about a list of words that is not there. Some real
// models echo the prompt, and others make a list up.
func (m model) bluff(q question, seen []token) string {
	switch m.rng.IntN(4) {
	case 0:
		return q.text
	case 1:
		return firstSentence(seen)
	default:
		words := make([]string, m.between(1, q.allWords))
		for i := range words {
			words[i] = m.wordSeen(seen, "")
		}
		numberLines(words)
		return strings.Join(words, "\n")
	}
}
