package sim

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"
)

// addTurn appends a message, or an input item, of any API. Its images come first.
func (r *request) addTurn(turn any) {
	role, start := roleOf(turn), len(r.prompt)
	for _, data := range imagesOf(turn) {
		from := len(r.prompt)
		text, err := readImage(data)
		r.prompt.add(role, text)
		r.images, r.badImage = append(r.images, [2]int{from, len(r.prompt)}), r.badImage || err != nil
	}
	r.prompt.add(role, turn)
	if role == "user" {
		r.lastTurn = r.prompt[start:]
	}
}

// imagesOf returns each image in a turn, as base64 or a URL.
func imagesOf(content any) (images []string) {
	switch v := content.(type) {
	case []any:
		for _, block := range v {
			images = append(images, imagesOf(block)...)
		}
	case object:
		listed, _ := v["images"].([]any)
		inBlock := firstOf(dig(v, "image_url", "url"), v["image_url"], dig(v, "source", "data"), dig(v, "inlineData", "data"), dig(v, "inline_data", "data"),
			dig(v, "image", "source", "bytes"))
		for _, image := range append(listed, inBlock) {
			if data, ok := image.(string); ok {
				images = append(images, data)
			}
		}
		images = append(images, imagesOf(firstOf(v["content"], v["parts"]))...)
	}
	return images
}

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
		for _, field := range []string{
			"text", "content", "parts", "output", "tool_calls", "function",
			"functionCall", "function_call", "functionResponse", "function_response", "toolUse", "toolResult",
		} {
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
