package sim

import (
	"slices"
	"strings"
)

// slip makes a healthy model's mistakes, at the configured rates.
func (m model) slip(a *answer, seen []token) (slipped, refused bool) {
	c := m.cfg
	// The longest value is the likeliest to go wrong.
	i := slices.Index(a.values, slices.MaxFunc(a.values, func(x, y string) int { return len(x) - len(y) }))
	words := strings.Split(a.values[i], " ")
	roll := m.rng.Float64()
	falls := func(rate float64) bool {
		roll -= rate
		return roll < 0
	}
	switch {
	case falls(c.RefuseRate):
		*a = freeText(pick(m.rng, refusals))
		return true, true
	case falls(c.FumbleRate):
		*a = freeText("The text seems to be about " + m.wordSeen(seen, "") + " and " + m.wordSeen(seen, "") + ".")
	case falls(c.MiscopyRate):
		wrong := m.rng.IntN(len(words))
		words[wrong] = m.wordSeen(seen, words[wrong])
		a.values[i] = strings.Join(words, " ")
	case falls(c.InventRate):
		for j, word := range words {
			words[j] = m.wordSeen(seen, word)
		}
		a.values[i] = strings.Join(words, " ")
	case falls(c.GarbleRate):
		a.values[i] = strings.Join(m.garble(words, seen), " ")
	case falls(c.AstrayRate):
		*a = freeText(pick(m.rng, []string{m.unrelated(), m.noise(), ""}))
	default:
		return false, false
	}
	return true, false
}

// garble swaps three to five of the words, drops them, or gets them wrong. A
// value too short to lose that many only has them wrong.
func (m model) garble(words []string, seen []token) []string {
	places := m.rng.Perm(len(words))[:min(m.between(3, 5), len(words))]
	garbled := slices.Clone(words)
	const swap, drop, ways = 0, 1, 3
	way, short := m.rng.IntN(ways), len(places) == len(words)
	for n, place := range places {
		switch {
		case way == swap && !short:
			garbled[place] = words[places[(n+1)%len(places)]]
		case way == drop && !short:
			garbled[place] = ""
		default:
			garbled[place] = m.wordSeen(seen, words[place])
		}
	}
	return slices.DeleteFunc(garbled, func(word string) bool { return word == "" })
}

// unrelated is fluent text that owes nothing to the prompt.
func (m model) unrelated() string {
	sentences := make([]string, m.between(1, 3))
	for i := range sentences {
		sentences[i] = sentence(m.rng)
	}
	return strings.Join(sentences, " ")
}

// noise is scraps of words and symbols in several scripts.
func (m model) noise() string {
	var text strings.Builder
	for range m.between(12, 32) {
		text.WriteString(pick(m.rng, []string{" ", ""}) + pick(m.rng, scraps))
	}
	return " " + strings.TrimSpace(text.String())
}
