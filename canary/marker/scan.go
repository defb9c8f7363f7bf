package marker

// Sighting is a whole marker found in a text, at text[Start:End].
type Sighting struct {
	ID         ID
	Start, End int
}

// Scan returns the first sighting of each whole marker in text, in order. Case,
// spacing, digits, punctuation, invisible characters and invalid UTF-8 make no
// difference, nor do a few other words between the marker's own.
//
// Eight arbitrary vocabulary words spell some ID about once in 2^28 tries, so a
// sighting is evidence only once its ID is known to have been sent.
func (k *Key) Scan(text string) []Sighting {
	var (
		sightings []Sighting
		seen      = map[uint64]bool{}
		buf       scratch
	)
	for run := range runs(text) {
		var code uint64
		for i, w := range run {
			code = code<<8 | uint64(w.index)
			if i < markerWords-1 || seen[code] {
				continue
			}
			if id, ok := k.open(code, &buf); ok {
				seen[code] = true
				sightings = append(sightings, Sighting{id, run[i-markerWords+1].start, w.end})
			}
		}
	}
	return sightings
}

// recallSpan is how many vocabulary words one attempt at a marker may cover.
const recallSpan = markerWords + 4

// Recall returns the share of id's words that text holds in order and close
// together, from 0 to 1, so that a miscopy can still count as an answer.
func (k *Key) Recall(text string, id ID) float64 {
	want := wordsOf(k.code(id))
	best := 0
	for run := range runs(text) {
		for i := range run {
			best = max(best, inOrder(want, run[i:min(i+recallSpan, len(run))]))
			if best == markerWords {
				return 1
			}
		}
	}
	return float64(best) / markerWords
}

// inOrder returns the length of the longest common subsequence of want and got.
func inOrder(want [markerWords]byte, got []word) int {
	var row [markerWords + 1]int
	for _, w := range got {
		above := row
		for i, index := range want {
			if index == w.index {
				row[i+1] = above[i] + 1
			} else {
				row[i+1] = max(row[i], above[i+1])
			}
		}
	}
	return row[markerWords]
}
