package sim

import (
	"slices"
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

// bluff answers a question about a list of words that is not there. Of the two
// models measured, one echoes the prompt and the other makes a list up.
func (m model) bluff(q question, seen []token) string {
	switch m.rng.IntN(4) {
	case 0:
		return q.text
	case 1:
		return clause(seen[slices.IndexFunc(seen, endsSentence)+1:]) + "."
	default:
		words := make([]string, m.between(1, q.allWords))
		for i := range words {
			words[i] = m.wordSeen(seen, "")
		}
		numberLines(words)
		return strings.Join(words, "\n")
	}
}
