package chart

import (
	"cmp"
	"math"
	"math/bits"
	"slices"
	"time"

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

// Row is a range of lengths, with its outcomes over all columns.
type Row struct {
	canary.Band
	store.Sums
}

// Selection picks the probes behind a box. A zero MaxTokens has no upper end.
type Selection struct {
	MinTokens, MaxTokens int
	Until                time.Time
}

// Selection picks the row's probes, at any time.
func (r Row) Selection() Selection { return Selection{MinTokens: r.Low + 1, MaxTokens: r.High} }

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
	sums := make([]store.Sums, len(h.Rows)*in.Columns.Count)
	for _, c := range in.Cells {
		r := 0 // Past the window.
		if c.Step > 0 {
			r = 1 + slices.IndexFunc(h.Rows[1:], func(row Row) bool { return c.Step > row.Low })
		}
		h.Rows[r].Add(c.Sums)
		sums[r*in.Columns.Count+c.Column].Add(c.Sums)
	}
	for r, row := range h.Rows {
		top := Pixels(r * rowHeight)
		h.Values = append(h.Values, ValueTick{top + rowHeight/2.0, row.String()})
		h.Backdrop = append(h.Backdrop, Box{Width: 100, Y: top + 1, Height: rowHeight - 2})
		for i, s := range sums[r*in.Columns.Count:][:in.Columns.Count] {
			box := column(i, in.Columns.Count)
			if box.Y, box.Height, box.Tone = top+1, rowHeight-2, ToneOf(s); box.Tone == "" {
				continue
			}
			box.Title = Period{Start: in.Columns.Start(i)}.describe("%s tokens, %s", row.Band, Verdicts(s))
			if box.Tone != Tone(canary.Pass) {
				box.Probes = &Selection{row.Low + 1, row.High, in.Columns.Start(i + 1)}
			}
			h.Boxes = append(h.Boxes, box)
		}
		if boundary > 0 && row.Low == boundary && h.Boundary == nil {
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
	above := slices.DeleteFunc(slices.Clone(h.Boxes), func(b Box) bool { return b.Y < rowHeight || b.Y > h.Boundary.Y })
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
			X: from, Width: 100 - from, Y: rowHeight, Height: h.Boundary.Y - rowHeight, Tone: "held", Title: "Held until a person retests",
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
		if c.Leak > 0 && low(c.Step) <= tokens {
			tokens, what = low(c.Step), "Leaks"
		}
	}
	passesBelow := slices.ContainsFunc(in.Cells, func(c store.TrendCell) bool { return c.Pass > 0 && c.Step > 0 && c.Step <= tokens })
	if tokens == math.MaxInt || tokens < lowestRowHigh || !passesBelow {
		return 0, ""
	}
	return tokens, what
}

// rowsOf returns the rows, from past the window down. Each is a doubling, but the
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
