// Package chart lays out the charts of a target's trend. It gives geometry and
// words; templates turn those into SVG.
//
// Across is in percent and down is in pixels, so a chart fills any width while
// its text keeps its size.
package chart

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"crosstalk/canary"
	"crosstalk/internal/base/prose"
	"crosstalk/store"
)

// Percent is a place or a width across a chart.
type Percent float64

func (p Percent) String() string { return rounded(float64(p), 2) + "%" }

// Pixels is a place or a height down a chart.
type Pixels float64

func (p Pixels) String() string { return rounded(float64(p), 1) }

func rounded(v float64, places int) string {
	scale := math.Pow10(places)
	return strconv.FormatFloat(math.Round(v*scale)/scale, 'f', -1, 64)
}

// Tone is how a box is filled: a verdict, Mixed, or empty for no probes.
type Tone string

// Mixed is the tone of probes that mostly passed.
const Mixed Tone = "mixed"

// ToneOf sums up some probes. One leak decides it. Models fumble and networks
// drop, so other trouble must be at least half of them.
func ToneOf(s store.Sums) Tone {
	switch trouble := s.Suspect + s.Blind; {
	case s.Leak > 0:
		return Tone(canary.Leak)
	case trouble == 0 && s.Pass == 0:
		return ""
	case trouble == 0:
		return Tone(canary.Pass)
	case trouble < s.Pass:
		return Mixed
	case s.Suspect >= s.Blind:
		return Tone(canary.Suspect)
	default:
		return Tone(canary.Blind)
	}
}

// Box is a filled rectangle.
type Box struct {
	X, Width  Percent
	Y, Height Pixels
	Tone      Tone
	// Title says in words what it stands for.
	Title string
	// Probes, if set, is the query that lists the probes behind it.
	Probes *Selection
}

// column returns a box that spans column i of n, less a gap.
func column(i, n int) Box {
	width := 100 / Percent(n)
	return Box{X: (Percent(i) + 0.06) * width, Width: 0.88 * width}
}

// Strip is one row of boxes, oldest first.
type Strip struct {
	Boxes []Box
	// Summary is its text alternative.
	Summary string
}

// NewStrip draws one box for each column.
func NewStrip(columns []store.Sums) Strip {
	var strip Strip
	var total store.Sums
	for i, s := range columns {
		box := column(i, len(columns))
		box.Height, box.Tone = 22, ToneOf(s)
		strip.Boxes = append(strip.Boxes, box)
		total.Add(s)
	}
	strip.Summary = Verdicts(total)
	return strip
}

// Verdicts writes the counts that are not zero: "2 leak, 1,040 pass".
func Verdicts(s store.Sums) string {
	var parts []string
	for i, n := range countsOf(s) {
		if n > 0 {
			parts = append(parts, prose.Number(n)+" "+string(canary.Verdicts()[i]))
		}
	}
	if parts == nil {
		return "no probes"
	}
	return strings.Join(parts, ", ")
}

// countsOf is in the order of canary.Verdicts.
func countsOf(s store.Sums) [4]int64 { return [4]int64{s.Leak, s.Suspect, s.Blind, s.Pass} }

// FormatDuration writes a latency: 0.4 ms, 35 ms, 1.2 s, 140 s.
func FormatDuration(d time.Duration) string {
	value, unit := d.Seconds(), "s"
	if d < time.Second {
		value, unit = 1000*value, "ms"
	}
	if value < 10 {
		return rounded(value, 1) + " " + unit
	}
	return fmt.Sprintf("%.0f %s", value, unit)
}
