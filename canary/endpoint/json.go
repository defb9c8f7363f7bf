package endpoint

import (
	"iter"
	"strconv"
	"strings"
)

type kind uint8

const (
	nullKind kind = iota
	stringKind
	literalKind // A number, true or false.
	arrayKind
	objectKind
)

// node is one JSON value. Its methods take a nil node as an absent value, so
// that look-ups chain.
type node struct {
	kind kind
	// taken marks a value that is already in the reply's text.
	taken bool
	key   string
	// text is a string's decoded value, and the source of anything else.
	text        string
	first, next *node
}

// get follows a path of keys. It returns nil for a missing value and for null.
func (n *node) get(path ...string) *node {
	for _, key := range path {
		if n == nil {
			return nil
		}
		for n = n.first; n != nil && n.key != key; {
			n = n.next
		}
	}
	if n == nil || n.kind == nullKind {
		return nil
	}
	return n
}

// items yields an array's elements or an object's members, with their positions.
func (n *node) items() iter.Seq2[int, *node] {
	return func(yield func(int, *node) bool) {
		if n == nil {
			return
		}
		for i, item := 0, n.first; item != nil && yield(i, item); i++ {
			item = item.next
		}
	}
}

func (n *node) is(k kind) bool { return n != nil && n.kind == k }

func (n *node) isTrue() bool { return n.is(literalKind) && n.text == "true" }

// str returns a string's value, and "" for anything else.
func (n *node) str() string {
	if !n.is(stringKind) {
		return ""
	}
	return n.text
}

// scalar returns a string's value or a number's digits.
func (n *node) scalar() string {
	if n.is(literalKind) {
		return n.text
	}
	return n.str()
}

// count returns a number of tokens, or zero for anything that cannot be one.
func (n *node) count() int { return parseCount(n.scalar()) }

func parseCount(s string) int {
	if s == "" {
		return 0
	}
	f, err := strconv.ParseFloat(s, 64)
	if err != nil || !(f >= 0 && f < 1<<31) {
		return 0
	}
	return int(f)
}

// parser reads JSON and, unlike encoding/json, keeps what it had read when the
// text breaks off or goes wrong: a cut-off event may hold the end of a marker.
type parser struct {
	maxValues int
	// limited reports that parsing stopped at maxDepth or maxValues.
	limited bool

	src    string
	pos    int
	values int
	slab   []node
}

// parse reads the value that src starts with, and returns the text after it or,
// if the value is not whole, the text from the fault on. The nodes are valid until
// the next call.
func (p *parser) parse(src string) (root *node, rest string, whole bool) {
	p.src, p.pos, p.values, p.slab = src, 0, 0, p.slab[:0]
	root = p.newNode()
	whole = p.value(root, 0)
	return root, src[p.pos:], whole
}

func (p *parser) newNode() *node {
	if len(p.slab) == cap(p.slab) {
		p.slab = make([]node, 0, min(max(32, 2*cap(p.slab)), 1024))
	}
	p.values++
	p.slab = append(p.slab, node{})
	return &p.slab[len(p.slab)-1]
}

// peek skips white space and returns the next byte, or zero at the end.
func (p *parser) peek() byte {
	for ; p.pos < len(p.src); p.pos++ {
		if c := p.src[p.pos]; c != ' ' && c != '\n' && c != '\r' && c != '\t' {
			return c
		}
	}
	return 0
}

func (p *parser) value(n *node, depth int) (whole bool) {
	c := p.peek()
	start := p.pos
	switch c {
	case '"':
		n.kind = stringKind
		n.text, whole = p.quoted()
		return whole
	case '{':
		n.kind = objectKind
		whole = p.members(n, '}', depth)
	case '[':
		n.kind = arrayKind
		whole = p.members(n, ']', depth)
	default:
		n.kind, whole = p.literal()
	}
	n.text = p.src[start:p.pos]
	return whole
}

func (p *parser) members(parent *node, closer byte, depth int) bool {
	if depth >= maxDepth {
		p.limited = true
		return false
	}
	p.pos++
	for link := &parent.first; p.peek() != closer; link = &(*link).next {
		if p.values >= p.maxValues {
			p.limited = true
			return false
		}
		if parent.first != nil && !p.skip(',') {
			return false
		}
		*link = p.newNode()
		if parent.kind == objectKind && !p.name(*link) || !p.value(*link, depth+1) {
			return false
		}
	}
	p.pos++
	return true
}

func (p *parser) name(n *node) (whole bool) {
	if p.peek() != '"' {
		return false
	}
	n.key, whole = p.quoted()
	return whole && p.skip(':')
}

func (p *parser) skip(c byte) bool {
	if p.peek() != c {
		return false
	}
	p.pos++
	return true
}

func (p *parser) quoted() (text string, whole bool) {
	start := p.pos + 1
	for i := start; i < len(p.src); i++ {
		switch p.src[i] {
		case '\\':
			i++
		case '"':
			p.pos = i + 1
			return unescape(p.src[start:i]), true
		}
	}
	p.pos = len(p.src)
	return unescape(p.src[start:]), false
}

// literal also takes the words that Python writes for numbers JSON lacks.
func (p *parser) literal() (kind, bool) {
	rest := p.src[p.pos:]
	for _, word := range [...]string{"null", "true", "false", "NaN", "Infinity", "-Infinity"} {
		if strings.HasPrefix(rest, word) {
			p.pos += len(word)
			if word == "null" {
				return nullKind, true
			}
			return literalKind, true
		}
	}
	if rest == "" || rest[0] != '-' && (rest[0] < '0' || rest[0] > '9') {
		return nullKind, false
	}
	p.pos += len(rest) - len(strings.TrimLeft(rest, "0123456789+-.eE"))
	return literalKind, true
}
