package sim

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
)

// asJSON lays the answer out as an object that fits schema. A value goes to the
// property named like its label, and the rest go together to the first property
// left that takes text.
func (a answer) asJSON(schema object) string {
	properties, _ := schema["properties"].(object)
	if len(properties) == 0 {
		properties = object{}
		for _, label := range a.labels {
			properties[strings.ReplaceAll(label, " ", "_")] = nil
		}
	}
	names := slices.Sorted(maps.Keys(properties))
	open := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !takesText(properties[name]) })

	texts := map[string][]string{}
	var rest []string
	for i, label := range a.labels {
		if j := slices.IndexFunc(open, func(name string) bool { return sameName(name, label) }); j >= 0 {
			texts[open[j]] = append(texts[open[j]], a.values[i])
		} else {
			rest = append(rest, a.values[i])
		}
	}
	if len(open) > 0 {
		name := open[max(0, slices.IndexFunc(open, func(name string) bool { return texts[name] == nil }))]
		texts[name] = append(texts[name], rest...)
	}

	fields := object{}
	for _, name := range names {
		fields[name] = instance(properties[name], a.repeat(strings.Join(texts[name], ", ")))
	}
	return string(encode(fields))
}

func sameName(property, label string) bool {
	squeeze := strings.NewReplacer("_", "", "-", "", " ", "")
	return strings.EqualFold(squeeze.Replace(property), squeeze.Replace(label))
}

func takesText(schema any) bool {
	const sample = "\x00"
	return strings.Contains(string(encode(instance(schema, sample))), `\u0000`)
}

// instance returns a value that fits schema, holding text if there is room for it.
func instance(schema any, text string) any {
	if fixed := dig(schema, "const"); fixed != nil {
		return fixed
	}
	if choices, _ := dig(schema, "enum").([]any); len(choices) > 0 {
		return choices[0]
	}
	kind, _ := dig(schema, "type").(string)
	switch strings.ToLower(kind) { // Gemini spells types in capitals.
	case "integer", "number":
		return 0
	case "boolean":
		return false
	case "null":
		return nil
	case "array":
		return []any{instance(dig(schema, "items"), text)}
	case "object":
		fields := object{}
		properties, _ := dig(schema, "properties").(object)
		for name, property := range properties {
			fields[name] = instance(property, text)
		}
		return fields
	default:
		return text
	}
}

// encode marshals values that were decoded from JSON or written as literals,
// which cannot fail.
func encode(value any) []byte {
	data, _ := json.Marshal(value)
	return data
}
