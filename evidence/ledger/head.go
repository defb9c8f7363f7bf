package ledger

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"golang.org/x/mod/sumdb/note"
	"golang.org/x/mod/sumdb/tlog"
)

// Head is all that is needed to append to a log. It is stored signed, so that
// whoever can write to the database cannot have a changed past signed later.
type Head struct {
	Log string `json:"log"`
	// Closed is the tree up to the last page, and Open the records since.
	Closed Range `json:"closed"`
	Open   Range `json:"open"`
	// Page indexes Open.
	Page Page `json:"page"`
}

// Full reports whether a record of that time belongs on a new page.
func (h *Head) Full(at Time) bool {
	return h.Page.Records == PageSize || h.Page.Records > 0 && at/Day > h.Page.Latest/Day
}

// Append adds a record.
func (h *Head) Append(e Entry, at Time) {
	h.Open.Add(e.Hash)
	h.Page.Note(e.Kind, at)
}

// ClosePage appends the open page's leaf. It returns the page and the range of its records.
func (h *Head) ClosePage() (Page, Range, error) {
	page, records := h.Page, h.Open
	if err := h.Closed.Join(records); err != nil {
		return page, records, err
	}
	h.Closed.Add(tlog.RecordHash(page.Leaf()))
	h.Open, h.Page = RangeAt(h.Closed.End), Page{First: h.Closed.End, Expiry: page.Expiry}
	return page, records, nil
}

const headTitle = "crosstalk head v1\n"

// Sign returns the head as it is stored.
func (h *Head) Sign(s *Signer) (string, error) {
	body, err := json.Marshal(h)
	if err != nil {
		return "", err
	}
	signed, err := s.Sign(headTitle + string(body) + "\n")
	return string(signed), err
}

// OpenHead reverses Sign.
func OpenHead(log, signed string, key note.Verifier) (*Head, error) {
	text, err := Open([]byte(signed), key)
	if err != nil {
		return nil, err
	}
	var h Head
	body, ok := strings.CutPrefix(text, headTitle)
	if !ok || json.Unmarshal([]byte(body), &h) != nil || h.Log != log {
		return nil, fmt.Errorf("it is not the head of %s", Describe(log))
	}
	return &h, nil
}

// Entry is what a log keeps of a record: which row it is, and its leaf's hash.
type Entry struct {
	Ref
	Hash tlog.Hash
}

// AppendTo appends the entry as it is stored: the kind, the id as a varint, the hash.
func (e Entry) AppendTo(b []byte) []byte {
	return append(binary.AppendUvarint(append(b, byte(e.Kind)), uint64(e.ID)), e.Hash[:]...)
}

// ParseEntries reads entries that were appended one after another.
func ParseEntries(b []byte) ([]Entry, error) {
	entries := make([]Entry, 0, len(b)/(tlog.HashSize+2))
	for len(b) > 0 {
		id, n := binary.Uvarint(b[1:])
		kind := Kind(b[0])
		if n <= 0 || len(b) < 1+n+tlog.HashSize || kind < RoundKind || kind > EventKind {
			return nil, errors.New("its entries are malformed")
		}
		entries = append(entries, Entry{Ref{kind, int64(id)}, tlog.Hash(b[1+n:])})
		b = b[1+n+tlog.HashSize:]
	}
	return entries, nil
}
