package ledger

import (
	"bytes"
	"encoding/json"
	"errors"
	"strconv"
)

// PageSize is the most records on a page.
const PageSize = 4096

// Page is a leaf that indexes the records since the page before it. A log's pages
// show which stretches of it can hold records of a period, however late those
// were entered, so a pack can leave out the rest and still be provably complete.
type Page struct {
	// First is the position of its first record. The page's own leaf follows its last.
	First   int64 `json:"first"`
	Records int64 `json:"records"`
	// Earliest and Latest bound its records' times.
	Earliest Time `json:"earliest"`
	Latest   Time `json:"latest"`
	// Findings and Events hold the positions of those records. The others are
	// rounds and probes.
	Findings []int64 `json:"findings"`
	Events   []int64 `json:"events"`
	Expiry
}

// Expiry says how far into a log retention has reached. A row that is missing
// from further on was deleted by other hands.
type Expiry struct {
	// Rounds and probes before this position may be gone.
	Probes int64 `json:"probes_expired"`
	// Findings and events before this position may be gone.
	Incidents int64 `json:"incidents_expired"`
}

// Covers reports whether the record of that kind and position may be gone.
func (e Expiry) Covers(kind Kind, position int64) bool {
	if kind == FindingKind || kind == EventKind {
		return position < e.Incidents
	}
	return position < e.Probes
}

// Position is that of the page's own leaf.
func (p Page) Position() int64 { return p.First + p.Records }

// Touches reports whether the page may hold a record timed from from up to to.
func (p Page) Touches(from, to Time) bool {
	return p.Records > 0 && p.Latest >= from && p.Earliest < to
}

// Note adds a record to the index.
func (p *Page) Note(kind Kind, at Time) {
	switch kind {
	case FindingKind:
		p.Findings = append(p.Findings, p.Position())
	case EventKind:
		p.Events = append(p.Events, p.Position())
	}
	if p.Records == 0 {
		p.Earliest, p.Latest = at, at
	}
	p.Earliest, p.Latest = min(p.Earliest, at), max(p.Latest, at)
	p.Records++
}

const pagePrefix = prefix + `page"`

// IsPage reports whether leaf is a page's.
func IsPage(leaf []byte) bool { return bytes.HasPrefix(leaf, []byte(pagePrefix)) }

// Leaf returns the bytes that are hashed for p.
func (p Page) Leaf() []byte {
	f := jsonFields{b: []byte(pagePrefix)}
	f.Int("first", p.First)
	f.Int("records", p.Records)
	f.Time("earliest", p.Earliest)
	f.Time("latest", p.Latest)
	f.JSON("findings", positions(p.Findings))
	f.JSON("events", positions(p.Events))
	f.Int("probes_expired", p.Probes)
	f.Int("incidents_expired", p.Incidents)
	return append(f.b, '}')
}

func positions(list []int64) JSON {
	if len(list) == 0 {
		return ""
	}
	var b []byte
	for _, position := range list {
		b = strconv.AppendInt(append(b, ','), position, 10)
	}
	return JSON("[" + string(b[1:]) + "]")
}

// ParsePage reverses Leaf, and refuses any other spelling.
func ParsePage(leaf []byte) (Page, error) {
	var p Page
	if json.Unmarshal(leaf, &p) != nil || !bytes.Equal(p.Leaf(), leaf) || p.Records < 0 || p.Records > PageSize {
		return Page{}, errors.New("it is not a well-formed page")
	}
	return p, nil
}
