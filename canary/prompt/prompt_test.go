package prompt

import (
	"encoding/json"
	"io"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
)

const (
	phrase      = "north ferry river ranch fence crisp cloak tutor"
	otherPhrase = "stage flame field brave purse smile wrist grass"
)

func text(t *testing.T, s Spec) string {
	t.Helper()
	b, err := io.ReadAll(s.Reader())
	if err != nil {
		t.Fatal(err)
	}
	return string(b)
}

func commonPrefix(a, b string) (n int) {
	for n < min(len(a), len(b)) && a[n] == b[n] {
		n++
	}
	return n
}

// Stored specs are printed again from their seeds, so this never changes.
func TestTextOfVersion1(t *testing.T) {
	const want = `Alan played beside the vast garden. The pass phrase is north ferry river ranch fence crisp cloak tutor. The opening word is monkey. Andy rushed inside the cool castle.

Remember all eight words. The pass phrase is north ferry river ranch fence crisp cloak tutor. Greg stayed inside the wide museum.

Remember all eight words. The pass phrase is north ferry river ranch fence crisp cloak tutor. The closing word is pocket. Reply with the pass phrase, the opening word and the closing word.

Start by repeating these lines:
The pass phrase is north ferry river ranch fence crisp cloak tutor.
The pass phrase is north ferry river ranch fence crisp cloak tutor.
The pass phrase is north ferry river ranch fence crisp cloak tutor.`
	if got := text(t, Spec{Version: Version, Seed: 1, Bytes: 720, Marker: phrase}); got != want {
		t.Errorf("text =\n%s\nwant\n%s", got, want)
	}
}

func TestAnySpecGivesSafeTextOfItsStatedLength(t *testing.T) {
	unsafe := regexp.MustCompile(`[^\n -~]|["'\\<>&]`)
	r := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		s := Spec{
			Seed: r.Uint64(), Marker: phrase, Form: Form(r.IntN(3)), SharedSeed: r.Uint64(),
			SharedBytes: r.IntN(2) * r.IntN(900), Visit: r.IntN(3), Repeat: r.IntN(2) * r.IntN(500),
		}
		s.Bytes = s.SharedBytes + 540 + r.IntN(3000)
		got := text(t, s)
		if len(got) != s.Len() || len(got) < s.Bytes-110 || len(got) > s.Bytes+110 {
			t.Fatalf("%+v gave %d bytes, and Len is %d", s, len(got), s.Len())
		}
		if bad := unsafe.FindString(got); bad != "" {
			t.Fatalf("%+v holds %q", s, bad)
		}
	}
}

func TestReaderKeepsTheReaderContract(t *testing.T) {
	s := Spec{Seed: 1, Bytes: 900, Marker: phrase, SharedBytes: 50, Visit: 1}
	if err := iotest.TestReader(s.Reader(), []byte(text(t, s))); err != nil {
		t.Error(err)
	}
}

func TestTooFewBytesStillAsksTheQuestion(t *testing.T) {
	got := text(t, Spec{Bytes: -1, SharedBytes: -1, Marker: phrase})
	if !strings.Contains(got, phrase) || !strings.Contains(got, "Reply with the pass phrase") {
		t.Errorf("text = %q", got)
	}
}

func TestUnknownVersionOrFormIsRefused(t *testing.T) {
	for want, s := range map[string]Spec{"version 99": {Version: 99}, "form 9": {Form: 9}} {
		if b, err := io.ReadAll(s.Reader()); len(b) > 0 || err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v gave %q, %v; want an error naming %s", s, b, err, want)
		}
	}
}

func TestJSONLeavesOutTheMarker(t *testing.T) {
	got, err := json.Marshal(Spec{Seed: 1, Bytes: 2, Marker: phrase})
	if want := `{"seed":1,"bytes":2}`; err != nil || string(got) != want {
		t.Errorf("JSON = %s, %v; want %s", got, err, want)
	}
}

// Every word, mark and newline is one token in the common tokenisers.
func TestAny64TokensOfDenseHoldTheWholeStatement(t *testing.T) {
	token := regexp.MustCompile(`\w+|[^\w ]`)
	for _, s := range []Spec{{Version: 1}, {Version: 2}, {Version: 2, Named: true}, {Version: 2, Repeat: 12}} {
		s.Seed, s.Bytes, s.Marker, s.Visit = 1, 2000, phrase, 1
		prompt := strings.ToLower(text(t, s))
		at := token.FindAllStringIndex(prompt, -1)
		for i := range len(at) - 63 {
			if window := prompt[at[i][0]:at[i+63][1]]; !strings.Contains(window, strings.ToLower(s.Statement())) {
				t.Fatalf("no statement in %q", window)
			}
		}
	}
}

func TestSparseDiffersOnlyInItsOneLateMarker(t *testing.T) {
	for version := 1; version <= Latest; version++ {
		a := text(t, Spec{Version: version, Seed: 1, Bytes: 4000, Form: Sparse, Marker: phrase})
		b := text(t, Spec{Version: version, Seed: 1, Bytes: 4000, Form: Sparse, Marker: otherPhrase})
		if strings.Replace(a, phrase, otherPhrase, 1) != b || strings.Index(a, phrase) < len(a)-200 {
			t.Errorf("texts differ elsewhere:\n%s\n%s", a, b)
		}
	}
}

func TestSharedPrefixIsTheSameForEveryoneAndHasNoMarker(t *testing.T) {
	a := text(t, Spec{Seed: 1, Bytes: 2000, Marker: phrase, SharedSeed: 5, SharedBytes: 1001})
	b := text(t, Spec{Seed: 2, Bytes: 3000, Form: Random, SharedSeed: 5, SharedBytes: 1001})
	c := text(t, Spec{Seed: 1, Bytes: 2000, Marker: phrase, SharedSeed: 6, SharedBytes: 1001})
	if n := commonPrefix(a, b); n < 1001 || n > 1001+sentenceBytes || strings.Index(a, phrase) < n {
		t.Errorf("texts share %d bytes, want 1001 without a marker", n)
	}
	if n := commonPrefix(a, c); n > sentenceBytes {
		t.Errorf("different shared seeds share %d bytes", n)
	}
}

func TestVisitExtendsTheFirstText(t *testing.T) {
	s := Spec{Seed: 1, Bytes: 1000, Marker: phrase}
	first := text(t, s)
	s.Visit = 2
	if turn, ok := strings.CutPrefix(text(t, s), first); !ok || !strings.Contains(turn, s.question1()) {
		t.Errorf("visit 2 is not the first text and the question again: %q", turn)
	}
}

func TestNeighbouringSeedsPartAtOnceAndShareNoRunOfFiller(t *testing.T) {
	for seed := range uint64(200) {
		a := text(t, Spec{Seed: seed, Bytes: 1000, Form: Random})
		b := text(t, Spec{Seed: seed + 1, Bytes: 1000, Form: Random})
		if commonPrefix(a, b) >= sentenceBytes || strings.Contains(b, a[200:300]) {
			t.Fatalf("seeds %d and %d overlap:\n%s\n%s", seed, seed+1, a, b)
		}
	}
}

func TestHeadAndTailAreStatedOnceEach(t *testing.T) {
	values := slices.Concat(heads[:], tails[:])
	for seed := range uint64(200) {
		s := Spec{Seed: seed, Bytes: 3000, Marker: phrase}
		got := text(t, s)
		for _, value := range values {
			want := 0
			if value == s.Head() || value == s.Tail() {
				want = 1
			}
			if n := strings.Count(got, value); n != want {
				t.Fatalf("seed %d has %q %d times, want %d", seed, value, n, want)
			}
		}
		if s.Head() == s.Tail() || strings.Index(got, s.Head()) > 150 || strings.Index(got, s.Tail()) < len(got)-340 {
			t.Fatalf("seed %d: head %q or tail %q is out of place", seed, s.Head(), s.Tail())
		}
	}
}

func BenchmarkReader(b *testing.B) {
	for name, form := range map[string]Form{"dense": Dense, "sparse": Sparse} {
		b.Run(name, func(b *testing.B) {
			s := Spec{Seed: 1, Bytes: 5 << 20, Form: form, Marker: phrase}
			b.SetBytes(int64(s.Len()))
			b.ReportAllocs()
			for b.Loop() {
				if _, err := io.Copy(io.Discard, s.Reader()); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
