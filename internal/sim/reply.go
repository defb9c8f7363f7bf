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
	filtered
	looped
)

// totals is what a reply reports besides its text. The prompt's counts and the
// odds are set before the first piece.
type totals struct {
	prompt, cached      int
	generated, thinking int // generated includes thinking.
	finish              finish
	odds                *odds // Of the first token of content, if they were asked for.
}

// A reply is written piece by piece, by one goroutine.
type reply struct {
	*totals
	pieces []piece
	called bool        // A piece has named a tool.
	sink   func(piece) // Sees each piece as it is added. May be nil.
}

func newReply() *reply { return &reply{totals: &totals{}} }

// upstream returns a reply with the same totals, whose pieces go to sink.
func (r *reply) upstream(sink func(piece)) *reply {
	return &reply{totals: r.totals, sink: sink}
}

// add takes arguments that follow no tool's name for plain text.
func (r *reply) add(p piece) {
	r.called = r.called || p.channel == toolName
	if p.channel == toolArguments && !r.called {
		p.channel = content
	}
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

// unparsedArguments returns the tool arguments if parsedCall takes them for text.
func (r *reply) unparsedArguments() string {
	if name, _, _ := r.parsedCall(); name != "" {
		return ""
	}
	return r.text(toolArguments)
}

// A block is a run of pieces on one channel. A tool call is one block of arguments.
type block struct {
	channel channel
	tool    string
	text    []byte
}

// blocks is a reply as the APIs that stream numbered blocks see it.
type blocks []block

// starts reports whether p belongs to a new block.
func (bs blocks) starts(p piece) bool { return len(bs) == 0 || bs[len(bs)-1].channel != p.channel }

func (bs blocks) add(p piece) blocks {
	if p.channel == toolName {
		return append(bs, block{channel: toolArguments, tool: p.text})
	}
	if bs.starts(p) {
		bs = append(bs, block{channel: p.channel})
	}
	last := &bs[len(bs)-1]
	last.text = append(last.text, p.text...)
	return bs
}
