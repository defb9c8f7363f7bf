package canary

import (
	"cmp"
	"math"
	"slices"
)

// survey is what a follow-up has seen at each length. A fault may start at one
// length, or come and go in bands, and need not strike every time.
type survey struct {
	window int
	// within is the range to search.
	within Band
	points []point
	// witnesses is how many right answers show that the fault is not there.
	witnesses int
	stretches []stretch
}

// point tallies the trials at one length, the failed ones as wrong.
type point struct {
	tokens int
	Tally
}

// stretch is a run of points in which the fault shows, by their indexes.
type stretch struct{ first, last int }

const (
	// steadyWitnesses keeps one fumble or one lucky answer from misplacing an edge.
	steadyWitnesses = 2
	// unevenWitnesses would show, 19 times in 20, a fault that strikes 3 times in 8.
	unevenWitnesses = 6
	// widestStep between two failing lengths is taken to fail too.
	widestStep = 2.5
)

// failing reports whether t shows a fault that strikes often enough to locate.
func failing(t Tally) bool { return t.Wrong >= 2 && 4*t.Wrong >= t.Total() }

func (f FollowUp) survey(window int) survey {
	v := survey{window: window, within: f.Lengths, witnesses: steadyWitnesses}
	v.within.High = max(v.within.High, f.Tokens)
	for i, t := range slices.Concat(f.Seen, f.Trials) {
		if t.Tokens <= v.within.Low || i >= len(f.Seen) && !f.bears(t) {
			continue
		}
		at, found := slices.BinarySearchFunc(v.points, t.Tokens, func(p point, tokens int) int { return cmp.Compare(p.tokens, tokens) })
		if !found {
			v.points = slices.Insert(v.points, at, point{tokens: t.Tokens})
		}
		v.points[at].add(f.bad(t))
	}
	v.findStretches()
	banded := slices.ContainsFunc(v.stretches, func(s stretch) bool {
		return failing(v.tally(s.first, s.last)) && s.last < len(v.points)-1
	})
	if banded || slices.ContainsFunc(v.points, func(p point) bool { return failing(p.Tally) && p.Right > 0 }) {
		v.witnesses = unevenWitnesses
		v.findStretches()
	}
	return v
}

// findStretches groups the lengths that failed. Right answers part two of them
// only if there are enough not to be luck.
func (v *survey) findStretches() {
	v.stretches = nil
	between := 0
	for i, p := range v.points {
		if !failing(p.Tally) && (p.Wrong == 0 || p.Right >= v.witnesses) {
			between += p.Right
			continue
		}
		if n := len(v.stretches); n > 0 && between < v.witnesses {
			v.stretches[n-1].last = i
		} else {
			v.stretches = append(v.stretches, stretch{i, i})
		}
		between = 0
	}
}

// tally adds up the points from first to last.
func (v survey) tally(first, last int) (sum Tally) {
	for _, p := range v.points[first : last+1] {
		sum = sum.plus(p.Tally)
	}
	return sum
}

// next returns the length that tells most, and false once each stretch's edges are
// known to within 2% of the window and a tenth of their own length.
func (v survey) next() (int, bool) {
	for _, want := range []func() []int{v.doubtful, v.unexplored, v.unsurveyed, v.edges, v.loose} {
		if lengths := want(); len(lengths) > 0 {
			return slices.Min(lengths), true
		}
	}
	return 0, false
}

// doubtful lists failures that may be fumbles, and right answers inside a stretch
// that may be luck.
func (v survey) doubtful() (lengths []int) {
	for _, s := range v.stretches {
		if v.tally(s.first, s.last).Wrong < 2 {
			lengths = append(lengths, v.points[s.first].tokens)
		}
		for _, p := range v.points[s.first : s.last+1] {
			if p.Wrong == 0 {
				lengths = append(lengths, p.tokens)
			}
		}
	}
	return lengths
}

// unexplored lists lengths that a stretch would be claimed to reach untried.
func (v survey) unexplored() (lengths []int) {
	for _, s := range v.stretches {
		if shortest := max(ShortestTokens, v.within.Low+1); s.first == 0 && v.points[0].tokens > shortest {
			lengths = append(lengths, shortest)
		}
		if s.last == len(v.points)-1 && 5*v.points[s.last].tokens < 4*v.within.High {
			lengths = append(lengths, v.within.High)
		}
		for i := s.first; i < s.last; i++ {
			if low, high := float64(v.points[i].tokens), float64(v.points[i+1].tokens); high > widestStep*low {
				lengths = append(lengths, int(math.Sqrt(low*high)))
			}
		}
	}
	return lengths
}

// unsurveyed lists a length in each band where a fault that comes and goes may
// still be hiding.
func (v survey) unsurveyed() (lengths []int) {
	if v.witnesses == steadyWitnesses {
		return nil
	}
	for _, band := range Bands(v.window) {
		low, high := max(band.Low, v.within.Low, ShortestTokens), min(band.High, v.within.High)
		var seen Tally
		for _, p := range v.points {
			if p.tokens >= low && p.tokens <= high {
				seen = seen.plus(p.Tally)
			}
		}
		if _, shift := math.Modf(0.5 + float64(seen.Total())*(math.Phi-1)); low < high && seen.Wrong < 2 && seen.Right < v.witnesses {
			lengths = append(lengths, low+1+int(shift*float64(high-low-1)))
		}
	}
	return lengths
}

// edge is one end of a stretch, by its index, and the step that leads away from it.
type edge struct{ end, step int }

// bounded lists the edges that have a right answer beside them.
func (v survey) bounded() (edges []edge) {
	for _, s := range v.stretches {
		if s.first > 0 {
			edges = append(edges, edge{s.first, -1})
		}
		if s.last < len(v.points)-1 {
			edges = append(edges, edge{s.last, +1})
		}
	}
	return edges
}

// precision is how closely an edge is wanted, given its last failing point.
func (v survey) precision(faulty point) int {
	if faulty.Right > 0 {
		return max(32, faulty.tokens/10)
	}
	return max(32, min(v.window/50, faulty.tokens/10))
}

// edges lists the lengths that narrow each edge, and then confirm both its sides.
// The right answer beside an edge may lie above what can be searched.
func (v survey) edges() (lengths []int) {
	for _, e := range v.bounded() {
		faulty, clean := v.points[e.end], v.points[e.end+e.step]
		switch reach := min(clean.tokens, v.within.High); {
		case e.step*(reach-faulty.tokens) > v.precision(faulty):
			lengths = append(lengths, (reach+faulty.tokens)/2)
		case reach < clean.tokens:
		case !failing(faulty.Tally):
			lengths = append(lengths, faulty.tokens)
		case clean.Right < v.witnesses:
			lengths = append(lengths, clean.tokens)
		}
	}
	return lengths
}

// loose lists the right lengths beside each edge that would be reported, and held,
// further out than it was found, for want of right answers near it.
func (v survey) loose() (lengths []int) {
	for _, e := range v.bounded() {
		faulty, clean := v.points[e.end], v.points[e.end+e.step]
		if bound, _ := v.cleanBeside(e.end, e.step); clean.tokens <= v.within.High && bound != clean.tokens && e.step*(bound-faulty.tokens) > 2*v.precision(faulty) {
			lengths = append(lengths, clean.tokens)
		}
	}
	return lengths
}

// cleanBeside walks away from a stretch's end until enough right answers bound it,
// and returns that length with all the answers up to the next stretch. The length
// is zero if nothing was tried there.
func (v survey) cleanBeside(end, step int) (tokens int, answers Tally) {
	enough := v.witnesses
	own := v.stretches[slices.IndexFunc(v.stretches, func(s stretch) bool { return s.first == end || s.last == end })]
	if seen := v.tally(own.first, own.last); enough == unevenWitnesses && (seen.Right > 0 || seen.Wrong < enough) {
		enough *= 2 // Unless it is seen to strike every time, the search has had many chances to be lucky.
	}
	for i := end + step; i >= 0 && i < len(v.points); i += step {
		if slices.ContainsFunc(v.stretches, func(s stretch) bool { return s.first <= i && i <= s.last && failing(v.tally(s.first, s.last)) }) {
			break
		}
		if answers.Right < enough {
			tokens = v.points[i].tokens
		}
		answers = answers.plus(v.points[i].Tally)
	}
	return tokens, answers
}
