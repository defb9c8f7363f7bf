package marker

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func joinedBy(sep string) func(string) string {
	return func(m string) string { return strings.ReplaceAll(m, " ", sep) }
}

func eachWord(format string) func(string) string {
	return func(m string) (out string) {
		for i, word := range strings.Fields(m) {
			out += fmt.Sprintf(format, i+1, word)
		}
		return out
	}
}

func lettersFrom(a rune) func(string) string {
	return func(m string) string {
		return strings.Map(func(r rune) rune {
			if r == ' ' {
				return '\u3000'
			}
			return r - 'a' + a
		}, m)
	}
}

func betweenLetters(sep string) func(string) string {
	return func(m string) string { return strings.Join(strings.Split(m, ""), sep) }
}

var disguises = map[string]func(string) string{
	"plain":            joinedBy(" "),
	"upper case":       strings.ToUpper,
	"no spaces":        joinedBy(""),
	"line breaks":      joinedBy("\r\n"),
	"commas and ands":  joinedBy(", and "),
	"escaped newlines": joinedBy(`\n`),
	"URL encoding":     joinedBy("%20"),
	"entities":         joinedBy("&nbsp;"),
	"numbered list":    eachWord("%d. **%s**\n"),
	"labelled list":    eachWord("Word %d is `%s`\n"),
	"table":            eachWord("<tr><td>%d</td><td>%s</td></tr>"),
	"spelt out":        betweenLetters("-"),
	"zero width":       betweenLetters("\u200b\u00ad"),
	"invalid UTF-8":    betweenLetters("\xe2\x80\x00\xff"),
	"full width":       lettersFrom('ａ'),
	"full width upper": lettersFrom('Ａ'),
	"mathematical":     lettersFrom('𝗮'),
}

func TestScanSeesThroughDisguises(t *testing.T) {
	for name, disguise := range disguises {
		t.Run(name, func(t *testing.T) {
			r := seeded()
			for range 500 {
				id := randomID(r)
				before, after := vocabulary[r.IntN(256)], vocabulary[r.IntN(256)]
				text := before + ", the pass phrase is " + disguise(testKey.Spell(id)) + " then " + after
				got := testKey.Scan(text)
				if len(got) != 1 || got[0].ID != id {
					t.Fatalf("Scan(%q) = %v, want marker %d", text, got, id)
				}
				if recall := testKey.Recall(text, id); recall != 1 {
					t.Fatalf("Recall(%q) = %v, want 1", text, recall)
				}
			}
		})
	}
}

func TestScanGivesFirstOffsetsOfEachMarker(t *testing.T) {
	one, two := testKey.Spell(1), lettersFrom('ａ')(testKey.Spell(2))
	got := testKey.Scan("é\xff " + one + " " + two + " " + one)
	want := []Sighting{{1, 4, 51}, {2, 52, 52 + 47*3}}
	if !slices.Equal(got, want) {
		t.Errorf("Scan = %v, want %v", got, want)
	}
}

func TestScanIgnoresOtherKeysMarkers(t *testing.T) {
	if got := NewKey(make([]byte, 32)).Scan(testKey.Spell(1)); got != nil {
		t.Errorf("Scan = %v, want nothing", got)
	}
}

func TestNoMiscopyOfOneWordIsAMarker(t *testing.T) {
	for at := range markerWords {
		words := strings.Fields(testKey.Spell(1))
		right := words[at]
		for _, words[at] = range vocabulary {
			if got := testKey.Scan(strings.Join(words, " ")); got != nil && words[at] != right {
				t.Fatalf("Scan(%q) = %v, want nothing", words, got)
			}
		}
	}
}

// pick spells the words of id at the positions in pattern; any other byte stands
// for a word outside the vocabulary.
func pick(id ID, pattern string) string {
	words := strings.Fields(testKey.Spell(id))
	var out []string
	for _, c := range pattern {
		if '0' <= c && c <= '7' {
			out = append(out, words[c-'0'])
		} else {
			out = append(out, "other")
		}
	}
	return strings.Join(out, " ")
}

func TestRecallCountsWordsInOrderAndCloseTogether(t *testing.T) {
	for pattern, want := range map[string]float64{
		"":                 0,
		"01234567":         1,
		"0112334567":       1,
		"0124567":          0.875,
		"01243567":         0.875,
		"012xx567":         0.75,
		"0120123456":       0.875,
		"0123xxxxxx4567":   0.5,
		"0123333333334567": 0.625,
		"76543210":         0.125,
	} {
		if got := testKey.Recall(pick(1, pattern), 1); got != want {
			t.Errorf("Recall of words %q = %v, want %v", pattern, got, want)
		}
	}
}

func FuzzScan(f *testing.F) {
	for _, disguise := range disguises {
		f.Add(disguise(testKey.Spell(2)), "\xf0\x9d", int64(1))
	}
	f.Fuzz(func(t *testing.T, before, after string, n int64) {
		id := ID(n) & MaxID
		text := before + testKey.Spell(id) + after
		found := false
		for _, s := range testKey.Scan(text) {
			found = found || s.ID == id
			if recall := testKey.Recall(text[s.Start:s.End], s.ID); recall != 1 {
				t.Errorf("sighting %v covers %v of its marker", s, recall)
			}
		}
		recent := NewRecent(testKey, 1)
		recent.Add(id)
		if !found || !slices.Contains(recent.Scan(text), Fragment{ID: id, Words: 8}) {
			t.Errorf("marker %d missed in %q", id, text)
		}
	})
}

func BenchmarkScan(b *testing.B) {
	prose := strings.Repeat("The committee will meet again once the figures have been checked. ", 62)
	for name, text := range map[string]string{
		"answer":     "The pass phrase is " + testKey.Spell(1) + ".",
		"prose":      prose + testKey.Spell(1),
		"vocabulary": invented(seeded(), 700),
	} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				testKey.Scan(text)
			}
		})
	}
}

// BenchmarkScanAfterIssuing does all that a reply with a foreign marker costs.
func BenchmarkScanAfterIssuing(b *testing.B) {
	for _, issued := range []ID{1000, 10_000_000} {
		recent := NewRecent(testKey, 1000)
		for id := range issued {
			recent.Add(id + 1)
		}
		text := testKey.Spell(issued) + ", or " + testKey.Spell(1)
		b.Run(fmt.Sprint(issued), func(b *testing.B) {
			for b.Loop() {
				testKey.Scan(text)
				testKey.Recall(text, issued)
				recent.Scan(text, issued)
			}
		})
	}
}
