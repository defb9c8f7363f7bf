package canary

import (
	"cmp"
	"slices"
)

// boundary is where a fault starts, as far as the trials tell.
type boundary struct {
	// clean is the longest length below it, or zero; faulty the shortest above.
	clean, faulty int
	// below and above tally the trials on each side, failures as wrong, and
	// atClean and atFaulty those at the two lengths themselves.
	below, above, atClean, atFaulty Tally
}

// witnesses is the majority that each side of a boundary needs, so that
// one fumble or one lucky answer cannot misplace it.
const witnesses = 2

// boundary splits the lengths tried where the fewest trials disagree.
func (f FollowUp) boundary() boundary {
	type point struct {
		tokens int
		bad    bool
	}
	var points []point
	if f.Below > 0 {
		points = append(points, point{f.Below, false})
	}
	for _, t := range f.Trials {
		if f.bears(t) {
			points = append(points, point{t.Tokens, f.bad(t)})
		}
	}
	slices.SortFunc(points, func(a, b point) int { return cmp.Compare(a.tokens, b.tokens) })

	var best boundary
	fewest := len(points) + 1
	for i, split := range points {
		if i > 0 && points[i-1].tokens == split.tokens {
			continue
		}
		b := boundary{faulty: split.tokens}
		if i > 0 {
			b.clean = points[i-1].tokens
		}
		for j, p := range points {
			side, edge := &b.above, &b.atFaulty
			if j < i {
				side, edge = &b.below, &b.atClean
			}
			side.add(p.bad)
			if p.tokens == b.clean || p.tokens == b.faulty {
				edge.add(p.bad)
			}
		}
		if disagree := b.below.Wrong + b.above.Right; disagree < fewest {
			best, fewest = b, disagree
		}
	}
	return best
}

// nextInSearch returns the length that tells most about the boundary, and false
// once that is known to within 2% of the window and a tenth of its own length.
func (f FollowUp) nextInSearch(window int) (int, bool) {
	b := f.boundary()
	precision := max(32, min(window/50, b.faulty/10))
	switch {
	case b.clean == 0 && b.faulty > ShortestTokens:
		return ShortestTokens, true
	case b.clean > 0 && b.faulty-b.clean > precision:
		return (b.clean + b.faulty) / 2, true
	case b.atFaulty.Wrong-b.atFaulty.Right < witnesses:
		return b.faulty, true
	case b.clean > 0 && b.atClean.Right-b.atClean.Wrong < witnesses:
		return b.clean, true
	default:
		return 0, false
	}
}
