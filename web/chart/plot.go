package chart

import (
	"math"
	"strings"

	"crosstalk/canary"
)

// drawing is what the charts beside the heat map are drawn from.
type drawing struct {
	axis    Axis
	periods []Period
	total   Period
}

// leastHeight keeps one leak among thousands of passes in sight.
const leastHeight = 4

func (d drawing) plot(summary string) Plot {
	return Plot{Axis: d.axis, Height: plotHeight, Summary: summary}
}

// verdicts stacks each column's probes, the worst at the bottom.
func (d drawing) verdicts() Plot {
	plot, most := d.plot("Probes by verdict: "+Verdicts(d.total.All)), int64(0)
	for _, p := range d.periods {
		most = max(most, p.All.Leak+p.All.Suspect+p.All.Blind+p.All.Pass)
	}
	var y scale
	y, plot.Values = linearScale(float64(most), formatCount)
	for i, p := range d.periods {
		floor, sum, title := y(0), int64(0), p.describe("%s", Verdicts(p.All))
		for v, n := range countsOf(p.All) {
			if sum += n; n == 0 {
				continue
			}
			box := column(i, len(d.periods))
			box.Y, box.Tone, box.Title = min(y(float64(sum)), floor-1), Tone(canary.Verdicts()[v]), title
			if box.Tone == Tone(canary.Leak) {
				box.Y = min(box.Y, floor-leastHeight)
			}
			box.Height, floor = floor-box.Y, box.Y
			plot.Boxes = append(plot.Boxes, box)
		}
	}
	return plot
}

func (d drawing) tokens() Plot {
	spent := func(p Period) float64 { return max(0, float64(p.All.PromptTokens+p.All.ReplyTokens)) }
	plot, most := d.plot("Tokens: "+formatCount(spent(d.total))+" in all"), 0.0
	for _, p := range d.periods {
		most = max(most, spent(p))
	}
	var y scale
	y, plot.Values = linearScale(most, formatCount)
	for i, p := range d.periods {
		if spent(p) == 0 {
			continue
		}
		box := column(i, len(d.periods))
		box.Y, box.Tone = min(y(spent(p)), y(0)-1), "amount"
		box.Height = y(0) - box.Y
		box.Title = p.describe("%s prompt, %s reply", canary.FormatTokens(p.All.PromptTokens), canary.FormatTokens(p.All.ReplyTokens))
		plot.Boxes = append(plot.Boxes, box)
	}
	return plot
}

func (d drawing) answers() Plot {
	y, ticks := linearScale(100, formatShare)
	return d.lines("Own answers right", answerLines, y, ticks, formatShare)
}

func (d drawing) latency() Plot {
	const shortest = 1e5 // A tenth of a millisecond, since zero has no logarithm.
	least, most := math.Inf(1), shortest
	for _, p := range d.periods {
		for _, l := range latencyLines {
			if v, ok := l.of(p); ok {
				least, most = min(least, v), max(most, v)
			}
		}
	}
	y, ticks := logScale(max(min(least, most), shortest), most, formatLatency)
	return d.lines("Mean latency", latencyLines, func(v float64) Pixels { return y(max(v, shortest)) }, ticks, formatLatency)
}

func (d drawing) lines(what string, lines []line, y scale, ticks []ValueTick, format func(float64) string) Plot {
	overall := figures(d.total, lines, format)
	for i, l := range lines {
		overall[i] = l.name + " " + overall[i]
	}
	plot := d.plot(what + ": " + strings.Join(overall, "; "))
	plot.Values = ticks
	for n, l := range lines {
		series := Series{Name: l.name, Class: [...]string{"first", "second", "third"}[n]}
		var previous *Point
		for i, p := range d.periods {
			v, ok := l.of(p)
			if !ok {
				previous = nil
				continue
			}
			box := column(i, len(d.periods))
			previous = &Point{box.X + box.Width/2, y(v), p.describe("%s, %s", format(v), l.name), previous}
			series.Points = append(series.Points, *previous)
		}
		plot.Series = append(plot.Series, series)
	}
	return plot
}
