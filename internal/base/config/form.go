package config

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// A form is one way of writing a value: how to read it, and how the JSON Schema
// describes it. Deriving both from one table keeps them in step.
type form[T any] struct {
	schema schema
	// read reports problems on the node, and then returns what it has.
	read func(*node) T
}

// single makes the form of a scalar. Errors from parse are shown as they are.
func single[T any](s schema, parse func(string) (T, error)) form[T] {
	return form[T]{s, func(n *node) (value T) {
		text, ok := n.value()
		if !ok {
			return value
		}
		value, err := parse(text)
		if err != nil {
			n.fail("%v", err)
		}
		return value
	}}
}

// checked adds a rule to f, applied to values that were read without a problem.
func checked[T any](f form[T], check func(*node, T)) form[T] {
	return form[T]{f.schema, func(n *node) T {
		value := f.read(n)
		if n.usable() {
			check(n, value)
		}
		return value
	}}
}

// oneOf reads one of a few words, in any case.
func oneOf[T ~string](words ...T) form[T] {
	names := make([]string, len(words))
	for i, w := range words {
		names[i] = string(w)
	}
	return single(enumSchema(names), func(text string) (T, error) {
		if i := slices.Index(names, strings.ToLower(text)); i >= 0 {
			return words[i], nil
		}
		if guess := closest(text, names); guess != "" {
			return "", fmt.Errorf("is not a known value; did you mean %s?", guess)
		}
		return "", errors.New("is not a known value; use one of " + strings.Join(names, ", "))
	})
}

// listOf reads a list, or one item in its place. Its result lines up with items().
func listOf[T any](item form[T]) form[[]T] {
	return form[[]T]{listSchema(item.schema), func(n *node) (values []T) {
		for _, c := range n.items() {
			values = append(values, item.read(c))
		}
		return values
	}}
}

// mapOf reads a mapping whose keys the operator chooses.
func mapOf[K comparable, V any](key func(string) (K, error), value form[V]) form[map[K]V] {
	return form[map[K]V]{schema{"type": []string{"object"}, "additionalProperties": value.schema}, func(n *node) map[K]V {
		if n.shape != mapping {
			n.fail("must be a mapping; write name: value, with a space after the colon")
			return nil
		}
		values := map[K]V{}
		for _, c := range n.children {
			k, err := key(c.key)
			switch _, repeated := values[k]; {
			case c.loose:
				c.fail("%s", looseProblem)
			case err != nil:
				c.fail("%v", err)
			case repeated:
				c.fail("is set twice; keep one of the two")
			default:
				values[k] = value.read(c)
			}
		}
		return values
	}}
}

// either reads a mapping in the long form, and anything else in the short one.
func either[T any](short, long form[T]) form[T] {
	return form[T]{unionSchema(short.schema, long.schema), func(n *node) T {
		if n.shape == mapping {
			return long.read(n)
		}
		return short.read(n)
	}}
}

// distinctNames reports items whose names repeat. Case does not count, since
// names become file names.
func distinctNames[T any](items form[[]T], name func(T) string) form[[]T] {
	return form[[]T]{items.schema, func(n *node) []T {
		values := items.read(n)
		first := map[string]*node{}
		for i, c := range n.items() {
			folded := strings.ToLower(name(values[i]))
			if other := first[folded]; other == nil {
				first[folded] = c
			} else if folded != "" {
				c.at("name").fail("is already used on line %d; give each its own name", other.at("name").line)
			}
		}
		return values
	}}
}

// pointer is for a section whose absence means something.
func pointer[T any](f form[T]) form[*T] {
	return form[*T]{f.schema, func(n *node) *T { return new(f.read(n)) }}
}
