package config

import (
	"maps"
	"slices"
)

// schema is a piece of JSON Schema. Each has a "type" list. Numbers and switches
// allow strings too, because of 128k and ${VAR}.
type schema map[string]any

func typed(types ...string) schema { return schema{"type": types} }

func (s schema) types() []string { return s["type"].([]string) }

func (s schema) allows(jsonType string) bool { return slices.Contains(s.types(), jsonType) }

func (s schema) with(key string, value any) schema {
	s = maps.Clone(s)
	s[key] = value
	return s
}

func enumSchema(words []string) schema {
	return typed("string").with("anyOf", []schema{{"enum": words}, {"pattern": `\$\{`}})
}

// unionSchema joins schemas of different types, whose keywords cannot clash.
func unionSchema(a, b schema) schema {
	union := a.with("type", slices.Concat(a.types(), b.types()))
	for key, value := range b {
		if key != "type" {
			union[key] = value
		}
	}
	return union
}

// listSchema also allows a lone scalar. A lone mapping is read too, but editors
// are told to expect the list.
func listSchema(item schema) schema {
	if item.allows("object") {
		return typed("array").with("items", item)
	}
	return unionSchema(typed("array").with("items", item), typed(item.types()...))
}

func sectionSchema(fields []field) schema {
	properties := schema{}
	s := schema{"type": []string{"object"}, "properties": properties, "additionalProperties": false}
	var required []string
	for _, f := range fields {
		property := f.schema.with("description", f.doc)
		if f.missing == "" {
			property["type"] = append(slices.Clone(f.schema.types()), "null")
		} else if f.secrecy == public {
			required = append(required, f.name)
		}
		properties[f.name] = property
		if f.secrecy != public {
			properties[twin(f.name)] = property.with("description", "As "+f.name+", with each value read from the file at this path.")
		}
	}
	if required != nil {
		s["required"] = required
	}
	return s
}
