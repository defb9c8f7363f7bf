package chart

import (
	"cmp"
	"math"
	"math/bits"
	"slices"

	"crosstalk/canary"
	"crosstalk/store"
)

// HeatMap shows outcomes by length, longest at the top, and by time.
type HeatMap struct {
	Plot
	Rows []Row
	// Backdrop lies under the boxes: an empty box for each row, and then one over
	// the lengths that have been held since a fault showed there.
	Backdrop []Box
	Held     bool
}

// Row is a range of lengths, with its outcomes over all columns. Its band is zero
// for probes past a window that was not recorded.
type Row struct {
	canary.Band
	store.Sums
	probes Selection
}

func (r Row) String() string {
	if r.Band == (canary.Band{}) {
		return "past window"
	}
	return r.Band.String()
}

// holds reports whether c belongs in r, given that it belongs in no row above.
func (r Row) holds(c store.TrendCell) bool {
	if r.High == 0 {
		return c.Step == 0 && c.Window == r.Low
	}
	return c.Step > r.Low
}

// Selection picks the row's probes.
func (r Row) Selection() Selection { return r.probes }

const (
	rowHeight = 15
	// lowestRowHigh is the most that the lowest row spans.
	lowestRowHigh = 512
)

func newHeatMap(in Input, axis Axis) HeatMap {
	boundary, label := boundaryOf(in)
	h := HeatMap{Rows: rowsOf(in, boundary)}
	h.Axis, h.Height = axis, Pixels(len(h.Rows)*rowHeight)
	h.Summary = "Verdicts by prompt length and time. The table below has them by length."
	cells := make([]Row, len(h.Rows)*in.Columns.Count)
	for _, c := range in.Cells {
		r := slices.IndexFunc(h.Rows, func(row Row) bool { return row.holds(c) })
		for _, part := range []*Row{&h.Rows[r], &cells[r*in.Columns.Count+c.Column]} {
			part.Add(c.Sums)
			part.probes.widen(c)
		}
		h.Rows[r].probes.From, h.Rows[r].probes.Until = in.Columns.From, in.Columns.Start(in.Columns.Count)
	}
	for r, row := range h.Rows {
		top := Pixels(r * rowHeight)
		h.Values = append(h.Values, ValueTick{top + rowHeight/2.0, row.String()})
		h.Backdrop = append(h.Backdrop, Box{Width: 100, Y: top + 1, Height: rowHeight - 2})
		for i, c := range cells[r*in.Columns.Count:][:in.Columns.Count] {
			box := column(i, in.Columns.Count)
			if box.Y, box.Height, box.Tone = top+1, rowHeight-2, ToneOf(c.Sums); box.Tone == "" {
				continue
			}
			box.Title = Period{Start: in.Columns.Start(i)}.describe("%s, %s", c.probes.lengths(), Verdicts(c.Sums))
			if box.Tone != Tone(canary.Pass) {
				c.probes.From, c.probes.Until, c.probes.Verdict = in.Columns.Start(i), in.Columns.Start(i+1), worstOf(c.Sums)
				box.Probes = &c.probes
			}
			h.Boxes = append(h.Boxes, box)
		}
		if boundary > 0 && row.Low == boundary && (row.High > 0 || r == 0) && h.Boundary == nil {
			h.Boundary = &ValueTick{top + rowHeight, label + " above " + canary.FormatTokens(boundary) + ", none below"}
			h.Summary = h.Boundary.Label + ". " + h.Summary
		}
	}
	if h.Boundary != nil && slices.ContainsFunc(in.Faults, func(f canary.Fault) bool { return f.Held && openEnded(f) }) {
		h.shadeHeld()
	}
	return h
}

// shadeHeld covers the lengths above the boundary, from the column after the last
// that was clean there. Held lengths get no probes, and would look merely idle.
func (h *HeatMap) shadeHeld() {
	top := Pixels(rowHeight * slices.IndexFunc(h.Rows, func(r Row) bool { return r.High > 0 }))
	above := slices.DeleteFunc(slices.Clone(h.Boxes), func(b Box) bool { return b.Y < top || b.Y > h.Boundary.Y })
	slices.SortFunc(above, func(a, b Box) int { return cmp.Compare(b.X, a.X) })
	from := Percent(100)
	for _, box := range above {
		if box.Tone == Tone(canary.Leak) || box.Tone == Tone(canary.Suspect) {
			from = box.X
		} else if box.X < from && from < 100 && box.Tone == Tone(canary.Pass) {
			break
		}
	}
	if h.Held = from < 100; h.Held {
		h.Backdrop = append(h.Backdrop, Box{
			X: from, Width: 100 - from, Y: top, Height: h.Boundary.Y - top, Tone: "held", Title: "Held until a person retests",
		})
	}
}

// openEnded reports whether f shows at every length above some boundary.
func openEnded(f canary.Fault) bool {
	return f.Scenario.ByLength() && f.Lengths.Low > 0 && f.Lengths.High == 0 && f.Failures.Wrong > 1 && len(f.Tokens) > 0
}

// boundaryOf returns the length above which the leaks shown lie, or else the
// faults that a follow-up has bounded. It is zero unless probes below it pass.
func boundaryOf(in Input) (tokens int, what string) {
	low := func(step int) int {
		if step == 0 {
			return in.Window
		}
		return canary.StepOf(step).Low
	}
	tokens, what = math.MaxInt, "Faults"
	for _, f := range in.Faults {
		if openEnded(f) {
			tokens = min(tokens, low(slices.Min(f.Tokens)))
		}
	}
	for _, c := range in.Cells {
		if above := cmp.Or(c.Window, low(c.Step)); c.Leak > 0 && above <= tokens {
			tokens, what = above, "Leaks"
		}
	}
	passesBelow := slices.ContainsFunc(in.Cells, func(c store.TrendCell) bool { return c.Pass > 0 && c.Step > 0 && c.Step <= tokens })
	if tokens == math.MaxInt || tokens < lowestRowHigh || !passesBelow {
		return 0, ""
	}
	return tokens, what
}

// rowsOf returns the rows, from past the window down. Each window that the target
// has had gets a row of its own past it. Each other row is a doubling, but the
// top doubling and the boundary's are split into their steps: those are where a
// pool that is too small shows.
func rowsOf(in Input, boundary int) []Row {
	top := cmp.Or(in.Window, lowestRowHigh)
	for _, c := range in.Cells {
		if c.Step > 0 && canary.StepOf(c.Step).Low >= top {
			top = c.Step // The window was once larger.
		}
	}
	doubling := func(tokens int) int { return bits.Len(uint(tokens - 1)) }
	rows := []Row{{Band: canary.PastWindow(cmp.Or(in.Window, top))}}
	for _, c := range in.Cells {
		if c.Step == 0 && !slices.ContainsFunc(rows, func(r Row) bool { return r.holds(c) }) {
			rows = append(rows, Row{Band: canary.PastWindow(c.Window)})
		}
	}
	for high := top; high > 0; high = rows[len(rows)-1].Low {
		band := canary.Band{Low: 1 << (doubling(high) - 1), High: high}
		switch {
		case high <= lowestRowHigh:
			band.Low = 0
		case 2*high > top, boundary > 0 && doubling(high) == doubling(boundary+1):
			band.Low = min(canary.StepOf(high).Low, high-1)
		}
		rows = append(rows, Row{Band: band})
	}
	return rows
}
