package store

import "strconv"

// bindings collects a query's arguments.
type bindings []any

// bind adds an argument and returns its placeholder.
func (b *bindings) bind(value any) string {
	*b = append(*b, value)
	return "$" + strconv.Itoa(len(*b))
}

// conjunction continues a WHERE clause with the filters that are set.
type conjunction struct {
	text string
	bindings
}

// and adds a test, which ends where its value goes.
func (c *conjunction) and(set bool, test string, value any) {
	if set {
		c.text += " AND " + test + " " + c.bind(value)
	}
}

// among adds that a column holds one of the values, if there are any.
func (c *conjunction) among(column string, values []any) {
	if len(values) > 0 {
		c.text += " AND " + column + " IN (" + placeholders(len(c.bindings)+1, len(values)) + ")"
		c.bindings = append(c.bindings, values...)
	}
}
