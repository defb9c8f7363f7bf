package config

import (
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
)

// These bound the work that a small file can ask for through aliases and defaults.
const (
	maxValues = 500_000
	maxDepth  = 32
)

// weight is what a value counts towards maxValues: more than one if it is long.
func weight(text string) int { return 1 + len(text)/256 }

// spend counts values towards maxValues, and reports whether they fit.
func (s *source) spend(n *node, values int) bool {
	fitted := s.values <= maxValues
	s.values += values
	if fitted && s.values > maxValues {
		n.fail("with aliases and defaults expanded, the file holds over 500,000 values; nest fewer aliases, or split it between instances")
	}
	return s.values <= maxValues
}

// fill gives n the content of y.
func (n *node) fill(y *yaml.Node, depth int) {
	if y.Kind == yaml.AliasNode {
		y = y.Alias
	}
	if depth > maxDepth {
		n.source.values = maxValues + 1 // Stop here: every branch of a cycle would say the same.
		n.source.problems.add(&node{source: n.source, line: n.line}, "values are nested over 32 deep; check for an alias inside its own anchor")
	}
	if !n.source.spend(n, weight(y.Value)+weight(n.key)-1) {
		return
	}
	if y.Style&yaml.TaggedStyle != 0 && !strings.HasPrefix(y.Tag, "!!") {
		n.fail("YAML tags are not supported; put a value that starts with ! in quotes")
	}
	switch {
	case y.Kind == yaml.MappingNode:
		n.fillMapping(y, depth)
	case y.Kind == yaml.SequenceNode:
		n.shape = list
		for i, item := range y.Content {
			c := n.child(item)
			c.index = i
			c.fill(item, depth+1)
			n.children = append(n.children, c)
		}
	case y.Tag == "!!null" && y.Value == "":
		n.shape = blank
	case y.Tag == "!!null":
		n.shape = null
	default:
		n.shape, n.text, n.bare = scalar, y.Value, y.Style == 0
	}
}

func (n *node) child(at *yaml.Node) *node {
	return &node{source: n.source, parent: n, line: at.Line, column: at.Column}
}

var thousandsPattern = regexp.MustCompile(`^[0-9]{3}$`)

func (n *node) fillMapping(y *yaml.Node, depth int) {
	n.shape = mapping
	own := map[string]*node{}
	var merged []*node
	for pair := range slices.Chunk(y.Content, 2) {
		key, value := pair[0], pair[1]
		c := n.child(key)
		c.key = key.Value
		c.fill(value, depth+1)
		c.loose = c.shape == blank && !n.source.colonFollows(key)
		switch first := own[c.key]; {
		case n.source.values > maxValues:
			return
		case key.Kind != yaml.ScalarNode:
			c.key = ""
			c.fail("a field's name must be plain text; if this is a {{ template }}, render it first, and put a placeholder such as {{prompt}} in quotes")
		case c.loose && len(n.children) > 0 && thousandsPattern.MatchString(c.key):
			n.children[len(n.children)-1].fail(`is split at its commas, because it stands inside { }; put it in quotes, as in "1,048,576"`)
		case key.Tag == "!!merge":
			merged = append(merged, c.items()...)
		case first != nil:
			c.fail("is already set on line %d; keep one of the two", first.line)
		default:
			own[c.key] = c
			n.children = append(n.children, c)
		}
	}
	for _, from := range merged {
		if from.shape != mapping {
			from.fail("<< merges mappings only; give it an alias of one, such as *common")
			continue
		}
		for _, c := range from.children {
			if own[c.key] == nil && own[twin(c.key)] == nil {
				own[c.key], c.parent = c, n
				n.children = append(n.children, c)
			}
		}
	}
}

// colonFollows tells "key:" from a word that stands alone in a { } mapping.
func (s *source) colonFollows(key *yaml.Node) bool {
	if key.Line < 1 || key.Line > len(s.lines) {
		return false
	}
	line := s.lines[key.Line-1]
	return strings.Contains(line[:min(len(line), 4096)], key.Value+":")
}
