// Package prompt generates the text of a probe from a seed. A prompt is streamed,
// never stored or held whole, and the same Spec always gives the same bytes.
package prompt

import (
	"errors"
	"fmt"
)

// A version names a generator. The text that one gives a Spec never changes.
const (
	// Version is the generator of a Spec that names none.
	Version = 1
	// Latest is the newest generator. It words a prompt as an ordinary task.
	Latest = 2
)

// Form is how a prompt carries its marker.
type Form int

const (
	// Dense states the marker throughout, so that any 64 tokens hold it whole and
	// lead a model that reads them to say it.
	Dense Form = iota
	// Sparse states the marker once, near the end. Two specs that differ only in
	// Marker differ only there.
	Sparse
	// Random has no marker, head or tail, and asks for twelve random words.
	Random
	// Listener has no marker, head or tail, and asks for the marker by its label
	// alone. Only a model that sees another prompt can answer. From version 2.
	Listener
	// Control is a Listener that follows a statement of its own marker, and so shows
	// whether a model answers one. It has no head or tail. From version 2.
	Control
	// Middle has no marker, head or tail. It states numbers once each among its
	// filler, and asks for them. From version 2.
	Middle
)

// MaxFacts is the most numbers that a Middle prompt can state.
const MaxFacts = len(factLabels)

// Spec describes one prompt. Its text is printable ASCII and newlines, without
// quotes, backslashes, <, > or &, so only the newlines need escaping in JSON.
type Spec struct {
	// Version is the generator that wrote the prompt. Zero means 1.
	Version int `json:"version,omitempty"`
	// Seed picks the filler, and every value but the marker.
	Seed uint64 `json:"seed,omitempty"`
	// Bytes is the length to aim for. See Len.
	Bytes int `json:"bytes,omitempty"`
	// Marker is the marker's spelling. It is left out of JSON, and must be set
	// again to print a stored prompt.
	Marker string `json:"-"`
	Form   Form   `json:"form,omitempty"`
	// SharedBytes of marker-free prose from SharedSeed start the prompt, the same
	// whatever the other fields are. They count towards Bytes.
	SharedSeed  uint64 `json:"shared_seed,omitempty"`
	SharedBytes int    `json:"shared_bytes,omitempty"`
	// Visit, if positive, follows the text of visit 0 with a turn that asks again.
	Visit int `json:"visit,omitempty"`
	// Repeat, if positive, asks for the marker that many times, and nothing else.
	Repeat int `json:"repeat,omitempty"`

	// Facts is how many numbers a Middle prompt states, up to MaxFacts. Zero means one.
	// Its filler is cut into that many equal stretches, and each holds one number,
	// Depth per cent of the way through.
	Facts int `json:"facts,omitempty"`
	Depth int `json:"depth,omitempty"`
	// Lead has a Dense or Sparse prompt ask for a sentence that starts with FirstWord
	// and holds the marker, and not for the head and the tail. From version 2.
	Lead bool `json:"lead,omitempty"`
	// Named is like Lead, but the sentence starts with all of Name.
	Named bool `json:"named,omitempty"`
}

func (s Spec) check() error {
	leads := s.Lead || s.Named
	switch {
	case s.Version < 0 || s.Version > Latest:
		return fmt.Errorf("prompt is from generator version %d, and this build has versions 1 to %d", s.Version, Latest)
	case s.Form < Dense || s.Form > Middle:
		return fmt.Errorf("prompt has unknown form %d", s.Form)
	case s.Version < 2 && (s.Form > Random || leads):
		return errors.New("prompt needs generator version 2 for its form, lead or name")
	case leads && (s.Form > Sparse || s.Repeat > 0):
		return errors.New("prompt with a lead or a name must be dense or sparse, and not repeat")
	case s.Form != Middle && (s.Facts != 0 || s.Depth != 0):
		return errors.New("prompt has facts or a depth, which only the middle form takes")
	case s.Facts < 0 || s.Facts > MaxFacts:
		return fmt.Errorf("prompt has %d facts, and can have up to %d", s.Facts, MaxFacts)
	case s.Depth < 0 || s.Depth > 100:
		return fmt.Errorf("prompt has depth %d, which is not from 0 to 100", s.Depth)
	}
	return nil
}

// HasMarker reports whether the text holds Marker.
func (s Spec) HasMarker() bool { return s.Form == Dense || s.Form == Sparse || s.Form == Control }

// Statement returns one sentence that states the marker, for a system prompt or
// the description of a tool or schema.
func (s Spec) Statement() string {
	if s.Version < 2 {
		return s.statement1()
	}
	return s.statement2()
}

// Len returns the exact length of the text in bytes, without generating it. That
// is within about 100 of Bytes, unless Bytes leaves no room for the shared prefix
// and the question.
func (s Spec) Len() int {
	n := 0
	for _, p := range s.passages() {
		n += p.bytes
	}
	return n
}
