package marker

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func recentOf(n int) (*Key, *Recent) {
	key := NewKey([]byte("a key for tests of recent markers"))
	recent := NewRecent(key, 4096)
	for id := range ID(n) {
		recent.Add(id + 1)
	}
	return key, recent
}

func inventedWords(random *rand.Rand, n int) string {
	words := make([]string, n)
	for i := range words {
		words[i] = vocabulary[random.IntN(len(vocabulary))]
	}
	return strings.Join(words, " ")
}

func TestListenerIsHeardAsModelsSpeak(t *testing.T) {
	t.Parallel()
	key, recent := recentOf(300)
	inflect := func(word string) string {
		switch stem := word[:4]; word[4] {
		case 'y':
			return stem + "ies"
		case 'e':
			return stem + "ing"
		default:
			return word + "s"
		}
	}
	for id := ID(1); id <= 300; id++ {
		var said []string
		for _, word := range strings.Fields(key.Spell(id)) {
			said = append(said, strings.ToUpper(word[:1])+inflect(word)[1:])
		}
		seven := slices.Delete(slices.Clone(said), int(id%8), int(id%8)+1)
		if got := recent.Hear("The list is: " + strings.Join(seven, ", ")); len(got) != 1 || got[0].ID != id {
			t.Errorf("%q gave %+v, want marker %d", seven, got, id)
		}
		if got := recent.Hear(strings.Join(said[1:7], " ")); len(got) > 0 {
			t.Errorf("six words gave %+v", got)
		}
		if got := recent.Hear(key.Spell(id), id); len(got) > 0 {
			t.Errorf("its own marker gave %+v", got)
		}
	}
}

func TestInventedListsAreNotHeard(t *testing.T) {
	t.Parallel()
	_, recent := recentOf(4096)
	random := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		if text := inventedWords(random, 64); len(recent.Hear(text)) > 0 {
			t.Fatalf("heard a marker or a decoy in %q", text)
		}
	}
}

func TestPartsWeighByLengthAndAge(t *testing.T) {
	t.Parallel()
	key, recent := recentOf(5000)
	for _, c := range []struct {
		id    ID
		words int
		bits  float64
	}{{5000, 4, 18}, {5000, 5, 25}, {5000, 8, 32}, {2000, 4, 14}} {
		part, _ := recent.Weigh("It says " + strings.Join(strings.Fields(key.Spell(c.id))[:c.words], " ") + ".")
		if part.ID != c.id || math.Abs(part.Bits-c.bits) > 1 {
			t.Errorf("%d words of marker %d gave %+v, want about %.0f bits", c.words, c.id, part, c.bits)
		}
	}
	if part, ok := recent.Weigh(key.Spell(5000), 5000); ok {
		t.Errorf("its own marker gave %+v", part)
	}
	if part, _ := recent.Weigh(key.Spell(1)); part != (Part{Bits: -1}) {
		t.Errorf("a marker that is not recent gave %+v, want a miss", part)
	}
}

// A sum of bits is bounded only if chance gives odds of at most one on average.
func TestInventedListsGiveNoOddsOnAverage(t *testing.T) {
	t.Parallel()
	_, recent := recentOf(4096)
	random := rand.New(rand.NewPCG(3, 4))
	const replies = 400
	odds, hits := 0.0, 0
	for range replies {
		part, _ := recent.Weigh(inventedWords(random, 2000))
		if odds += math.Exp2(part.Bits); part.ID != 0 {
			hits++
		}
	}
	if hits == 0 || odds/replies > 1 {
		t.Errorf("%d chance hits gave mean odds of %.2f, want some and at most 1", hits, odds/replies)
	}
}
