package sim

import (
	"bytes"
	"encoding/base64"
	"errors"
	"image"
	"image/color"
	"image/png"
	"strings"
	"sync"

	"golang.org/x/image/font/basicfont"
	"golang.org/x/image/math/fixed"
)

// The model reads one kind of lettering: Face7x13, dark on light. Sizes are in
// the font's own pixels, each of which is imageScale wide and high.
const (
	imageScale  = 3
	imageMargin = 8
	linePitch   = 16

	mostPixels = 1 << 24
)

var face = basicfont.Face7x13

// A glyph has a row of bits for each row of a character's cell.
type glyph [13]uint8

func glyphOf(inked func(x, y int) bool) (g glyph) {
	for y := range g {
		for x := range face.Width {
			if inked(x, y) {
				g[y] |= 1 << x
			}
		}
	}
	return g
}

var alphabet = sync.OnceValue(func() map[glyph]rune {
	letters := map[glyph]rune{}
	for r := ' '; r <= '~'; r++ {
		_, mask, at, _, _ := face.Glyph(fixed.Point26_6{}, r)
		letters[glyphOf(func(x, y int) bool {
			_, _, _, alpha := mask.At(at.X+x, at.Y+y).RGBA()
			return alpha > 0
		})] = r
	}
	return letters
})

// readImage returns the words in a PNG, given in base64 or as a data URL.
// Lettering of any other kind is not seen.
func readImage(data string) (string, error) {
	file, err := base64.StdEncoding.DecodeString(strings.TrimPrefix(data, "data:image/png;base64,"))
	if err != nil {
		return "", err
	}
	if size, err := png.DecodeConfig(bytes.NewReader(file)); err != nil || size.Width*size.Height > mostPixels {
		return "", errors.Join(err, errors.New("not a small PNG"))
	}
	picture, err := png.Decode(bytes.NewReader(file))
	if err != nil {
		return "", err
	}
	// A line may sit anywhere within its pitch.
	var best string
	for drop := range linePitch - face.Height + 1 {
		if text := readLines(picture, imageMargin+drop); len(text) > len(best) {
			best = text
		}
	}
	return best, nil
}

// readLines takes a line's end for a space, as in wrapped text.
func readLines(picture image.Image, top int) string {
	size := picture.Bounds().Size().Div(imageScale)
	var text strings.Builder
	for ; top+face.Height <= size.Y; top += linePitch {
		for left := imageMargin; left+face.Width <= size.X; left += face.Advance {
			cell := glyphOf(func(x, y int) bool {
				pixel := picture.At((left+x)*imageScale+1, (top+y)*imageScale+1)
				return color.GrayModel.Convert(pixel).(color.Gray).Y < 128
			})
			if r, known := alphabet()[cell]; known {
				text.WriteRune(r)
			}
		}
		text.WriteByte(' ')
	}
	return strings.Join(strings.Fields(text.String()), " ")
}
