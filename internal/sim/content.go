package sim

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"
)

// addTurn appends a message, or an input item, of any API.
func (p *prompt) addTurn(turn any) { p.add(roleOf(turn), turn) }

func roleOf(turn any) string {
	role, _ := dig(turn, "role").(string)
	kind, _ := dig(turn, "type").(string)
	return cmp.Or(role, map[string]string{"function_call": "assistant", "function_call_output": "tool"}[kind], "user")
}

// textOf returns what the model reads of a turn or a content block, tool calls
// and their results included.
func textOf(content any) string {
	var texts []string
	switch v := content.(type) {
	case string:
		return v
	case []any:
		for _, block := range v {
			texts = append(texts, textOf(block))
		}
	case object:
		for _, field := range []string{"text", "content", "parts", "output", "tool_calls", "function", "functionCall", "functionResponse"} {
			texts = append(texts, textOf(v[field]))
		}
		for _, field := range []string{"arguments", "input", "args", "response"} {
			texts = append(texts, outline(decoded(v[field])))
		}
	}
	return strings.Join(slices.DeleteFunc(texts, func(text string) bool { return text == "" }), "\n")
}

// decoded unpacks JSON that came as a string, as OpenAI's tool arguments do.
func decoded(value any) any {
	var inner any
	if text, ok := value.(string); ok && json.Unmarshal([]byte(text), &inner) == nil {
		return inner
	}
	return value
}

// outline writes decoded JSON, one name or string to a line.
func outline(value any) string {
	var lines []string
	var walk func(any)
	walk = func(value any) {
		switch v := value.(type) {
		case string:
			lines = append(lines, v)
		case []any:
			for _, item := range v {
				walk(item)
			}
		case object:
			for _, name := range slices.Sorted(maps.Keys(v)) {
				lines = append(lines, name)
				walk(v[name])
			}
		}
	}
	walk(value)
	return strings.Join(lines, "\n")
}
