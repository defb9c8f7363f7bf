package document

import (
	"bytes"
	_ "embed"
	"fmt"
	"html/template"
	"reflect"
	"strconv"
	"strings"
	"unicode"
)

//go:embed report.html.tmpl
var pageText string

var page = template.Must(template.New("report").Funcs(template.FuncMap{
	"kind":   func(b block) string { return reflect.TypeOf(b).Name() },
	"anchor": func(title string) string { return "section-" + title[:strings.IndexByte(title, '.')] },
	"text":   func(v any) string { return printable(fmt.Sprint(v)) },
	"point":  func(v float64) string { return strconv.FormatFloat(v, 'f', 2, 64) },
	"colour": func(rgb uint32) template.CSS { return template.CSS(fmt.Sprintf("#%06x", rgb)) },
}).Parse(pageText))

// HTML returns the report as one page, with no script and nothing to fetch.
func (d *Document) HTML() ([]byte, error) {
	var b bytes.Buffer
	err := page.Execute(&b, map[string]any{
		"Title": title, "Period": period(d.src.Scope), "Footer": d.footer(), "Blocks": d.blocks, "Palette": palette, "Width": width,
	})
	if err != nil {
		return nil, fmt.Errorf("lay out the HTML report: %w", err)
	}
	return b.Bytes(), nil
}

// printable keeps line breaks, and replaces what could hide or reorder text.
func printable(s string) string {
	return strings.Map(func(r rune) rune {
		if r != '\n' && unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) {
			return ' '
		}
		return r
	}, s)
}
