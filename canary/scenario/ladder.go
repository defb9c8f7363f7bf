package scenario

import (
	"context"
	"math"
	"slices"

	"crosstalk/canary"
)

// rungIn returns this turn's length within a band. Successive turns step by the
// golden ratio, so each lands in the widest stretch not yet tried. Neighbouring
// bands move in opposite directions, which keeps a round's cost steady.
func (r *Run) rungIn(band canary.Band, nth int) int {
	if owed := r.owed(band); owed > 0 && nth == 0 {
		return owed
	}
	_, shift := math.Modf(float64(r.Turn%100_000)*(math.Phi-1) + float64(nth)/float64(len(r.Target.Tenants)))
	if math.Ilogb(float64(r.State.Window)/float64(band.High))%2 == 1 {
		shift = 1 - shift
	}
	high := r.longestIn(band)
	low := max(band.Low+1, min(canary.ShortestTokens, high))
	return low + int(shift*float64(max(0, high-low)))
}

// longestIn returns the longest rung in a band. The window's last few per cent
// belong to overflow, which allows for a rejection there.
func (r *Run) longestIn(band canary.Band) int {
	high := min(band.High, r.edge()*96/100)
	for _, limit := range []int{r.Target.ExcludeAbove, r.Ceiling} {
		if limit > 0 {
			high = min(high, limit)
		}
	}
	return high
}

// owed returns the length at which a band failed and must be tried again, as near
// as a rung can come, or zero.
func (r *Run) owed(band canary.Band) int {
	tokens := r.State.Cell(canary.CellKey{Scenario: canary.Ladder, Band: band}).Recheck
	if tokens == 0 || r.State.Holds(canary.Ladder, tokens, "") {
		return 0
	}
	return max(band.Low+1, min(tokens, r.longestIn(band)))
}

// climb asks rungs, and notes the bands that were right at the length they owed.
func (r *Run) climb(ctx context.Context, steps ...Step) []Result {
	aimed := make([]bool, len(steps))
	for i, s := range steps {
		aimed[i] = s.Tokens == r.owed(s.Band)
	}
	results := r.persist(ctx, steps...)
	for i, s := range steps {
		if !s.Band.Short() || s.Band.High == r.State.Window {
			results[i] = r.descend(ctx, s, results[i])
		}
		if aimed[i] && results[i].Covers() {
			r.Rechecked = append(r.Rechecked, s.Key())
		}
	}
	return r.settle(results)
}

// shortLadder sends every short band from every tenant, and one short prompt to
// each pinned backend.
func (r *Run) shortLadder(ctx context.Context) {
	var steps []Step
	cells := Cells(r.Target, r.State.Window)
	for b, cell := range slices.DeleteFunc(cells, func(k canary.CellKey) bool { return k.Scenario != canary.Ladder || !k.Short() }) {
		for i := range r.Target.Tenants {
			s := r.step(canary.Ladder, r.rungIn(cell.Band, i))
			s.Delivery.Stream = (r.Turn/2+b+i)%2 == 0
			steps = append(steps, s)
		}
	}
	// Other answers are held against these, so they go shortest first: a short prompt
	// after a long one is itself a way to find faults. The control that follows is one.
	shortestFirst(steps)
	for i := range r.Target.Backends {
		s := r.step(canary.Ladder, r.rungIn(canary.Bands(r.State.Window)[0], i))
		s.Backend = &r.Target.Backends[i]
		steps = append(steps, s)
	}
	if len(steps) > 2 {
		first := r.climb(ctx, steps[:2]...)
		if len(r.State.Calibration.Samples) == 0 && first[0].Outcome.Status == canary.TimedOut && first[1].Outcome.Status == canary.TimedOut {
			return
		}
		// The first of all are sized by a guess, and may have too little room to answer.
		steps = steps[2:]
		for i := range steps {
			steps[i].Delivery.ReplyTokens = r.State.Allowance(r.Target)
		}
		if r.answered {
			r.listen(ctx)
		}
	}
	r.climb(ctx, steps...)
}

// rung sends one long probe. It comes from another tenant than this round's probe
// at the edge, so that what the edge may be served is a stranger's text.
func (r *Run) rung(ctx context.Context, band canary.Band) {
	s := r.step(canary.Ladder, r.rungIn(band, 0))
	s.Tenant = r.other(r.tenantAtEdge(0))
	// Most are streamed, which times the first token. The longest goes the other
	// way from this round's probe at the edge.
	s.Delivery.Stream = band.High < r.State.Window && r.Rand.IntN(4) > 0 || band.High == r.State.Window && !r.edgeStreams()
	r.climb(ctx, s)
}

func shortestFirst(steps []Step) {
	slices.SortStableFunc(steps, func(a, b Step) int { return a.Tokens - b.Tokens })
}
