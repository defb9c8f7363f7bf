package chart

import (
	"fmt"
	"slices"
	"time"

	"crosstalk/canary"
	"crosstalk/store"
)

// Input is what a target's charts are drawn from.
type Input struct {
	Columns store.Columns
	Cells   []store.TrendCell
	// Changes is newest first.
	Changes []canary.Event
	Window  int
	Faults  []canary.Fault
}

// Set is a target's charts.
type Set struct {
	Heat                               HeatMap
	Verdicts, Answers, Latency, Tokens Plot
	// Periods holds the charts' numbers, newest first, without the empty columns.
	Periods []Period
}

// Plot is one chart.
type Plot struct {
	Axis
	Height Pixels
	// Summary is its text alternative.
	Summary  string
	Values   []ValueTick
	Boxes    []Box
	Series   []Series
	Boundary *ValueTick
}

// Series is one line. It breaks where a column has no value.
type Series struct {
	Name, Class string
	Points      []Point
}

// Point is one value of a series. Previous is set if a line joins them.
type Point struct {
	X        Percent
	Y        Pixels
	Title    string
	Previous *Point
}

// Period is one column's outcomes. Long prompts take far longer than short ones
// and come in bursts, so they are summed apart too.
type Period struct {
	Start            time.Time
	All, Short, Long store.Sums
}

// measure reads one number from a period, if it has one.
type measure func(Period) (value float64, ok bool)

func ratio[N ~int64](sum N, count int64) (float64, bool) {
	return float64(sum) / float64(max(count, 1)), count > 0 && sum >= 0
}

func rightShare(s store.Sums) (float64, bool) { return ratio(100*s.Right, s.Right+s.Wrong) }

type line struct {
	name string
	of   measure
}

var (
	answerLines = []line{
		{"short prompts", func(p Period) (float64, bool) { return rightShare(p.Short) }},
		{"long prompts", func(p Period) (float64, bool) { return rightShare(p.Long) }},
	}
	latencyLines = []line{
		{"short prompts", func(p Period) (float64, bool) { return ratio(p.Short.Duration, p.Short.Answered) }},
		{"long prompts", func(p Period) (float64, bool) { return ratio(p.Long.Duration, p.Long.Answered) }},
		{"first token, short prompts", func(p Period) (float64, bool) { return ratio(p.Short.Wait, p.Short.Streamed) }},
	}
)

func formatShare(v float64) string   { return rounded(v, 1) + "%" }
func formatLatency(v float64) string { return FormatDuration(time.Duration(v)) }
func formatCount(v float64) string   { return canary.FormatTokens(int64(v)) }

// Figures returns the period's own-answer rates and latencies as text, in the
// order of the charts' lines.
func (p Period) Figures() []string {
	return append(figures(p, answerLines, formatShare), figures(p, latencyLines, formatLatency)...)
}

func figures(p Period, lines []line, format func(float64) string) []string {
	texts := make([]string, len(lines))
	for i, l := range lines {
		texts[i] = "–"
		if v, ok := l.of(p); ok {
			texts[i] = format(v)
		}
	}
	return texts
}

// NewSet draws the charts.
func NewSet(in Input) Set {
	periods := make([]Period, in.Columns.Count)
	for i := range periods {
		periods[i].Start = in.Columns.Start(i)
	}
	var total Period
	for _, c := range in.Cells {
		periods[c.Column].add(c)
		total.add(c)
	}
	d := drawing{newAxis(in.Columns, in.Changes), periods, total}
	set := Set{Heat: newHeatMap(in, d.axis), Verdicts: d.verdicts(), Answers: d.answers(), Latency: d.latency(), Tokens: d.tokens()}
	set.Periods = slices.DeleteFunc(periods, func(p Period) bool { return p.All.Probes == 0 })
	slices.Reverse(set.Periods)
	return set
}

func (p *Period) add(c store.TrendCell) {
	if p.All.Add(c.Sums); (canary.Band{High: c.Step}).Short() {
		p.Short.Add(c.Sums)
	} else {
		p.Long.Add(c.Sums)
	}
}

func (p Period) describe(format string, args ...any) string {
	return p.Start.Format("Jan 2 15:04") + ": " + fmt.Sprintf(format, args...)
}
