package marker

import (
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
)

func recentUpTo(last ID, capacity int) *Recent {
	recent := NewRecent(testKey, capacity)
	for id := range last {
		recent.Add(id + 1)
	}
	return recent
}

func invented(r *rand.Rand, words int) string {
	var text strings.Builder
	for range words {
		text.WriteString(vocabulary[r.IntN(len(vocabulary))] + " ")
	}
	return text.String()
}

func TestFragmentNeedsFiveWordsInARow(t *testing.T) {
	recent := recentUpTo(100, 100)
	recent.Add(7) // A resend.
	for pattern, want := range map[string][]Fragment{
		"0123":       nil,
		"0123567":    nil,
		"01234":      {{ID: 7, Words: 5}},
		"34567":      {{ID: 7, Words: 5}},
		"123456":     {{ID: 7, Words: 6}},
		"01234567":   {{ID: 7, Words: 8}},
		"2345623456": {{ID: 7, Words: 5}},
	} {
		if got := recent.Scan(pick(7, pattern), 8); !slices.Equal(got, want) {
			t.Errorf("words %q gave %v, want %v", pattern, got, want)
		}
	}
}

func TestSpliceWithOwnMarkerIsAFragment(t *testing.T) {
	got := recentUpTo(100, 100).Scan(pick(8, "012")+" "+pick(7, "34567"), 8)
	if want := []Fragment{{ID: 7, Words: 5}}; !slices.Equal(got, want) {
		t.Errorf("Scan = %v, want %v", got, want)
	}
}

func TestOwnMarkersAreNeverFragments(t *testing.T) {
	if got := recentUpTo(100, 100).Scan(testKey.Spell(7)+testKey.Spell(8), 7, 8); got != nil {
		t.Errorf("Scan = %v, want nothing", got)
	}
}

func TestPartOneWordFromOwnMarkerNeverCounts(t *testing.T) {
	// By chance, marker 9 starts with the same four words as marker 8.
	lookalike := testKey.code(8) ^ 0x01010101
	recent := NewRecent(testKey, 1)
	recent.ring = append(recent.ring, recentMarker{id: 9, code: lookalike})
	miscopy := pick(8, "0123") + " " + vocabulary[wordsOf(lookalike)[4]]
	if got := recent.Scan(miscopy); len(got) != 1 {
		t.Errorf("with no own marker, Scan = %v, want marker 9", got)
	}
	if got := recent.Scan(miscopy, 8); got != nil {
		t.Errorf("Scan = %v, want nothing", got)
	}
}

func TestOldestMarkersAreForgotten(t *testing.T) {
	recent := recentUpTo(10, 4)
	for id := ID(1); id <= 10; id++ {
		if got, want := len(recent.Scan(pick(id, "12345"))) == 1, id > 6; got != want {
			t.Errorf("marker %d remembered = %t, want %t", id, got, want)
		}
	}
}

func TestDecoyHitNamesNoMarker(t *testing.T) {
	var text string
	for _, index := range wordsOf(testKey.decoy(3)) {
		text += vocabulary[index]
	}
	got := recentUpTo(4, 4).Scan(text)
	if want := []Fragment{{Words: 8, Decoy: true}}; !slices.Equal(got, want) {
		t.Errorf("Scan = %v, want %v", got, want)
	}
}

// Chance hits are too rare to see at the real size, so this scales both sides up:
// 2^16 markers of 4 parts against 2^20 invented parts make 0.25 hits of each kind.
func TestInventedWordsRarelyMatch(t *testing.T) {
	if got := recentUpTo(1<<16, 1<<16).Scan(invented(seeded(), 1<<20)); len(got) > 3 {
		t.Errorf("%d chance hits, want about 0.5", len(got))
	}
}

func TestRecentIsSafeForConcurrentUse(t *testing.T) {
	recent := NewRecent(testKey, 64)
	var wg sync.WaitGroup
	for id := range ID(64) {
		wg.Go(func() {
			recent.Add(id)
			if got := recent.Scan(pick(id, "01234")); len(got) != 1 || got[0].ID != id {
				t.Errorf("Scan = %v, want marker %d", got, id)
			}
		})
	}
	wg.Wait()
}
