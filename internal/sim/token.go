package sim

import (
	"strings"
	"unicode/utf8"
)

// A token spells itself: its low byte is a leading space or zero, and the other
// seven hold its text. With no vocabulary there is nothing to lock or to grow.
// Zero is a cell that was never written.
type token uint64

const tokenBytes = 7

var wordBytes = func() (table [256]bool) {
	for c := range table {
		table[c] = 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9'
	}
	return table
}()

// tokenize gives a token to each word, punctuation mark and non-ASCII
// character, and splits words every seven letters.
func tokenize(text string) []token {
	return appendTokens(make([]token, 0, len(text)/4+1), text)
}

func appendTokens(tokens []token, text string) []token {
	for i := 0; i < len(text); {
		var t token
		if text[i] == ' ' {
			t = ' '
			i++
		}
		start := i
		for end := min(i+tokenBytes, len(text)); i < end && wordBytes[text[i]]; i++ {
			t |= token(text[i]) << (8 * (i - start + 1))
		}
		if i == start && i < len(text) && text[i] != ' ' {
			_, size := utf8.DecodeRuneInString(text[i:])
			for ; i < start+size; i++ {
				t |= token(text[i]) << (8 * (i - start + 1))
			}
		}
		if t != 0 {
			tokens = append(tokens, t)
		}
	}
	return tokens
}

// spell is the inverse of tokenize.
func spell(tokens ...token) string {
	var text strings.Builder
	for _, t := range tokens {
		for ; t != 0; t >>= 8 {
			if c := byte(t); c != 0 {
				text.WriteByte(c)
			}
		}
	}
	return text.String()
}

// folded is equal for words that differ only in case or in a leading space.
func (t token) folded() token { return t>>8 | 0x20202020202020 }

// initial is the first byte after any leading space.
func (t token) initial() byte { return byte(t >> 8) }

func (t token) startsWord() bool { return byte(t) == ' ' && wordBytes[t.initial()] }

// mix folds a value into a running hash.
func mix(hash, value uint64) uint64 {
	hash = (hash ^ value) * 0x9e3779b97f4a7c15
	return hash ^ hash>>29
}

func hashTokens(hash uint64, tokens []token) uint64 {
	for _, t := range tokens {
		hash = mix(hash, uint64(t))
	}
	return hash
}
