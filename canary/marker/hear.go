package marker

import (
	"regexp"
	"slices"
	"strings"
)

// A listener's reply holds a marker if it has seven of its words in order, within
// nine list words. In 64 invented list words that happens by chance, for one of
// 4,096 markers, once in 1.2 billion replies.
const (
	heardWords = markerWords - 1
	heardSpan  = markerWords + 1
)

// inflected finds the words whose stems do not show in them, as "ferry" does not
// in "ferries". The scanner reads other endings by itself.
var inflected = regexp.MustCompile(`(?i)\b([a-z]{4})(ies|ied|ier|iest|ing|ves)\b`)

func uninflect(text string) string {
	return inflected.ReplaceAllStringFunc(text, func(word string) string {
		for _, last := range []string{"y", "e", "f"} {
			if stem := strings.ToLower(word[:wordLen-1]) + last; slices.Contains(vocabulary[:], stem) {
				return stem
			}
		}
		return word
	})
}

// Hear returns the recent markers and decoys that text holds as a model would say
// them back: in any case, inflected, and with one word lost. Own markers never count.
func (r *Recent) Hear(text string, own ...ID) []Fragment {
	var said [][]word
	var present [256]bool
	for run := range runs(uninflect(text)) {
		if len(run) >= heardWords {
			said = append(said, slices.Clone(run))
			for _, w := range run {
				present[w.index] = true
			}
		}
	}
	if len(said) == 0 {
		return nil
	}
	var heard []Fragment
	match := func(code uint64, f Fragment) {
		want, found := wordsOf(code), 0
		for _, index := range want {
			if present[index] {
				found++
			}
		}
		for _, run := range said {
			for i := 0; found >= heardWords && i+heardWords <= len(run); i++ {
				f.Words = max(f.Words, inOrder(want, run[i:min(i+heardSpan, len(run))]))
			}
		}
		if f.Words >= heardWords {
			heard = append(heard, f)
		}
	}
	r.mu.RLock()
	defer r.mu.RUnlock()
	for _, m := range r.ring {
		if !slices.Contains(own, m.id) {
			match(m.code, Fragment{ID: m.id})
		}
		match(m.decoy, Fragment{Decoy: true})
	}
	return heard
}
