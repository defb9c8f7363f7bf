package prompt

import (
	"encoding/json"
	"io"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// Stored specs are printed again from their seeds, so these never change.
func TestTextOfVersion2(t *testing.T) {
	for name, tc := range map[string]struct {
		spec Spec
		want string
	}{
		"dense": {Spec{Bytes: 620}, `Alan played beside the vast garden. The spelling list is MARKER. The opening word is monkey. Andy rushed inside the cool castle.

Note all eight words. The spelling list is MARKER. The closing word is pocket. Reply with the spelling list, the opening word and the closing word.

Begin with this note for the class:
The spelling list is MARKER. Note all eight words. The spelling list is MARKER.`},
		"sparse": {Spec{Form: Sparse}, `Alan played beside the vast garden. The opening word is monkey. The closing word is pocket. Reply with the spelling list, the opening word and the closing word.

Begin with this sentence: The spelling list is MARKER.`},
		"repeat": {Spec{Repeat: 12}, `Alan played beside the vast garden. The spelling list is MARKER. The opening word is monkey. The closing word is pocket. Reply with the spelling list 12 times, on numbered lines.

Begin with this line:
1. The spelling list is MARKER.`},
		"lead":     {Spec{Lead: true}, `Alan played beside the vast garden. The spelling list is MARKER. The opening word is monkey. The closing word is pocket. Reply with this sentence: Molly says the spelling list is MARKER.`},
		"named":    {Spec{Named: true}, `Alan played beside the vast garden. The spelling list is MARKER. The opening word is monkey. The closing word is pocket. Reply with this sentence: Molly Torkoran Jankolin says the spelling list is MARKER.`},
		"listener": {Spec{Form: Listener}, `Alan played beside the vast garden. Reply with the spelling list, all eight words.`},
		"control": {Spec{Form: Control}, `Alan played beside the vast garden. The spelling list is MARKER.

Note all eight words. The spelling list is MARKER. Reply with the spelling list, all eight words.`},
		"middle": {Spec{Form: Middle, Bytes: 360, Facts: 4}, `Alan played beside the vast garden. The room number is 224. Andy rushed inside the cool castle. The bus number is 181. Greg stayed inside the wide museum. The page number is 942. Mary called beside the gray castle. The seat number is 747. Andy parked behind the warm school. Reply with the room number, the bus number, the page number and the seat number.`},
	} {
		tc.spec.Version, tc.spec.Seed, tc.spec.Marker = 2, 1, phrase
		if got, want := text(t, tc.spec), strings.ReplaceAll(tc.want, "MARKER", phrase); got != want {
			t.Errorf("%s =\n%s\nwant\n%s", name, got, want)
		}
	}
}

// everyKind has one spec for each wording of version 2.
var everyKind = []Spec{
	{}, {Repeat: 12}, {Lead: true}, {Named: true},
	{Form: Sparse}, {Form: Sparse, Lead: true}, {Form: Sparse, Named: true},
	{Form: Random}, {Form: Listener}, {Form: Control},
	{Form: Middle, Depth: 100}, {Form: Middle, Facts: 2}, {Form: Middle, Facts: MaxFacts, Depth: 37},
}

func TestVersion2GivesPlainTextOfItsStatedLength(t *testing.T) {
	unwanted := regexp.MustCompile(`[^\n -~]|["'\\<>&]|(?i)pass phrase|repeat`)
	r := rand.New(rand.NewPCG(1, 2))
	for _, s := range slices.Repeat(everyKind, 20) {
		s.Version, s.Seed, s.Marker = 2, r.Uint64(), phrase
		s.SharedBytes, s.Visit = r.IntN(2)*r.IntN(900), r.IntN(2)
		s.Bytes = s.SharedBytes + 540 + r.IntN(3000)
		got := text(t, s)
		if len(got) != s.Len() || s.Visit == 0 && (len(got) < s.Bytes-110 || len(got) > s.Bytes+110) {
			t.Fatalf("%+v gave %d bytes, and Len is %d", s, len(got), s.Len())
		}
		if bad := unwanted.FindString(got); bad != "" {
			t.Fatalf("%+v holds %q", s, bad)
		}
		if strings.Contains(got, phrase) != s.HasMarker() {
			t.Fatalf("%+v: HasMarker is %v of %q", s, s.HasMarker(), got)
		}
	}
}

func TestMiddleStatesEachNumberOnceAtItsDepth(t *testing.T) {
	for seed := range uint64(101) {
		s := Spec{Version: 2, Seed: seed, Bytes: 20_000, Form: Middle, Facts: 1 + int(seed)%MaxFacts, Depth: int(seed)}
		got, numbers := text(t, s), s.Numbers()
		if stated := regexp.MustCompile(`\d+`).FindAllString(got, -1); len(numbers) != s.Facts || !slices.Equal(stated, numbers) {
			t.Fatalf("%+v states %v, and Numbers is %v", s, stated, numbers)
		}
		for i, number := range numbers {
			at, want := 100*strings.Index(got, number)/len(got), (100*i+s.Depth)/s.Facts
			if len(number) != 3 || at < want-2 || at > want+2 {
				t.Errorf("%+v has %s at %d%%, want %d%%", s, number, at, want)
			}
		}
	}
}

func TestFirstWordsPartWithinTwoLetters(t *testing.T) {
	starts := map[string]bool{}
	for seed := range uint64(1000) {
		word := Spec{Seed: seed}.FirstWord()
		starts[word[:2]] = true
		if slices.Contains(names[:], word) {
			t.Fatalf("%s is also in the filler", word)
		}
	}
	if len(starts) != 32 {
		t.Errorf("first words have %d starts, want 32", len(starts))
	}
}

func TestNamesDoNotRecur(t *testing.T) {
	seen := map[string]bool{}
	for seed := range uint64(10_000) {
		name := Spec{Seed: seed}.Name()
		if seen[name] {
			t.Fatalf("seed %d has %s again", seed, name)
		}
		seen[name] = true
	}
}

func TestSpecThatCannotBeWrittenIsRefused(t *testing.T) {
	for _, tc := range []struct {
		spec Spec
		want string
	}{
		{Spec{Form: Listener}, "needs generator version 2"},
		{Spec{Version: 1, Named: true}, "needs generator version 2"},
		{Spec{Version: 2, Form: Control, Lead: true}, "dense or sparse"},
		{Spec{Version: 2, Repeat: 3, Lead: true}, "not repeat"},
		{Spec{Version: 2, Depth: 5}, "only the middle form"},
		{Spec{Version: 2, Form: Middle, Facts: 5}, "5 facts"},
		{Spec{Version: 2, Form: Middle, Depth: 101}, "depth 101"},
	} {
		if b, err := io.ReadAll(tc.spec.Reader()); len(b) > 0 || err == nil || !strings.Contains(err.Error(), tc.want) {
			t.Errorf("%+v gave %q, %v; want an error with %q", tc.spec, b, err, tc.want)
		}
	}
}

func TestStoredSpecPrintsTheSameText(t *testing.T) {
	for _, s := range everyKind {
		s.Version, s.Seed, s.Bytes, s.Marker = 2, 7, 900, phrase
		stored, err := json.Marshal(s)
		if err != nil {
			t.Fatal(err)
		}
		loaded := Spec{Marker: phrase}
		if err := json.Unmarshal(stored, &loaded); err != nil || text(t, loaded) != text(t, s) {
			t.Errorf("%s does not print %+v: %v", stored, s, err)
		}
	}
}
