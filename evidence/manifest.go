// Package evidence turns the ledger into packs that an auditor can check without
// trusting the operator, checks them, and keeps the ledger while the service runs.
package evidence

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"runtime"

	"golang.org/x/mod/sumdb/note"

	"crosstalk/evidence/ledger"
	"crosstalk/evidence/summary"
	"crosstalk/internal/base/version"
)

// The files of a pack, besides the tables of its records.
const (
	manifestFile    = "manifest.txt"
	checkpointsFile = "checkpoints.txt"
	recordsFile     = "records.jsonl"
	configsFile     = "configs.jsonl"
	summaryFile     = "summary.json"
	gapsFile        = "gaps.csv"
	incidentsFile   = "incidents.csv"
	htmlFile        = "report.html"
	pdfFile         = "report.pdf"
)

// manifest is what a pack's maker signs: its parameters, and the hash of each file.
type manifest struct {
	// Format numbers what the files hold, how the summary is computed and how the report is laid out.
	Format int `json:"crosstalk_pack"`
	// Build names the program that laid out the documents.
	Build string `json:"build"`
	summary.Scope
	// Compressed says that the records, and their tables, are gzipped.
	Compressed bool `json:"compressed"`
	// Untested is what each target's state said was left out, when the pack was
	// made. It is the only statement in a pack that no record backs.
	Untested map[string][]string `json:"untested,omitempty"`
	Files    map[string]string   `json:"sha256"`
}

func build() string { return version.String() + " " + runtime.GOOS + "/" + runtime.GOARCH }

// bulk returns the name of a file that grows with the number of records.
func (m *manifest) bulk(name string) string {
	if m.Compressed {
		return name + ".gz"
	}
	return name
}

func (m *manifest) sign(s *ledger.Signer) ([]byte, error) {
	text, err := indented(m)
	if err != nil {
		return nil, err
	}
	return s.Sign(string(text))
}

// errNewerFormat is no fault of the pack's.
var errNewerFormat = errors.New("the pack is from a newer Crosstalk; verify it with that release or a later one")

func openManifest(signed []byte, key note.Verifier) (*manifest, error) {
	text, err := ledger.Open(signed, key)
	if err != nil {
		return nil, err
	}
	var m manifest
	err = json.Unmarshal([]byte(text), &m)
	switch {
	case m.Format > summary.Format:
		return nil, errNewerFormat
	case err != nil || m.Format < 1:
		return nil, errors.New("it is not a pack's manifest")
	case m.From < 0 || m.To < m.From || m.From%ledger.Day != 0 || m.To%ledger.Day != 0:
		return nil, fmt.Errorf("its period, %s to %s, is not one of whole days", m.From, m.To)
	case m.Format > 1 && !m.Begun():
		return nil, fmt.Errorf("it was made at %s, before its period began", m.Made)
	}
	return &m, nil
}

func indented(v any) ([]byte, error) {
	var b bytes.Buffer
	e := json.NewEncoder(&b)
	e.SetEscapeHTML(false)
	e.SetIndent("", "  ")
	err := e.Encode(v)
	return b.Bytes(), err
}

func hashOf(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}
