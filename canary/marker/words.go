package marker

import (
	"iter"
	"unicode/utf8"
)

// maxGap is how many other letters may stand between two words that are still
// close together: room for "and", "Word 2:", a tag or a few miscopied words.
const maxGap = 24

// word is one vocabulary word found in a text.
type word struct {
	index      byte
	start, end int // Byte offsets.
	letters    int // How many letters the text has up to end.
}

// solid reports whether the word is plain ASCII with nothing between its letters.
func (w word) solid() bool { return w.end-w.start == wordLen }

// runs yields each stretch of vocabulary words that stand close together. Only
// letters are read, so no spacing, digit or punctuation can hide a word. The
// slice is reused between yields.
func runs(text string) iter.Seq[[]word] {
	return func(yield func([]word) bool) {
		var (
			run     []word
			packed  uint32
			letters int
			starts  [8]int // Offsets of the latest letters.
		)
		for at, size := 0, 0; at < len(text); at += size {
			var r rune
			if r, size = rune(text[at]), 1; r >= utf8.RuneSelf {
				r, size = utf8.DecodeRuneInString(text[at:])
			}
			l := letter(r)
			if l == 0 {
				continue
			}
			starts[letters&7] = at
			letters++
			packed = (packed<<letterBits | l) & packedMask
			index, ok := lookUp(packed)
			if !ok {
				continue
			}
			if len(run) > 0 && letters-wordLen-run[len(run)-1].letters > maxGap {
				if !yield(run) {
					return
				}
				run = run[:0]
			}
			run = extend(run, word{index, starts[(letters-wordLen)&7], at + size, letters})
		}
		if len(run) > 0 {
			yield(run)
		}
	}
}

// extend adds w to run. Where two words share letters, one read across a break
// in the text gives way to one that is solid.
func extend(run []word, w word) []word {
	for len(run) > 0 {
		last := run[len(run)-1]
		if last.end <= w.start || last.solid() == w.solid() {
			break
		}
		if last.solid() {
			return run
		}
		run = run[:len(run)-1]
	}
	return append(run, w)
}

// letter returns 1 to 26 for a Latin letter of either case, be it plain,
// full-width or mathematical (bold, italic and so on), and 0 for all else.
func letter(r rune) uint32 {
	switch {
	case r < utf8.RuneSelf:
	case 'Ａ' <= r && r <= 'ｚ':
		r += 'A' - 'Ａ'
	case '𝐀' <= r && r <= '𝚣':
		r = 'a' + (r-'𝐀')%26
	default:
		return 0
	}
	if l := uint32(r|0x20) - 'a'; l < 26 {
		return l + 1
	}
	return 0
}
