package sim

import (
	"encoding/json"
	"strings"
)

// A channel is the part of a reply that a piece of text belongs to.
type channel int

const (
	content channel = iota
	reasoning
	toolName
	toolArguments
)

type piece struct {
	channel channel
	text    string
}

type finish int

const (
	cancelled finish = iota
	stopped
	outOfTokens
	calledTool
)

// totals is what a reply reports besides its text. The prompt's counts are set
// before the first piece.
type totals struct {
	prompt, cached      int
	generated, thinking int // generated includes thinking.
	finish              finish
}

// A reply is written piece by piece, by one goroutine.
type reply struct {
	*totals
	pieces []piece
	sink   func(piece) // Sees each piece as it is added. May be nil.
}

func newReply() *reply { return &reply{totals: &totals{}} }

// upstream returns a reply with the same totals, whose pieces go to sink.
func (r *reply) upstream(sink func(piece)) *reply {
	return &reply{totals: r.totals, sink: sink}
}

func (r *reply) add(p piece) {
	r.pieces = append(r.pieces, p)
	if r.sink != nil {
		r.sink(p)
	}
}

// replay makes r a copy of a finished reply.
func (r *reply) replay(finished *reply) {
	*r.totals = *finished.totals
	for _, p := range finished.pieces {
		r.add(p)
	}
}

func (r *reply) text(c channel) string {
	var text strings.Builder
	for _, p := range r.pieces {
		if p.channel == c {
			text.WriteString(p.text)
		}
	}
	return text.String()
}

// parsedCall is for APIs whose tool arguments are an object. Arguments that do
// not parse come back as text, as they do from real tool parsers.
func (r *reply) parsedCall() (name string, arguments object, text string) {
	name, raw, text := r.text(toolName), r.text(toolArguments), r.text(content)
	if name == "" || json.Unmarshal([]byte(raw), &arguments) != nil {
		return "", nil, text + raw
	}
	return name, arguments, text
}
