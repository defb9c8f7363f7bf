package chart

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"crosstalk/canary"
	"crosstalk/store"
)

var noon = time.Date(2026, 9, 1, 12, 0, 0, 0, time.UTC)

// sweep probes every step of a window once, and leaks above pool.
func sweep(window, pool int) Input {
	in := Input{Columns: store.ColumnsUntil(noon, time.Minute, 15), Window: window}
	in.Cells = []store.TrendCell{{Column: 14, Window: window, Sums: store.Sums{Probes: 1, Pass: 1}}}
	for tokens := window; tokens > 200; tokens = canary.StepOf(tokens).Low {
		cell := store.TrendCell{Column: 14, Step: canary.StepOf(tokens).High, Sums: store.Sums{Probes: 1, Pass: 1}}
		if tokens > pool {
			cell.Pass, cell.Leak = 0, 1
		}
		in.Cells = append(in.Cells, cell)
	}
	return in
}

func TestTheHeatMapPartsLeaksFromPassesAtTheBoundary(t *testing.T) {
	for _, tc := range []struct {
		window, pool int
		label        string
	}{
		{1 << 20, 681_280, "Leaks above 680k, none below"},
		{1 << 20, 100_000, "Leaks above 92.7k, none below"},
		{200_000, 150_000, "Leaks above 143k, none below"},
		{8192, 3000, "Leaks above 2.9k, none below"},
		{8192, 0, ""},
		{8192, 8192, ""},
		{300, 300, ""},
	} {
		in := sweep(tc.window, tc.pool)
		h := NewSet(in).Heat
		label, probes := "", int64(0)
		if h.Boundary != nil {
			label = h.Boundary.Label
		}
		for i, row := range h.Rows {
			if probes += row.Probes; row.Leak > 0 && row.Pass > 0 || i > 0 && row.High != h.Rows[i-1].Low {
				t.Errorf("%+v: row %v has %s, below row %v", tc, row.Band, Verdicts(row.Sums), h.Rows[i-1].Band)
			}
		}
		for _, box := range h.Boxes {
			if h.Boundary != nil && box.Tone == "leak" && box.Y > h.Boundary.Y {
				t.Errorf("%+v: %s is below the line", tc, box.Title)
			}
		}
		if label != tc.label || int(probes) != len(in.Cells) {
			t.Errorf("%+v: the label is %q, and the rows hold %d of %d probes", tc, label, probes, len(in.Cells))
		}
	}
}

func TestHeldLengthsAreShadedFromTheFaultOn(t *testing.T) {
	in := Input{Columns: store.ColumnsUntil(noon, time.Minute, 10), Window: 1 << 20, Cells: []store.TrendCell{
		{Column: 1, Step: 1 << 20, Sums: store.Sums{Suspect: 1}}, // An old fumble.
		{Column: 3, Step: 1 << 20, Sums: store.Sums{Pass: 1}},
		{Column: 5, Step: 1 << 20, Sums: store.Sums{Suspect: 3}},
		{Column: 6, Step: 741_455, Sums: store.Sums{Suspect: 2}},
		{Column: 9, Step: 512, Sums: store.Sums{Pass: 1}},
	}}
	if h := NewSet(in).Heat; h.Held || h.Boundary != nil {
		t.Errorf("wrong answers without a fault give the boundary %v", h.Boundary)
	}
	in.Faults = []canary.Fault{{
		Scenario: canary.Ladder, Lengths: canary.Band{Low: 676_000}, Tokens: []int{689_000}, Failures: canary.Tally{Wrong: 5}, Held: true,
	}}
	h := NewSet(in).Heat
	shade := h.Backdrop[len(h.Backdrop)-1]
	if got := fmt.Sprint(shade.Tone, " ", shade.X, " ", shade.Y+shade.Height, " ", *h.Boundary); got != "held 50.6% 90 {90 Faults above 680k, none below}" {
		t.Errorf("the shade and the boundary are %s", got)
	}
}

func TestTheHeatMapKeepsProbesFromALargerWindow(t *testing.T) {
	for _, window := range []int{0, 32768} {
		in := sweep(1<<20, 681_280)
		in.Window = window
		h := NewSet(in).Heat
		if top := h.Rows[slices.IndexFunc(h.Rows, func(r Row) bool { return r.High > 0 })]; top.High != 1<<20 || top.Leak != 1 {
			t.Errorf("with a window of %d the top row is %+v", window, top)
		}
	}
}

func TestOneLeakOutweighsAnyPassesAndOneFumbleDoesNot(t *testing.T) {
	for sums, want := range map[store.Sums]Tone{
		{Leak: 1, Pass: 9999}: "leak", {Suspect: 1, Pass: 9}: Mixed, {Suspect: 1, Pass: 1}: "suspect",
		{Blind: 3, Suspect: 1, Pass: 1}: "blind", {Pass: 1}: "pass", {Probes: 4}: "",
	} {
		if got := ToneOf(sums); got != want {
			t.Errorf("%s has the tone %q, want %q", Verdicts(sums), got, want)
		}
	}
	in := Input{Columns: store.ColumnsUntil(noon, time.Hour, 2), Cells: []store.TrendCell{{Step: 512, Sums: store.Sums{Leak: 1, Pass: 99_999}}}}
	if box := NewSet(in).Verdicts.Boxes[0]; box.Tone != "leak" || box.Height < leastHeight {
		t.Errorf("the leak is drawn as %+v", box)
	}
}

func TestLinesBreakAtGapsAndKeepLongPromptsApart(t *testing.T) {
	short := store.Sums{Probes: 4, Right: 3, Wrong: 1, Answered: 4, Duration: 200 * time.Millisecond}
	in := Input{Columns: store.ColumnsUntil(noon, time.Minute, 4), Cells: []store.TrendCell{
		{Column: 0, Step: 512, Sums: short}, {Column: 1, Step: 512, Sums: short}, {Column: 3, Step: 512, Sums: short},
		{Column: 3, Step: 65536, Sums: store.Sums{Probes: 1, Right: 1, Answered: 1, Duration: 40 * time.Second}},
	}}
	set := NewSet(in)
	if p := set.Answers.Series[0].Points; len(p) != 3 || p[1].Previous == nil || p[2].Previous != nil || p[0].Y != plotHeight/4.0 {
		t.Errorf("the points are %+v", p)
	}
	if got := fmt.Sprint(set.Periods[0].Figures(), len(set.Periods)); got != "[75% 100% 50 ms 40 s –] 3" {
		t.Errorf("the table starts with %s", got)
	}
	if got := fmt.Sprint(set.Latency.Values); got != "[{130 10 ms} {97.5 100 ms} {65 1 s} {32.5 10 s} {0 100 s}]" {
		t.Errorf("the latency axis is %s", got)
	}
}

func TestChartsOfNothingOrOfWildCountsStayFinite(t *testing.T) {
	for _, sums := range []store.Sums{{}, {Probes: 1, Answered: 1, PromptTokens: math.MaxInt64}, {Probes: 1, PromptTokens: -9}} {
		set := NewSet(Input{Columns: store.ColumnsUntil(noon, time.Minute, 15), Cells: []store.TrendCell{{Step: 512, Sums: sums}}})
		if drawn := fmt.Sprint(set); strings.Contains(drawn, "NaN") || strings.Contains(drawn, "Inf") || len(set.Tokens.Values) > 5 {
			t.Errorf("%+v gives %s", sums, drawn)
		}
	}
}

func TestTheTimeAxisHasAFewRoundTicksAndJoinsNearChanges(t *testing.T) {
	const day = 24 * time.Hour
	for width, count := range map[time.Duration]int{time.Minute: 15, 5 * time.Minute: 72, 4 * time.Hour: 42, day: 30, 2 * day: 45, 7 * day: 53} {
		if ticks := newAxis(store.ColumnsUntil(noon, width, count), nil).Ticks; len(ticks) < 5 || len(ticks) > 8 {
			t.Errorf("%d columns of %v have the ticks %v", count, width, ticks)
		}
	}
	a := newAxis(store.Columns{From: noon, Width: time.Minute, Count: 100}, []canary.Event{
		{At: noon.Add(51 * time.Minute), Type: canary.EngineChanged},
		{At: noon.Add(50 * time.Minute), Type: canary.Deployed},
		{At: noon.Add(10 * time.Minute), Type: canary.ConfigChanged},
	})
	if !slices.EqualFunc(a.Changes, []string{"10% C", "50% DE"}, func(c Change, want string) bool { return c.X.String()+" "+c.Letters == want }) {
		t.Errorf("the changes are %v", a.Changes)
	}
}
