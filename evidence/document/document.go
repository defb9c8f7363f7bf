// Package document lays a pack's summary out for a reader who is not an engineer,
// once as blocks and from those as HTML and as PDF. The same summary always gives
// the same bytes, so the verifier can check the documents too. That holds for the packs
// of release 1 as well: what a summary of format 1 gives must not change.
package document

import (
	"slices"

	"crosstalk/evidence/summary"
	"crosstalk/internal/base/prose"
)

// Source is all that a document is made from.
type Source struct {
	*summary.Summary
	// Build names the program, and PublicKey the key that signs the pack.
	Build, PublicKey string
	// Untested holds, by target, what it said was left out when the pack was made.
	Untested map[string][]string
}

// Document is a report as a list of blocks.
type Document struct {
	src    Source
	blocks []block
}

// block is one of the types below, or a chart.
type block any

type (
	// heading is of level 1, a numbered section, or of level 2 or 3.
	heading struct {
		Level int
		Text  string
	}
	paragraph string
	// aside is a paragraph in small print.
	aside   string
	bullets []string
	// facts are names and their values.
	facts  [][2]string
	banner struct {
		Tone        tone
		Title, Text string
	}
	table struct {
		Columns []column
		Rows    [][]cell
	}
	// contents lists the sections, and ends the opening pages.
	contents []string
)

type column struct {
	Name string
	// Share is its percentage of the table's width.
	Share  float64
	Number bool
}

type cell struct {
	Text string
	Tone tone
	Bold bool
}

// tone names a colour. The words beside it always say the same.
type tone string

const (
	plain   tone = ""
	good    tone = "good"
	bad     tone = "bad"
	warning tone = "warning"
	dim     tone = "dim"
	faint   tone = "faint"
)

// palette holds each tone's colours for text, for a chart's shapes and for a background.
var palette = map[tone]struct{ Text, Fill, Soft uint32 }{
	plain:   {0x1a1f29, 0x1a1f29, 0xeef0f3},
	good:    {0x146c4b, 0x5fb592, 0xe3f4ec},
	bad:     {0xb81d24, 0xc6262c, 0xfdeceb},
	warning: {0x855400, 0xf0b23a, 0xfdf3dc},
	dim:     {0x4d5575, 0x7f87a8, 0xe9ebf4},
	faint:   {0x5a6372, 0xd3d7de, 0xf4f5f7},
}

const title = "Tenant isolation monitoring report"

// New lays out a report.
func New(src Source) *Document {
	d := &Document{src: src}
	opening, untested := d.overview, d.untested
	if src.Format == 0 {
		d.src.Summary, opening, untested = withFormat1Figures(src.Summary), d.format1Cover, d.format1Untested
	}
	opening()
	sections := []struct {
		name  string
		write func()
	}{
		{"How the test works", d.method},
		{"Totals", d.totals},
		{"Coverage", d.coverage},
		{"Gaps", d.gaps},
		{"Could the test have failed?", d.controls},
		{"Incidents", d.incidents},
		{"Objectives", d.objectives},
		{"Accepted risks and other actions", d.actions},
		{"What was not tested", untested},
		{"Controls that this evidence supports", d.mapping},
		{"Configuration in force", d.configs},
		{"Checking this report", d.checking},
	}
	var titles contents
	for i, s := range sections {
		titles = append(titles, prose.Number(i+1)+". "+s.name)
	}
	d.add(titles)
	for i, s := range sections {
		d.add(heading{1, titles[i]})
		s.write()
	}
	return d
}

func (d *Document) add(blocks ...block) { d.blocks = append(d.blocks, blocks...) }

// mostRows bounds a table whose rows are all in a CSV file too.
const mostRows = 400

// addTable adds t, or the sentence none if it has no rows. Rows past mostRows are
// left to file.
func (d *Document) addTable(t table, none, file string) {
	more := len(t.Rows) - mostRows
	switch {
	case len(t.Rows) == 0:
		d.add(paragraph(none))
	case more > 0 && file != "":
		t.Rows = t.Rows[:mostRows]
		d.add(t, aside(prose.Count(more, "further row")+" can be found in "+file+"."))
	default:
		d.add(t)
	}
}

// row adds a row of cells, texts and counts.
func (t *table) row(values ...any) {
	cells := make([]cell, len(values))
	for i, value := range values {
		switch v := value.(type) {
		case cell:
			cells[i] = v
		case string:
			cells[i].Text = v
		case int:
			cells[i].Text = prose.Number(v)
		}
	}
	t.Rows = append(t.Rows, cells)
}

// total adds a row in bold.
func (t *table) total(values ...any) {
	t.row(values...)
	for i := range values {
		t.Rows[len(t.Rows)-1][i].Bold = true
	}
}

func words(name string, share float64) column { return column{Name: name, Share: share} }
func figures(name string, share float64) column {
	return column{Name: name, Share: share, Number: true}
}

// alarming is a count that stands out unless it is zero.
func alarming(n int, t tone) cell {
	if n == 0 {
		return cell{Text: "0"}
	}
	return cell{Text: prose.Number(n), Tone: t, Bold: true}
}

// where returns the targets that match.
func (d *Document) where(match func(*summary.Target) bool) []*summary.Target {
	return slices.DeleteFunc(slices.Clone(d.src.Targets), func(t *summary.Target) bool { return !match(t) })
}

func (d *Document) simulated() []*summary.Target {
	return d.where(func(t *summary.Target) bool { return t.Simulated })
}

// footer is on every page.
func (d *Document) footer() string {
	text := title + ", " + period(d.src.Scope)
	if n := len(d.simulated()); n > 0 && n == len(d.src.Targets) {
		text += ". SIMULATED: supports no control"
	} else if d.src.Unfinished {
		text += ". The period had not ended"
	}
	return text
}
