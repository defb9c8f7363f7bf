package document

import (
	"bytes"
	"fmt"

	"codeberg.org/go-pdf/fpdf"
)

// The page is A4, in points.
const (
	margin     = 48.0
	pageBottom = 841.89 - 56
	leading    = 1.35

	bodySize  = 9.5
	smallSize = 8.0
)

// sheet draws blocks down the pages.
type sheet struct {
	*fpdf.Fpdf
	typeface
	y float64
	// size is that of the font in use.
	size       float64
	inSections bool
}

// PDF returns the report on A4 pages. The summary takes the first two at most.
func (d *Document) PDF() ([]byte, error) {
	s := &sheet{Fpdf: fpdf.New("P", "pt", "A4", "")}
	if err := s.loadFonts(); err != nil {
		return nil, fmt.Errorf("lay out the PDF report: %w", err)
	}
	s.SetTitle(title+", "+period(d.src.Scope), true)
	s.SetCreator("Crosstalk", true)
	s.SetLang("en")
	s.SetCreationDate(d.src.Scope.Made.UTC())
	s.SetModificationDate(d.src.Scope.Made.UTC())
	s.SetCatalogSort(true)
	s.SetAutoPageBreak(false, 0)
	s.SetFooterFunc(func() {
		s.font(smallSize, false, faint)
		s.Text(margin, pageBottom+26, d.footer())
		page := fmt.Sprintf("Page %d", s.PageNo())
		s.Text(margin+width-s.GetStringWidth(page), pageBottom+26, page)
	})

	s.newPage()
	s.font(21, true, plain)
	s.flow(margin, width, title)
	s.font(12, false, faint)
	s.flow(margin, width, period(d.src.Scope))
	s.y += 12
	for i, b := range d.blocks {
		s.need(s.opening(d.blocks[i:]))
		s.draw(b)
	}
	var out bytes.Buffer
	if err := s.Output(&out); err != nil {
		return nil, fmt.Errorf("lay out the PDF report: %w", err)
	}
	return out.Bytes(), nil
}

func (s *sheet) newPage() {
	s.AddPage()
	s.y = margin
}

// need starts a new page unless that much room is left.
func (s *sheet) need(height float64) {
	if s.y+height > pageBottom && s.y > margin {
		s.newPage()
	}
}

// opening is the room that the first of blocks needs before it may start: a chart
// is never split, and a heading stays with what follows it.
func (s *sheet) opening(blocks []block) float64 {
	if len(blocks) == 0 {
		return 0
	}
	switch b := blocks[0].(type) {
	case heading:
		return 40 + max(36, s.opening(blocks[1:]))
	case chart:
		return b.Height + 24
	case table:
		return 24 + 17*float64(min(len(b.Rows), 4))
	case facts:
		return 16 * float64(min(len(b), 7))
	case paragraph:
		// One that introduces a table or a list stays with it.
		if len(blocks) > 1 {
			switch blocks[1].(type) {
			case table, facts, bullets:
				return 36 + s.opening(blocks[1:])
			}
		}
		return 2 * bodySize * leading
	case contents:
		return 0
	default:
		return 2 * bodySize * leading
	}
}

func (s *sheet) draw(b block) {
	switch b := b.(type) {
	case heading:
		s.heading(b)
	case paragraph:
		s.font(bodySize, false, plain)
		s.flow(margin, width, string(b))
	case aside:
		s.font(smallSize, false, faint)
		s.flow(margin, width, string(b))
	case bullets:
		for _, item := range b {
			s.hanging("•", 12, item, false)
		}
	case facts:
		for _, f := range b {
			s.hanging(f[0], 78, f[1], true)
		}
	case banner:
		s.banner(b)
	case table:
		s.table(b)
	case chart:
		s.chart(b)
	case contents:
		s.contents(b)
		s.newPage()
		return
	}
	s.y += 7
}

// contents is left out if its page has no room for it.
func (s *sheet) contents(titles contents) {
	const line = bodySize * leading
	rows := (len(titles) + 1) / 2
	if s.y+float64(rows)*line+36 > pageBottom {
		return
	}
	s.heading(heading{3, "Contents"})
	s.font(bodySize-0.5, false, plain)
	for i, text := range titles {
		s.Text(margin+float64(i/rows)*width/2, s.y+18+float64(i%rows)*line, text)
	}
}

func (s *sheet) heading(h heading) {
	if s.y > margin {
		s.y += [...]float64{16, 7, 5}[h.Level-1]
	}
	s.font([...]float64{14, 11, bodySize}[h.Level-1], true, plain)
	// An outline cannot start below its top level, as the summary's headings would.
	if s.inSections = s.inSections || h.Level == 1; s.inSections && h.Level < 3 {
		s.Bookmark(s.spell(h.Text), h.Level-1, s.y)
	}
	if s.flow(margin, width, h.Text); h.Level == 1 {
		s.box(box{margin, s.y + 1, width, 0.6, dim}, palette[dim].Fill)
		s.y += 2
	} else {
		s.y -= 4
	}
}

// hanging writes text indented beside a label.
func (s *sheet) hanging(label string, indent float64, text string, bold bool) {
	s.need(2 * bodySize * leading)
	s.font(bodySize-0.5, bold, plain)
	s.Text(margin, s.y+s.size, label)
	s.font(bodySize-0.5, false, plain)
	s.flow(margin+indent, width-indent, text)
	s.y += 2
}

func (s *sheet) banner(b banner) {
	const pad, titleSize = 11.0, 13.0
	s.font(titleSize, true, b.Tone)
	height := float64(len(s.wrap(b.Title, width-3*pad))) * titleSize * leading
	s.font(bodySize, false, plain)
	height += float64(len(s.wrap(b.Text, width-3*pad)))*bodySize*leading + 1.6*pad
	top := s.y
	s.box(box{margin, top, width, height, b.Tone}, palette[b.Tone].Soft)
	s.box(box{margin, top, 4, height, b.Tone}, palette[b.Tone].Fill)
	s.y += 0.7 * pad
	s.font(titleSize, true, b.Tone)
	s.flow(margin+1.5*pad, width-3*pad, b.Title)
	s.font(bodySize, false, plain)
	s.flow(margin+1.5*pad, width-3*pad, b.Text)
	s.y = top + height + 2
}

func (s *sheet) chart(c chart) {
	s.heading(heading{3, c.Title})
	s.y += 8
	for _, b := range c.Boxes {
		b.X, b.Y = b.X+margin, b.Y+s.y
		s.box(b, palette[b.Tone].Fill)
	}
	for _, l := range c.Labels {
		s.font(labelSize, false, l.Tone)
		text := s.spell(l.Text)
		if l.Anchor == "end" {
			l.X -= s.GetStringWidth(text)
		}
		s.Text(margin+l.X, s.y+l.Y, text)
	}
	s.y += c.Height
}

func (s *sheet) box(b box, colour uint32) {
	s.SetFillColor(rgb(colour))
	s.Rect(b.X, b.Y, b.W, b.H, "F")
}

func rgb(c uint32) (r, g, b int) { return int(c >> 16), int(c >> 8 & 0xff), int(c & 0xff) }
