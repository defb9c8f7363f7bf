package marker

import "math"

const (
	// shortPartWords in a row are too few to report, and enough to count for something.
	shortPartWords = 4
	// mostPartWords is the longest that a part is credited with.
	mostPartWords = 6
	// newest is how many markers are so recent that a part of one counts for more.
	newest = 256
	// partKinds is the number of lengths, times the two ages, that a part can have.
	partKinds = 2 * (mostPartWords - shortPartWords + 1)
)

// Part is the most telling run of a recent marker's words in a text.
type Part struct {
	// ID is zero if the text has list words that its own markers do not explain,
	// and they match nothing.
	ID ID
	// Bits is the log, to base 2, of the odds that it gives against chance. It is -1
	// for no match. Chance takes a sum of these to x at most once in 2^x.
	Bits float64
}

// Weigh returns the evidence that text holds a part of another marker than own, and
// false if it has none either way.
func (r *Recent) Weigh(text string, own ...ID) (best Part, ok bool) {
	parts := r.key.unexplainedParts(text, own, shortPartWords)
	if len(parts) == 0 {
		return Part{}, false
	}
	r.mu.RLock()
	defer r.mu.RUnlock()
	best.Bits = -1
	for i, m := range r.ring {
		words := min(wordsCovered(m.code, parts, shortPartWords), mostPartWords)
		if words == 0 {
			continue
		}
		rivals := cap(r.ring)
		if age := (r.oldest - 1 - i + 2*len(r.ring)) % len(r.ring); age < newest {
			rivals = min(rivals, newest)
		}
		// Half of the odds are kept back for a miss, and the rest shared among the kinds.
		chance := float64(len(parts) * rivals * (markerWords - words + 1))
		for n := range words {
			chance /= float64(len(vocabulary) - n)
		}
		if bits := -math.Log2(2 * partKinds * chance); bits > best.Bits {
			best = Part{ID: m.id, Bits: bits}
		}
	}
	return best, true
}
