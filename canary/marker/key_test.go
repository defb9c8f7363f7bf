package marker

import (
	"math/bits"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var testKey = NewKey([]byte("0123456789abcdef0123456789abcdef"))

func seeded() *rand.Rand { return rand.New(rand.NewPCG(1, 2)) }

func randomID(r *rand.Rand) ID { return 1 + ID(r.Int64N(int64(MaxID))) }

// Markers are recognised weeks after they were sent, so these must never change.
// They were computed by a separate implementation of docs/markers.md.
func TestSpellingMatchesVectors(t *testing.T) {
	for id, want := range map[ID]string{
		1:        "north ferry river ranch fence crisp cloak tutor", // Its first attempt repeats a word.
		2:        "stage flame field brave purse smile wrist grass",
		14:       "shade amber paper spark bloom slide scent photo", // Its first attempt repeats a word.
		10000000: "slice valve mouse medal dress cable field paper",
		MaxID:    "wrist squad booth flour eagle track bacon guest",
	} {
		if got := testKey.Spell(id); got != want {
			t.Errorf("Spell(%d) = %q, want %q", id, got, want)
		}
	}
}

func TestVocabularyIsDistinctFiveLetterWords(t *testing.T) {
	shape := regexp.MustCompile(`^[a-z]{5}$`)
	for i, word := range vocabulary {
		if !shape.MatchString(word) || slices.Index(vocabulary[:], word) != i {
			t.Errorf("word %d, %q, is misshapen or repeated", i, word)
		}
	}
}

func TestNoWordCanBeReadAcrossTwoOthers(t *testing.T) {
	for i, first := range vocabulary {
		for j, second := range vocabulary {
			var got []byte
			for run := range runs(first + second) {
				for _, w := range run {
					got = append(got, w.index)
				}
			}
			if !slices.Equal(got, []byte{byte(i), byte(j)}) {
				t.Fatalf("%s%s reads as words %v", first, second, got)
			}
		}
	}
}

func TestMarkersRepeatNoWord(t *testing.T) {
	for id := range ID(2000) {
		words := strings.Fields(testKey.Spell(id))
		slices.Sort(words)
		if len(slices.Compact(words)) != 8 {
			t.Fatalf("Spell(%d) = %q, want eight different words", id, testKey.Spell(id))
		}
	}
}

func TestNeighbouringIDsLookUnrelated(t *testing.T) {
	const n = 10000
	var flips [64]int
	for id := range ID(n) {
		for diff := testKey.code(id) ^ testKey.code(id+1); diff != 0; diff &= diff - 1 {
			flips[bits.TrailingZeros64(diff)]++
		}
	}
	for bit, got := range flips {
		if got < 4750 || got > 5250 { // Five standard deviations.
			t.Errorf("bit %d changed between %d of %d neighbours, want about half", bit, got, n)
		}
	}
}

func TestOnlyTheIssuedSpellingOfAnIDIsValid(t *testing.T) {
	var buf scratch
	for attempt := range uint64(1 << attemptBits) {
		code := testKey.encipher(7|attempt<<idBits, &buf)
		if _, ok := testKey.open(code, &buf); ok != (code == testKey.code(7)) {
			t.Errorf("attempt %d: valid = %t", attempt, ok)
		}
	}
	if id, ok := testKey.open(testKey.decoy(7), &buf); ok {
		t.Errorf("a decoy opened as marker %d", id)
	}
}
