// Package ledger defines the bytes of Crosstalk's append-only Merkle logs: the
// records, the pages that index them, and the signed checkpoints.
//
// What it encodes is hashed and kept for years, so version 1 never changes. A
// field may be added only if it is empty, and so left out, in every earlier row.
// docs/ledger.md specifies the format, and testdata pins it.
package ledger

import "fmt"

// Kind is a kind of record. Its number is stored.
type Kind byte

// The kinds.
const (
	RoundKind Kind = iota + 1
	ProbeKind
	FindingKind
	EventKind
)

// Kinds lists the kinds.
func Kinds() []Kind { return []Kind{RoundKind, ProbeKind, FindingKind, EventKind} }

func (k Kind) String() string {
	if k < RoundKind || k > EventKind {
		return "record"
	}
	return [...]string{"round", "probe", "finding", "event"}[k-1]
}

// New returns an empty record of that kind, or nil if there is no such kind.
func (k Kind) New() Record {
	switch k {
	case RoundKind:
		return &Round{}
	case ProbeKind:
		return &Probe{}
	case FindingKind:
		return &Finding{}
	case EventKind:
		return &Event{}
	default:
		return nil
	}
}

// Ref names a record.
type Ref struct {
	Kind Kind
	ID   int64
}

func (r Ref) String() string { return fmt.Sprintf("%s %d", r.Kind, r.ID) }

// Record is a *Round, a *Probe, a *Finding or an *Event.
type Record interface {
	Ref() Ref
	// Time decides which day the record counts on.
	Time() Time
	// Fields gives each field to w, in the order that they are encoded in.
	Fields(w FieldWriter)
}

// FieldWriter receives a record's fields.
type FieldWriter interface {
	Int(name string, v int64)
	// Optional is for a number whose zero differs from its absence.
	Optional(name string, v *int64)
	Flag(name string, v bool)
	Text(name, v string)
	Time(name string, v Time)
	JSON(name string, v JSON)
}

// Common is how every record starts.
type Common struct {
	ID     int64  `json:"id"`
	Target string `json:"target"`
	At     Time   `json:"at"`
}

// Time implements Record.
func (c *Common) Time() Time { return c.At }

func (c *Common) fields(w FieldWriter) {
	w.Int("id", c.ID)
	w.Text("target", c.Target)
	w.Time("at", c.At)
}

// Config binds a config snapshot to the record that names it.
type Config struct {
	SnapshotID string `json:"snapshot_id"`
	// ConfigHash is the SHA-256 of the snapshot's text, in hex.
	ConfigHash string `json:"config_sha256"`
}

func (c *Config) fields(w FieldWriter) {
	w.Text("snapshot_id", c.SnapshotID)
	w.Text("config_sha256", c.ConfigHash)
}

// ConfigOf returns the config that r names. It is nil or empty if there is none.
func ConfigOf(r Record) *Config {
	switch r := r.(type) {
	case *Round:
		return &r.Config
	case *Event:
		return &r.Config
	default:
		return nil
	}
}
