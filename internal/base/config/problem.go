package config

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// maxShown is how many problems an Error prints.
const maxShown = 50

// Error lists everything wrong with a configuration, in the order of its lines.
// It never holds a secret, so it is safe to log and to show.
type Error struct {
	Problems []Problem
}

func (e *Error) Error() string {
	var lines []string
	for _, p := range e.Problems[:min(len(e.Problems), maxShown)] {
		lines = append(lines, p.String())
	}
	if more := len(e.Problems) - maxShown; more > 0 {
		lines = append(lines, fmt.Sprintf("and %d more problems", more))
	}
	return strings.Join(lines, "\n")
}

// Problem is one thing wrong or doubtful.
type Problem struct {
	File    string // Empty for flags and the environment.
	Line    int    // Zero for the file as a whole.
	Field   string // Such as targets[prod].model, or a flag and its variable.
	Message string // The cause, then the remedy.
}

func (p Problem) String() string {
	place := p.File
	if p.Line > 0 {
		place = fmt.Sprintf("%s:%d", p.File, p.Line)
	}
	parts := slices.DeleteFunc([]string{place, p.Field, p.Message}, func(s string) bool { return s == "" })
	return strings.Join(parts, ": ")
}

// problemList gathers problems. Text that many targets share, through defaults
// or an anchor, is reported once.
type problemList struct {
	list []Problem
	seen map[occurrence]bool
}

type occurrence struct {
	line, column   int
	label, message string
}

func (l *problemList) add(n *node, message string) {
	at := occurrence{n.line, n.column, n.label, message}
	if l.seen[at] {
		return
	}
	if l.seen == nil {
		l.seen = map[occurrence]bool{}
	}
	l.seen[at] = true
	p := Problem{Line: n.line, Field: n.path(), Message: message}
	if n.label == "" {
		p.File = n.source.name
	}
	l.list = append(l.list, p)
}

func (l *problemList) sorted() []Problem {
	slices.SortStableFunc(l.list, func(a, b Problem) int { return cmp.Compare(a.Line, b.Line) })
	return l.list
}
