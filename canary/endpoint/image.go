package endpoint

import (
	"bytes"
	"encoding/base64"
	"image"
	"image/png"
	"strings"

	"golang.org/x/image/draw"
	"golang.org/x/image/font"
	"golang.org/x/image/font/basicfont"
	"golang.org/x/image/math/fixed"
)

const imageType = "image/png"

// The page of canary.InImage. It has room for any Statement, so that all images are
// of one size: a cache that keys on the size must find them alike.
const (
	imageColumns = 40
	imageLines   = 3
	imageMargin  = 8  // In pixels before scaling.
	imagePitch   = 16 // The same.
	imageScale   = 3
)

// drawText returns a PNG of text in black on white, in base64.
func drawText(text string) string {
	face := basicfont.Face7x13
	page := image.NewGray(image.Rect(0, 0, 2*imageMargin+imageColumns*face.Advance, 2*imageMargin+imageLines*imagePitch))
	draw.Draw(page, page.Rect, image.White, image.Point{}, draw.Src)
	pen := font.Drawer{Dst: page, Src: image.Black, Face: face}
	line, column := 0, 0
	for word := range strings.FieldsSeq(text) {
		if column+len(word) > imageColumns {
			line, column = line+1, 0
		}
		pen.Dot = fixed.P(imageMargin+column*face.Advance, imageMargin+line*imagePitch+face.Ascent)
		pen.DrawString(word)
		column += len(word) + 1
	}

	scaled := image.NewGray(image.Rectangle{Max: page.Rect.Max.Mul(imageScale)})
	draw.NearestNeighbor.Scale(scaled, scaled.Rect, page, page.Rect, draw.Src, nil)
	var encoded bytes.Buffer
	_ = png.Encode(&encoded, scaled) // It fails only if the writer does.
	return base64.StdEncoding.EncodeToString(encoded.Bytes())
}
