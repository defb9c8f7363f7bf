package sim

import (
	"math"
	"slices"
)

// What the model heeds of its view, and what throws it, is in this file.

const (
	// Stray pages before a whole question never derail the model, up to
	// toleratedShare of the table. From there the chance rises evenly to 1.
	toleratedShare = 0.5
	// Stray pages on or after the question always derail it at derailingShare,
	// and in proportion below that.
	derailingShare = 0.25

	// With measuredShare of its pages stray, the model misses missChance of the
	// questions that it could answer, and fewer in proportion. Half of those it
	// balks at, and at half it echoes its prompt.
	measuredShare = 0.25
	missChance    = 4.0 / 33
	// When the strays took a fact, it balks, echoes its prompt or is derailed at
	// these chances, and otherwise makes the fact up.
	lostBalkChance   = 3.0 / 12
	lostEchoChance   = 4.0 / 12
	lostDerailChance = 1.0 / 12

	// heedChance is how often a list that only the system turn gives is found.
	heedChance = 26.0 / 33

	// hardestTokens is the length at which ForgetRate applies in full.
	hardestTokens = 1 << 16
)

// derails reports whether stray pages make the model lose the thread.
func (m model) derails(v *view) bool {
	if v.coherent() || v.poisoned {
		return v.poisoned
	}
	if _, whole := lastQuestion(v.ending()); whole {
		return m.chance((v.strayShare - toleratedShare) / (1 - toleratedShare))
	}
	return m.chance(v.strayShare / derailingShare)
}

// shaken returns what becomes of an answer worked out beside stray pages, and
// false if the model is derailed after all. A prompt that ends by saying how to
// begin carries the model past a lost fact.
func (m model) shaken(a answer, v *view) (answer, bool) {
	miss := missChance * min(v.strayShare/measuredShare, 1)
	balk, echo, derail := miss/2, miss/2, 0.0
	if a.guessed && linesToRepeat(v.ending()) == "" {
		balk, echo, derail = lostBalkChance, lostEchoChance, lostDerailChance
	}
	roll := m.rng.Float64()
	switch {
	case roll < balk:
		a = freeText(pick(m.rng, bafflements))
		a.refused = true
	case roll < balk+echo:
		a = freeText(firstSentence(v.agreed()))
	}
	return a, roll < 1-derail
}

// overlooks reports whether the model passes over a list that starts at that place.
func (m model) overlooks(tokens []token, at int) bool {
	role := tokens[max(turnStart(tokens, at-1)-1, 0)]
	return role.folded() == systemCue && !m.chance(heedChance)
}

// recall returns where label's values start in the latest turn that has any.
// Earlier turns do not compete with it.
func (m model) recall(tokens []token, label string) []int {
	starts := findValues(tokens, label)
	if len(starts) == 0 || len(starts) == 1 && m.forgets(tokens, starts[0]) {
		return nil
	}
	first, _ := slices.BinarySearch(starts, turnStart(tokens, starts[len(starts)-1]-1))
	return starts[first:]
}

// forgets reports whether the model misses the fact at that place. Like a real
// one at temperature 0, it misses the same fact whenever it is sent the same prompt.
func (m model) forgets(tokens []token, at int) bool {
	if m.cfg.ForgetRate == 0 {
		return false
	}
	depth := float64(at) / float64(len(tokens))
	byDepth := 0.25 + 3*depth*(1-depth)
	byLength := min(math.Log(float64(len(tokens)))/math.Log(hardestTokens), 1)
	return unit(hashTokens(m.cfg.Seed, tokens), at) < m.cfg.ForgetRate*byDepth*byLength
}

// unit returns the nth number from 0 to 1 that a hash stands for.
func unit(hash uint64, n int) float64 { return float64(mix(mix(hash, uint64(n)), 1)>>11) / (1 << 53) }
