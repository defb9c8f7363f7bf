package endpoint

import (
	"strconv"
	"strings"
	"time"
)

// field is the strings that stood at one place in a reply, joined.
type field struct {
	name string
	text []byte
	// repeats counts how often text has arrived again, unchanged. A value that every
	// chunk repeats is thus kept once, yet deltas that start alike are joined whole.
	repeats int
	varied  bool
	// encoded marks JSON inside a string, which is decoded again once joined.
	encoded bool
}

// collector gathers every string of a reply into fields.
type collector struct {
	fields []*field
	byName map[string]*field
	labels map[string]struct{}
	size   int
	path   []byte
}

const (
	// maxRepeatBytes bounds how much of a repeated opening is written out. It is
	// more than any marker needs.
	maxRepeatBytes = 512
	// maxPathBytes bounds a field's name; deeper strings share their parent's.
	maxPathBytes = 160
)

func (c *collector) field(name []byte) *field {
	if f := c.byName[string(name)]; f != nil {
		return f
	}
	if len(c.fields) >= maxFields && string(name) != "other" {
		return c.field([]byte("other"))
	}
	if c.byName == nil {
		c.byName = map[string]*field{}
	}
	f := &field{name: string(name)}
	c.byName[f.name] = f
	c.fields = append(c.fields, f)
	return f
}

// write adds s to f as it is.
func (c *collector) write(f *field, s string) {
	f.text = append(f.text, s...)
	c.size += len(s)
}

// join adds what may be a delta, or a value that each chunk repeats.
func (c *collector) join(f *field, s string) {
	if !f.varied && len(f.text) > 0 {
		if string(f.text) == s {
			f.repeats++
			return
		}
		f.varied = true
		c.write(f, strings.Repeat(string(f.text), min(f.repeats, maxRepeatBytes/len(f.text))))
	}
	c.write(f, s)
}

// label keeps a string that names something, once however often it comes.
func (c *collector) label(name, s string) { c.labelAt([]byte(name), s) }

func (c *collector) labelAt(name []byte, s string) {
	if _, seen := c.labels[s]; seen || s == "" || protocolWords[s] {
		return
	}
	if c.labels == nil {
		c.labels = map[string]struct{}{}
	}
	c.labels[strings.Clone(s)] = struct{}{}
	c.line(c.field(name), s)
}

// line adds s to f on a line of its own.
func (c *collector) line(f *field, s string) {
	if len(f.text) > 0 {
		c.write(f, "\n")
	}
	c.write(f, s)
}

// sweep keeps every string under n that was not taken, known to the API or not.
// A string's place is its path of keys and of "index" members, so that deltas
// join per choice, field and tool call.
func (c *collector) sweep(n *node, key string) {
	switch {
	case n.taken:
	case n.kind == stringKind:
		c.keep(key, n.text)
	case n.kind == arrayKind && key == "bytes" && n.first.is(literalKind):
		c.keep(key, takeBytes(n))
		fallthrough
	case n.kind == arrayKind:
		for item := n.first; item != nil; item = item.next {
			c.sweep(item, key)
		}
	case n.kind == objectKind:
		c.sweepObject(n, key)
	}
}

func (c *collector) sweepObject(n *node, key string) {
	outer := len(c.path)
	for _, name := range [...]string{"index", "output_index", "contentBlockIndex"} {
		if index := n.get(name); index.is(literalKind) {
			c.enter(strconv.Itoa(index.count()))
		}
	}
	inner := len(c.path)
	for member := n.first; member != nil; member = member.next {
		name := member.key
		switch {
		case member.taken && key == "top_logprobs":
			continue
		case key == "top_logprobs" && member.kind == literalKind && name != "logprob" && name != "id":
			c.keep(key, name) // The completions API spells tokens as keys.
		case !protocolWords[name]:
			c.label("keys", name)
			if !isIdentifier(name, 40) {
				name = "*"
			}
		}
		c.enter(name)
		c.sweep(member, member.key)
		c.path = c.path[:inner]
	}
	c.path = c.path[:outer]
}

func (c *collector) enter(name string) {
	if len(c.path) > maxPathBytes {
		return
	}
	if len(c.path) > 0 {
		c.path = append(c.path, '.')
	}
	c.path = append(c.path, name...)
}

func (c *collector) keep(key, s string) {
	if s == "" {
		return
	}
	switch key {
	case "id", "item_id", "call_id", "responseId", "type", "object", "role", "model", "modelVersion", "status",
		"finish_reason", "finishReason", "stop_reason", "stopReason", "done_reason", "service_tier", "modality":
		c.labelAt(c.path, s)
		return
	case "created_at": // Ollama stamps each chunk.
		if _, err := time.Parse(time.RFC3339, s); err == nil {
			return
		}
	}
	f := c.field(c.path)
	f.encoded = f.encoded || key == "arguments" || key == "partial_json" || key == "input"
	c.join(f, s)
}

// takeBytes reads a token that is spelt as an array of numbers.
func takeBytes(array *node) string {
	var text []byte
	for _, item := range array.items() {
		if item.is(literalKind) {
			text = append(text, byte(item.count()))
		}
	}
	return string(text)
}

func (f *field) String() string {
	if f.encoded {
		return unescape(string(f.text))
	}
	return string(f.text)
}
