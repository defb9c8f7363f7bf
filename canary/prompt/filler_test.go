package prompt

import (
	"slices"
	"strings"
	"testing"

	"crosstalk/canary/marker"
)

func TestEverySentenceIsTheSameLength(t *testing.T) {
	for i := range uint64(2000) {
		if got := appendSentence(nil, mix(i)); len(got) != sentenceBytes {
			t.Fatalf("%q is %d bytes, want %d", got, len(got), sentenceBytes)
		}
	}
}

func TestNoMarkerWordIsInThePromptsOwnWords(t *testing.T) {
	texts := slices.Concat(heads[:], tails[:], givenNames[:], []string{
		text(t, Spec{Seed: 1, Bytes: 50_000, Visit: 1}),
		text(t, Spec{Repeat: 3}),
		text(t, Spec{Form: Random}),
	})
	for _, s := range everyKind {
		s.Version = 2
		texts = append(texts, text(t, s))
	}
	for i := range uint64(32 * 32 * 16) {
		texts = append(texts, surname(i&31|i>>5&31<<8|i>>10<<16))
	}
	own := strings.ToLower(strings.Join(texts, " "))
	key := marker.NewKey(make([]byte, 32))
	words := map[string]bool{}
	for id := marker.ID(1); len(words) < 256; id++ {
		for word := range strings.FieldsSeq(key.Spell(id)) {
			words[word] = true
		}
	}
	for word := range words {
		if strings.Contains(own, word) {
			t.Errorf("prompts hold the marker word %q", word)
		}
	}
}
