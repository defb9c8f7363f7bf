package chart

import (
	"math"
	"slices"
	"strings"
	"time"

	"crosstalk/canary"
	"crosstalk/store"
)

// Axis is the time axis that a target's charts share.
type Axis struct {
	Ticks   []TimeTick
	Changes []Change
}

// TimeTick labels a moment. A narrow screen leaves out the Minor ones.
type TimeTick struct {
	X     Percent
	Label string
	Minor bool
}

// Change marks one change to the target, or several that lie too close to part.
type Change struct {
	X       Percent
	Letters string
	Title   string
}

var changeLetters = map[canary.EventType]string{
	canary.ConfigChanged: "C", canary.TargetRemoved: "C", canary.EngineChanged: "E", canary.EdgeMoved: "E", canary.Deployed: "D",
	canary.Paused: "P", canary.Resumed: "P", canary.Silenced: "S", canary.SilenceEnded: "S",
	canary.ProbingThinned: "T", canary.ProbingRestored: "T", canary.ClockSteppedBack: "B",
}

// newAxis takes changes newest first.
func newAxis(c store.Columns, changes []canary.Event) (a Axis) {
	end := c.Start(c.Count)
	across := func(t time.Time) Percent { return Percent(100 * t.Sub(c.From).Seconds() / end.Sub(c.From).Seconds()) }
	at, next, layout := tickRule(c.From, end.Sub(c.From))
	for ; at.Before(end); at = next(at) {
		// A label at the very end would hang out of the card.
		if x := across(at); x >= 0 && x < 98 {
			a.Ticks = append(a.Ticks, TimeTick{x, at.Format(layout), len(a.Ticks)%2 == 1})
		}
	}
	for _, e := range slices.Backward(changes) {
		x, letter := across(e.At), changeLetters[e.Type]
		title := e.At.Format(time.DateTime) + " " + strings.ReplaceAll(string(e.Type), "_", " ")
		if n := len(a.Changes) - 1; n < 0 || x-a.Changes[n].X > 2.5 {
			a.Changes = append(a.Changes, Change{x, letter, title})
		} else if a.Changes[n].Title += "\n" + title; !strings.Contains(a.Changes[n].Letters, letter) {
			a.Changes[n].Letters += letter
		}
	}
	return a
}

// tickRule returns a round moment at or before from, the step to the next, and
// how to write one. It gives at most eight ticks in the span.
func tickRule(from time.Time, span time.Duration) (first time.Time, next func(time.Time) time.Time, layout string) {
	const day = 24 * time.Hour
	for _, step := range []time.Duration{2 * time.Minute, 10 * time.Minute, time.Hour, 3 * time.Hour, day, 4 * day, 14 * day} {
		if span > 8*step {
			continue
		}
		if layout = "15:04"; step >= day {
			layout = "Jan 2"
		}
		return from.Truncate(step), func(t time.Time) time.Time { return t.Add(step) }, layout
	}
	return time.Date(from.Year(), 1, 1, 0, 0, 0, 0, time.UTC), func(t time.Time) time.Time { return t.AddDate(0, 2, 0) }, "Jan 2006"
}

// ValueTick labels a height.
type ValueTick struct {
	Y     Pixels
	Label string
}

// plotHeight is that of every chart but the heat map.
const plotHeight = 130

// scale turns a value into a place down a chart.
type scale func(value float64) Pixels

// linearScale runs from zero to a round whole number at or above most.
func linearScale(most float64, label func(float64) string) (scale, []ValueTick) {
	step := 1.0
	for i := 0; 4*step < most; i++ {
		step *= [...]float64{2, 2.5, 2}[i%3]
	}
	top := step * max(1, math.Ceil(most/step))
	return ruled(func(v float64) Pixels { return Pixels(plotHeight * (1 - v/top)) }, 0, top, func(v float64) float64 { return v + step }, label)
}

// logScale runs over whole powers of ten that hold least and most, both positive.
func logScale(least, most float64, label func(float64) string) (scale, []ValueTick) {
	low := math.Floor(math.Log10(least))
	high := max(math.Ceil(math.Log10(most)), low+1)
	y := func(v float64) Pixels { return Pixels(plotHeight * (high - math.Log10(v)) / (high - low)) }
	return ruled(y, math.Pow10(int(low)), math.Pow10(int(high)), func(v float64) float64 { return 10 * v }, label)
}

func ruled(y scale, low, high float64, next func(float64) float64, label func(float64) string) (scale, []ValueTick) {
	var ticks []ValueTick
	for v := low; v <= high; v = next(v) {
		ticks = append(ticks, ValueTick{y(v), label(v)})
	}
	return y, ticks
}
