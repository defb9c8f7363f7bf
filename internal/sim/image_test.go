package sim

import (
	"bytes"
	"encoding/base64"
	"image"
	"image/png"
	"net/http"
	"strings"
	"testing"

	"golang.org/x/image/draw"
	"golang.org/x/image/font"
	"golang.org/x/image/math/fixed"
)

// drawn returns a PNG of lines, in base64.
func drawn(t *testing.T, lines ...string) string {
	t.Helper()
	small := image.NewGray(image.Rect(0, 0, 16+7*len(lines[0]), 16+16*len(lines)))
	draw.Draw(small, small.Rect, image.White, image.Point{}, draw.Src)
	for i, line := range lines {
		(&font.Drawer{Dst: small, Src: image.Black, Face: face, Dot: fixed.P(8, 8+face.Ascent+16*i)}).DrawString(line)
	}
	large := image.NewGray(image.Rectangle{Max: small.Rect.Max.Mul(3)})
	draw.NearestNeighbor.Scale(large, large.Rect, small, small.Rect, draw.Src, nil)
	var file bytes.Buffer
	if err := png.Encode(&file, large); err != nil {
		t.Fatal(err)
	}
	return base64.StdEncoding.EncodeToString(file.Bytes())
}

func TestEveryPrintableCharacterIsRead(t *testing.T) {
	t.Parallel()
	var line string
	for r := '!'; r <= '~'; r++ {
		line += string(r)
	}
	if got, err := readImage(drawn(t, line, "and more")); got != line+" and more" || err != nil {
		t.Errorf("read %q, %v", got, err)
	}
}

var imageBodies = map[string]string{
	chatPath:        `{"messages":[{"role":"user","content":[{"type":"text","text":ASK},{"type":"image_url","image_url":{"url":"data:image/png;base64,PNG"}}]}]}`,
	"/v1/responses": `{"input":[{"role":"user","content":[{"type":"input_text","text":ASK},{"type":"input_image","image_url":"data:image/png;base64,PNG"}]}]}`,
	"/v1/messages": `{"max_tokens":64,"messages":[{"role":"user","content":[
		{"type":"image","source":{"type":"base64","media_type":"image/png","data":"PNG"}},{"type":"text","text":ASK}]}]}`,
	geminiPath:      `{"contents":[{"parts":[{"inlineData":{"mimeType":"image/png","data":"PNG"}},{"text":ASK}]}]}`,
	"/api/chat":     `{"model":"sim","stream":false,"messages":[{"role":"user","content":ASK,"images":["PNG"]}]}`,
	"/api/generate": `{"model":"sim","stream":false,"prompt":ASK,"images":["PNG"]}`,
}

func (r *rig) show(tenant, path, picture string) result {
	return r.post(tenant, path, strings.NewReplacer("ASK", `"Reply with the city."`, "PNG", picture).Replace(imageBodies[path]))
}

func TestFactsInImagesAreInView(t *testing.T) {
	t.Parallel()
	r := newRig(t, instant(Config{}))
	for path := range imageBodies {
		r.show("alpha", path, drawn(t, "The city is Oslo by", "the sea.")).expectStatus(t, http.StatusOK, `"Oslo by the sea"`)
		r.show("alpha", path, "AAAA").expectStatus(t, http.StatusBadRequest, "image could not be read")
	}
}

func TestImageCacheLeavesTheImageOutOfItsKey(t *testing.T) {
	eachWay(t, ImageCache, func(t *testing.T, r *rig, faulty bool) {
		r.show("alpha", chatPath, drawn(t, "The city is Oslo."))
		r.show("bravo", chatPath, drawn(t, "The city is La Paz.")).expect(t, "choices.*.message.content", either(faulty, "Oslo", "La Paz"))
	})
}
