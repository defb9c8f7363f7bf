package config

import "fmt"

// LoadToServe is Load for a server, which must not let one target stop the others. A
// target whose secret is in a file that is missing, empty or wrong gets a Trouble in
// place of an error. That file is among Files, so that mending it is noticed.
func LoadToServe(path string) (*Config, error) { return load(path, toServe) }

// ofTarget reports whether n is a setting of a target, or a default for one.
func (n *node) ofTarget() bool {
	for n.parent != nil && n.parent.parent != nil {
		n = n.parent
	}
	return n.key == "targets" || n.key == "defaults"
}

// failBy is fail for a problem that lies in the values at or below origin.
func (n *node) failBy(origin *node, format string, args ...any) {
	if origin.first(func(c *node) bool { return c.spares }) == nil {
		n.fail(format, args...)
		return
	}
	n.spare(fmt.Sprintf(format, args...))
}

// spare keeps a problem for the targets that n belongs to, and spares the others.
func (n *node) spare(message string) {
	n.unusable = true
	n.trouble = fmt.Sprintf("Nothing is sent until a secret's file is mended. %s: %s.", n.path(), message)
}

// troubleOf returns the first trouble in a target's settings, or "".
func troubleOf(target *node) string {
	if n := target.first(func(c *node) bool { return c.trouble != "" }); n != nil {
		return n.trouble
	}
	return ""
}

// first returns the first node at or below n that matches, or nil.
func (n *node) first(match func(*node) bool) (found *node) {
	if n == nil || match(n) {
		return n
	}
	for _, c := range n.children {
		if found = c.first(match); found != nil {
			break
		}
	}
	return found
}
