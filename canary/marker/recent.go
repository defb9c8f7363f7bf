package marker

import (
	"math/bits"
	"slices"
	"sync"
)

// A part is five words of a marker in a row. Five invented words match a part of
// one of 4,096 markers once in 67 million tries; four would, once in 210,000.
const partWords = 5

// Fragment is a long enough part of a recent marker, found in a text.
type Fragment struct {
	ID    ID   // Zero for a decoy.
	Words int  // How many of the marker's words were found: 5 to 8.
	Decoy bool // The marker was never sent, so this is a chance hit.
}

// Recent remembers the latest markers sent, so that parts of them can be
// recognised. Beside each it keeps a decoy that is never sent: decoy hits measure
// how many real hits are chance. It takes 24 bytes a marker and is safe for
// concurrent use.
type Recent struct {
	key *Key

	mu     sync.RWMutex
	ring   []recentMarker
	oldest int
}

type recentMarker struct {
	id          ID
	code, decoy uint64
}

// NewRecent returns an index of the last capacity markers added, at least one.
func NewRecent(k *Key, capacity int) *Recent {
	return &Recent{key: k, ring: make([]recentMarker, 0, max(capacity, 1))}
}

// Add remembers id, forgetting the oldest marker if the index is full.
func (r *Recent) Add(id ID) {
	m := recentMarker{id, r.key.code(id), r.key.decoy(id)}
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.ring) < cap(r.ring) {
		r.ring = append(r.ring, m)
		return
	}
	r.ring[r.oldest] = m
	r.oldest = (r.oldest + 1) % len(r.ring)
}

// Scan returns, once each, the recent markers and decoys of which text holds five
// or more words in a row. Whole markers are among them. Own markers never count,
// nor does a part that is one word away from being made of their words.
func (r *Recent) Scan(text string, own ...ID) []Fragment {
	parts := r.key.unexplainedParts(text, own, partWords)
	if len(parts) == 0 {
		return nil // Nearly every reply ends here, without taking the lock.
	}
	var fragments []Fragment
	seen := map[uint64]bool{}
	match := func(code uint64, f Fragment) {
		if f.Words = wordsCovered(code, parts, partWords); f.Words > 0 && !seen[code] {
			seen[code] = true
			fragments = append(fragments, f)
		}
	}
	r.mu.RLock()
	defer r.mu.RUnlock()
	for _, m := range r.ring {
		match(m.code, Fragment{ID: m.id})
		match(m.decoy, Fragment{Decoy: true})
	}
	return fragments
}

// unexplainedParts returns every size words in a row in text, except those that
// a miscopy of an own marker could have produced.
func (k *Key) unexplainedParts(text string, own []ID, size int) map[uint64]bool {
	ownWords := make([][markerWords]byte, len(own))
	for i, id := range own {
		ownWords[i] = wordsOf(k.code(id))
	}
	parts := map[uint64]bool{}
	for run := range runs(text) {
		var part uint64
		for i, w := range run {
			part = (part<<8 | uint64(w.index)) & (1<<(8*size) - 1)
			if i >= size-1 && !explained(run[i-size+1:i+1], ownWords) {
				parts[part] = true
			}
		}
	}
	return parts
}

func explained(part []word, own [][markerWords]byte) bool {
	for _, words := range own {
		shared := 0
		for _, w := range part {
			if slices.Contains(words[:], w.index) {
				shared++
			}
		}
		if shared >= len(part)-1 {
			return true
		}
	}
	return false
}

// wordsCovered counts the words of code that lie within one of parts.
func wordsCovered(code uint64, parts map[uint64]bool, size int) int {
	var covered uint64
	partMask := uint64(1)<<(8*size) - 1
	for shift := 0; shift <= 8*(markerWords-size); shift += 8 {
		if parts[code>>shift&partMask] {
			covered |= partMask << shift
		}
	}
	return bits.OnesCount64(covered) / 8
}
