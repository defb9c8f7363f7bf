package config

import (
	"slices"
	"strings"
)

// field is one known key of a mapping, bound to the place its value goes.
type field struct {
	name, doc string
	schema    schema
	read      func(*node)
	missing   string // The remedy when a required field is left out.
	secrecy   secrecy
}

func bind[T any](name string, to *T, f form[T], doc string) field {
	return field{name: name, doc: doc, schema: f.schema, read: func(n *node) { *to = f.read(n) }}
}

func (f field) required(remedy string) field {
	f.missing = remedy
	return f
}

// secret gives f a twin, name_file, and lets LoadOffline do without it.
func (f field) secret() field {
	f.secrecy = onlineSecret
	return f
}

// storageSecret is secret for what even LoadOffline needs.
func (f field) storageSecret() field {
	f.secrecy = storageSecret
	return f
}

// section makes the form of a mapping with known keys. Reading begins with a
// copy of defaults, and ends with finish, if given, for rules across fields.
func section[T any](defaults T, fields func(*T) []field, finish func(*node, *T)) form[T] {
	return form[T]{sectionSchema(fields(new(T))), func(n *node) T {
		value := defaults
		if n.readFields(fields(&value)) && finish != nil {
			finish(n, &value)
		}
		return value
	}}
}

// keyed makes the form of a mapping from known words to values of one form.
func keyed[K ~string, V any](keys []K, value form[V], doc string) form[map[K]V] {
	fields := func(values map[K]V) (fields []field) {
		for _, k := range keys {
			fields = append(fields, field{name: string(k), doc: doc, schema: value.schema, read: func(n *node) { values[k] = value.read(n) }})
		}
		return fields
	}
	return form[map[K]V]{sectionSchema(fields(nil)), func(n *node) map[K]V {
		values := map[K]V{}
		n.readFields(fields(values))
		return values
	}}
}

// readFields reports whether n was a mapping.
func (n *node) readFields(fields []field) bool {
	var names []string
	for _, f := range fields {
		names = append(names, f.name)
		if f.secrecy != public {
			names = append(names, twin(f.name))
		}
	}
	if n.shape != mapping {
		n.fail("must be a mapping; write field: value, with a space after the colon, for fields such as %s", strings.Join(names[:min(4, len(names))], ", "))
		return false
	}
	for _, c := range n.children {
		if !slices.Contains(names, c.key) {
			n.failUnknown(c, names)
		}
	}
	for _, f := range fields {
		if c := n.find(f); c != nil {
			f.read(c)
		} else if f.missing != "" {
			n.require(f.name, f.missing)
		}
	}
	return true
}

// require reports a field that is left out, unless it was only misspelt.
func (n *node) require(key, remedy string) {
	if n.get(key) == nil && !n.misspelt(key) {
		n.fail("%s is missing; %s", key, remedy)
	}
}

// find returns the node that f is to be read from, or nil if it is not set.
func (n *node) find(f field) *node {
	// A bare "alerts:" is what commenting out a list leaves. A bare "key:" is a slip.
	given := func(c *node) bool {
		return c != nil && c.shape != null && (c.shape != blank || f.schema.allows("string"))
	}
	inline, file := n.entry(f.name), n.entry(twin(f.name))
	if !given(inline) {
		inline = nil
	} else {
		inline.secrecy = f.secrecy
	}
	if f.secrecy == public || !given(file) {
		return inline
	}
	file.secrecy, file.fromFile = f.secrecy, true
	switch {
	case inline == nil:
		return file
	case inline.shape == mapping && file.shape == mapping:
		both := *inline
		both.children = slices.Concat(inline.children, file.children)
		return &both
	default:
		file.fail("%s is set too, on line %d; keep one of the two", f.name, inline.line)
		return inline
	}
}
