package document

import (
	"fmt"
	"strings"

	"golang.org/x/image/font/gofont/gobold"
	"golang.org/x/image/font/gofont/goregular"
	"golang.org/x/image/font/sfnt"
)

// typeface knows which characters the PDF's fonts have: Latin, Greek and Cyrillic.
type typeface struct {
	glyphs *sfnt.Font
	buffer sfnt.Buffer
}

const family = "go"

func (s *sheet) loadFonts() (err error) {
	// fpdf writes into the bytes that it is given.
	s.AddUTF8FontFromBytes(family, "", append([]byte(nil), goregular.TTF...))
	s.AddUTF8FontFromBytes(family, "B", append([]byte(nil), gobold.TTF...))
	s.glyphs, err = sfnt.Parse(goregular.TTF)
	return err
}

// spell writes a character that the fonts lack as its code point, so that none is lost.
func (t *typeface) spell(text string) string {
	var b strings.Builder
	for _, r := range printable(text) {
		if r >= 0x80 {
			if glyph, err := t.glyphs.GlyphIndex(&t.buffer, r); glyph == 0 || err != nil {
				fmt.Fprintf(&b, "[U+%04X]", r)
				continue
			}
		}
		b.WriteRune(r)
	}
	return b.String()
}

func (s *sheet) font(size float64, bold bool, t tone) {
	style := ""
	if bold {
		style = "B"
	}
	s.size = size
	s.SetFont(family, style, size)
	s.SetTextColor(rgb(palette[t].Text))
	s.SetFillColor(rgb(palette[t].Text)) // A PDF fills text and shapes with one colour.
}

// wrap breaks text into lines of at most that width, inside a word only if it must.
func (s *sheet) wrap(text string, room float64) []string {
	var lines []string
	for paragraph := range strings.SplitSeq(s.spell(text), "\n") {
		line := ""
		for word := range strings.FieldsSeq(paragraph) {
			if line != "" && s.GetStringWidth(line+" "+word) <= room {
				line += " " + word
				continue
			}
			if line != "" {
				lines = append(lines, line)
			}
			if line = word; s.GetStringWidth(word) <= room {
				continue
			}
			line = ""
			for _, r := range word {
				if line != "" && s.GetStringWidth(line+string(r)) > room {
					lines, line = append(lines, line), ""
				}
				line += string(r)
			}
		}
		lines = append(lines, line)
	}
	return lines
}

// flow writes text down the pages, in the font in use.
func (s *sheet) flow(x, room float64, text string) {
	size := s.size
	for _, line := range s.wrap(text, room) {
		s.need(size * leading)
		s.size = size // The footer has a size of its own.
		s.Text(x, s.y+size, line)
		s.y += size * leading
	}
}
