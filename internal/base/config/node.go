package config

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// node is one value of a configuration, with aliases and merges expanded. It
// knows where it was written, so that it can report its own problems.
type node struct {
	source   *source
	parent   *node
	key      string // In a mapping.
	index    int    // In a list.
	label    string // Replaces file and path for a flag or variable, whose text is literal.
	line     int
	column   int
	shape    shape
	text     string
	bare     bool // A scalar without quotes.
	loose    bool // A key with no colon after it.
	children []*node

	secrecy  secrecy // Applies to everything below.
	fromFile bool    // Scalars here and below name files that hold the values.
	template bool    // Scalars here and below may hold an application's placeholders.
	unusable bool    // It has a problem, or is a secret that LoadOffline did without.
	spares   bool    // Its value is from a target's file, and LoadToServe keeps its problem as trouble.
	trouble  string
	meant    string // The known field that an unknown key resembles.
}

type shape int

const (
	blank shape = iota // Nothing after the colon.
	null               // An explicit null, which stands for the built-in default.
	scalar
	list
	mapping
)

type secrecy int

const (
	public        secrecy = iota
	onlineSecret          // Needed only to probe, alert or serve.
	storageSecret         // Needed to open the database.
)

// fail reports a problem. A message says the cause, then the remedy, and never
// quotes a value: a secret may have been pasted anywhere.
func (n *node) fail(format string, args ...any) {
	if n.unusable = true; n.spares {
		n.spare(fmt.Sprintf(format, args...))
	} else if !n.source.gaveUp() {
		n.source.problems.add(n, fmt.Sprintf(format, args...))
	}
}

func (n *node) warn(format string, args ...any) {
	n.source.warnings.add(n, fmt.Sprintf(format, args...))
}

// usable reports whether n and all below it were read. Checks across fields
// look at usable ones only, so that one mistake gives one problem.
func (n *node) usable() bool {
	return n == nil || !n.unusable && !slices.ContainsFunc(n.children, func(c *node) bool { return !c.usable() })
}

// entry returns the mapping's entry under key, empty or not, or nil.
func (n *node) entry(key string) *node {
	if n == nil || n.shape != mapping {
		return nil
	}
	if i := slices.IndexFunc(n.children, func(c *node) bool { return c.key == key }); i >= 0 {
		return n.children[i]
	}
	return nil
}

// get returns the entry that gives a field its value, inline or from a file, or nil.
func (n *node) get(key string) *node {
	if c := n.entry(key); c != nil && (!c.empty() || c.unusable) {
		return c
	}
	if c := n.entry(key + fileSuffix); c != nil && c.fromFile {
		return c
	}
	return nil
}

// at returns the field's entry, or n if there is none: the place to report it.
func (n *node) at(key string) *node {
	if c := n.get(key); c != nil {
		return c
	}
	return n
}

func (n *node) empty() bool { return n.shape == blank || n.shape == null }

// items returns a list's items. Any other value stands for a list of one.
func (n *node) items() []*node {
	switch {
	case n == nil || n.empty():
		return nil
	case n.shape == list:
		return n.children
	default:
		return []*node{n}
	}
}

// wordsPattern matches what is written like a field's name, and unlike a credential.
var wordsPattern = regexp.MustCompile(`^[A-Za-z_. -]{1,40}[0-9]?$`)

// path names n as in targets[prod].tenants[0].key. It leaves out a key that may
// be a stray secret, as in {key:sk-1} and {name: a, sk-1}.
func (n *node) path() string {
	switch {
	case n.label != "" || n.parent == nil:
		return n.label
	case n.parent.shape == list:
		if name := n.entry("name"); name != nil && namePattern.MatchString(name.text) {
			return fmt.Sprintf("%s[%s]", n.parent.path(), name.text)
		}
		return fmt.Sprintf("%s[%d]", n.parent.path(), n.index)
	case !wordsPattern.MatchString(n.key) || n.loose:
		return n.parent.path()
	default:
		return strings.TrimPrefix(n.parent.path()+"."+n.key, ".")
	}
}

// size counts n and everything below it, in the units of maxValues.
func (n *node) size() int {
	total := weight(n.text)
	for _, c := range n.children {
		total += c.size()
	}
	return total
}
