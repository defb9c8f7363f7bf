package document

import (
	"fmt"
	"math"
	"slices"

	"crosstalk/evidence/ledger"
	"crosstalk/evidence/summary"
	"crosstalk/internal/base/prose"
)

// chart is a drawing, in points from its top left corner.
type chart struct {
	Title  string
	Height float64
	Boxes  []box
	Labels []chartLabel
}

type box struct {
	X, Y, W, H float64
	Tone       tone
}

// chartLabel is text on the baseline Y. Anchor is start or end, as in SVG.
type chartLabel struct {
	X, Y         float64
	Text, Anchor string
	Tone         tone
}

const (
	// width is that of a chart, and of the PDF's text.
	width     = 499.0
	labelSize = 8.0
	// legendHeight is the room that a legend takes at the top.
	legendHeight = 18.0
)

// part is one colour of a bar.
type part struct {
	name string
	tone tone
	n    int
}

func (c *chart) legend(x float64, parts []part) {
	for _, p := range parts {
		c.Boxes = append(c.Boxes, box{x, 2, 8, 8, p.tone})
		c.Labels = append(c.Labels, chartLabel{x + 11, 9, p.name, "start", faint})
		x += 24 + 4.2*float64(len(p.name))
	}
}

// stack shares length out among parts. None that is there is too thin to see.
func stack(parts []part, length float64, draw func(offset, length float64, t tone)) (end float64) {
	total := 0
	for _, p := range parts {
		total += p.n
	}
	for _, p := range parts {
		if p.n > 0 {
			size := max(1.5, length*float64(p.n)/float64(total))
			draw(end, size, p.tone)
			end += size
		}
	}
	return end
}

type bar struct {
	name   string
	probes summary.Probes
}

func verdictParts(p summary.Probes) []part {
	return []part{{"Clean", good, p.Pass}, {"Leak", bad, p.Leak}, {"Suspect", warning, p.Suspect}, {"Blind", dim, p.Blind}, {"Not judged", faint, p.Unjudged}}
}

func barsChart(title string, bars []bar) chart {
	return drawBars(title, bars, verdictParts(summary.Probes{}))
}

func pairsChart(title string, bars []bar) chart {
	return drawBars(title, bars, []part{{"No leak", good, 0}, {"Leak", bad, 0}})
}

// drawBars draws a bar for each. Where they differ widely, their lengths are logarithmic.
func drawBars(title string, bars []bar, legend []part) chart {
	const left, room, pitch = 175.0, 265.0, 12.0
	c := chart{Title: title, Height: legendHeight + pitch*float64(len(bars))}
	c.legend(left, legend)
	least, most := math.MaxInt, 1
	for _, b := range bars {
		if n := b.probes.Total; n > 0 {
			least, most = min(least, n), max(most, n)
		}
	}
	scale := func(n int) float64 { return float64(n) }
	if most/50 > least {
		scale = func(n int) float64 { return math.Log1p(float64(n)) }
		c.Title += " (logarithmic scale)"
	}
	for i, b := range bars {
		y := legendHeight + pitch*float64(i)
		end := stack(verdictParts(b.probes), room*scale(b.probes.Total)/scale(most), func(x, w float64, t tone) {
			c.Boxes = append(c.Boxes, box{left + x, y, w, pitch - 3, t})
		})
		total := chartLabel{left + end + 4, y + 7.5, prose.Number(b.probes.Total), "start", plain}
		if b.probes.Total == 0 {
			total.X, total.Text, total.Tone = left, "not tested", warning
		}
		c.Labels = append(c.Labels, chartLabel{left - 6, y + 7.5, shorten(b.name, 44), "end", plain}, total)
	}
	return c
}

// shorten keeps both ends of a long name.
func shorten(s string, most int) string {
	r := []rune(s)
	if len(r) <= most {
		return s
	}
	return string(r[:most/2-1]) + "…" + string(r[len(r)-most/2:])
}

// mostColumns bounds the days chart. A longer period has several days to a column.
const mostColumns = 400

// daysChart draws each day's rounds, with a mark above those with a leak and below
// those on which none could have been seen.
func daysChart(t *summary.Target, scope summary.Scope) chart {
	const left, top, height = 36.0, legendHeight + 8, 64.0
	days := max(scope.Days(), int((t.Days[len(t.Days)-1].Start-scope.From)/ledger.Day)+1)
	per := (days + mostColumns - 1) / mostColumns
	columns := make([]summary.Day, (days+per-1)/per)
	for _, d := range t.Days {
		sum := &columns[int((d.Start-scope.From)/ledger.Day)/per]
		sum.Rounds, sum.Probes = sum.Rounds.Plus(d.Rounds), sum.Probes.Plus(d.Probes)
	}
	most := max(1, slices.MaxFunc(columns, func(a, b summary.Day) int { return a.Rounds.Total - b.Rounds.Total }).Rounds.Total)
	parts := func(r summary.Rounds) []part {
		return []part{{"Could see a leak", good, r.Sighted}, {"Blind", dim, r.Completed - r.Sighted}, {"Failed, skipped or missed", faint, r.Total - r.Completed}}
	}

	c := chart{Title: t.Name + ": rounds per day", Height: top + height + 20}
	if per > 1 {
		c.Title = fmt.Sprintf("%s: rounds per %d days", t.Name, per)
	}
	c.legend(left, append(parts(summary.Rounds{}), part{"Leak that day", bad, 0}, part{"Day not covered", warning, 0}))
	c.Labels = append(c.Labels, chartLabel{left - 5, top + 6, prose.Number(most), "end", faint}, chartLabel{left - 5, top + height, "0", "end", faint})
	c.Boxes = append(c.Boxes, box{left, top + height, width - left, 0.5, dim})
	pitch := min(48, (width-left)/float64(len(columns)))
	thickness, labelEvery := pitch*0.8, int(math.Ceil(62/pitch))
	if pitch < 3 {
		thickness = pitch + 0.15 // Thin columns overlap, or a screen shows seams between them.
	}
	for i, d := range columns {
		x := left + pitch*float64(i)
		stack(parts(d.Rounds), height*float64(d.Rounds.Total)/float64(most), func(y, h float64, t tone) {
			c.Boxes = append(c.Boxes, box{x, top + height - y - h, thickness, h, t})
		})
		if d.Probes.Leak > 0 {
			c.Boxes = append(c.Boxes, box{x, top - 9, max(2, thickness), 5, bad})
		}
		if d.Rounds.Sighted == 0 {
			c.Boxes = append(c.Boxes, box{x, top + height + 1.5, thickness, 4, warning})
		}
		if i%labelEvery == 0 && x < width-48 {
			date := (scope.From + ledger.Day*ledger.Time(i*per)).UTC().Format("2 Jan 2006")
			c.Boxes = append(c.Boxes, box{x, top + height, 0.5, 8, dim})
			c.Labels = append(c.Labels, chartLabel{x, top + height + 16, date, "start", faint})
		}
	}
	return c
}
