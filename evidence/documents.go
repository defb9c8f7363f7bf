package evidence

import (
	"crosstalk/evidence/document"
	"crosstalk/evidence/summary"
)

// documents returns the files that people read, by name.
func documents(m *manifest, sum *summary.Summary, publicKey string) (map[string][]byte, error) {
	d := document.New(document.Source{Summary: sum, Build: m.Build, PublicKey: publicKey, Untested: m.Untested})
	html, err := d.HTML()
	if err != nil {
		return nil, err
	}
	pdf, err := d.PDF()
	return map[string][]byte{htmlFile: html, pdfFile: pdf}, err
}
