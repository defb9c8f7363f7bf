package document

const (
	cellSize   = 8.0
	cellLine   = cellSize * 1.3
	cellPadX   = 3.5
	cellPadY   = 3.0
	ruleColour = 0xdcdfe5
)

// table repeats its header on each page. A row is split only if no page holds it.
func (s *sheet) table(t table) {
	names := make([]cell, len(t.Columns))
	for i, c := range t.Columns {
		names[i] = cell{Text: c.Name, Bold: true}
	}
	header := func() {
		lines, n := s.wrapRow(t.Columns, names)
		s.box(box{X: margin, Y: s.y, W: width, H: rowHeight(n)}, palette[plain].Soft)
		s.drawRow(t.Columns, names, lines, 0, n)
	}
	header()
	for _, row := range t.Rows {
		lines, n := s.wrapRow(t.Columns, row)
		for from := 0; from < n; {
			fit := int((pageBottom - s.y - 2*cellPadY) / cellLine)
			if fit < min(n-from, 30) {
				s.newPage()
				header()
				continue
			}
			to := min(n, from+fit)
			s.drawRow(t.Columns, row, lines, from, to)
			from = to
		}
	}
}

func rowHeight(lines int) float64 { return float64(lines)*cellLine + 2*cellPadY }

func (c column) width() float64 { return width * c.Share / 100 }

// wrapRow returns each cell's lines, and how many the longest has.
func (s *sheet) wrapRow(columns []column, row []cell) (lines [][]string, most int) {
	for i, c := range row {
		s.font(cellSize, c.Bold, c.Tone)
		lines = append(lines, s.wrap(c.Text, columns[i].width()-2*cellPadX))
		most = max(most, len(lines[i]))
	}
	return lines, most
}

func (s *sheet) drawRow(columns []column, row []cell, lines [][]string, from, to int) {
	left := margin
	for i, c := range row {
		s.font(cellSize, c.Bold, c.Tone)
		for n := from; n < min(to, len(lines[i])); n++ {
			x := left + cellPadX
			if columns[i].Number {
				x = left + columns[i].width() - cellPadX - s.GetStringWidth(lines[i][n])
			}
			s.Text(x, s.y+cellPadY+cellSize+float64(n-from)*cellLine, lines[i][n])
		}
		left += columns[i].width()
	}
	s.y += rowHeight(to - from)
	s.box(box{X: margin, Y: s.y - 0.25, W: width, H: 0.5}, ruleColour)
}
