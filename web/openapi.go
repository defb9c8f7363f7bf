package web

import (
	"cmp"
	"net/http"
	"reflect"
	"strings"
	"time"

	"crosstalk/canary"
	"crosstalk/canary/prompt"
	"crosstalk/internal/base/version"
	"crosstalk/store"
)

type object = map[string]any

// describeAPI serves the OpenAPI description, made from the operations and the
// types that they take and give.
func (c *call) describeAPI() error {
	named, paths := schemas{}, map[string]object{}
	for _, op := range operations() {
		if paths[op.path] == nil {
			paths[op.path] = object{}
		}
		paths[op.path][strings.ToLower(op.method)] = named.operation(op)
	}
	return c.json(http.StatusOK, object{
		"openapi": "3.1.0",
		"info": object{
			"title": "Crosstalk", "version": version.String(),
			"description": "Times are RFC 3339, in UTC. Each operation names the least role that it needs in x-role.",
		},
		"servers":  []object{{"url": c.base + apiPrefix}},
		"security": []object{{"token": []string{}}, {}},
		"paths":    paths,
		"components": object{
			"securitySchemes": object{"token": object{"type": "http", "scheme": "bearer"}},
			"schemas":         named,
		},
	})
}

// schemas holds the schemas of named structs, by name.
type schemas map[string]object

func (s schemas) operation(op operation) object {
	asJSON := func(t reflect.Type) object { return object{"application/json": object{"schema": s.of(t)}} }
	result := object{op.file: object{}}
	if op.file == "" {
		result = asJSON(op.out)
	}
	parameters := []object{}
	for name, kind := range map[string]string{"id": "integer", "name": "string"} {
		if strings.Contains(op.path, "{"+name+"}") {
			parameters = append(parameters, object{"name": name, "in": "path", "required": true, "schema": object{"type": kind}})
		}
	}
	described := object{
		"operationId": op.id, "summary": op.summary, "x-role": op.role,
		"responses": object{
			"200":     object{"description": "Done.", "content": result},
			"default": object{"description": "Refused or failed.", "content": asJSON(reflect.TypeFor[problem]())},
		},
	}
	required := false
	for _, f := range fieldsOf(op.in) {
		if op.method == http.MethodGet {
			parameters = append(parameters, object{"name": f.name, "in": "query", "required": f.required, "schema": s.field(f)})
			continue
		}
		required = required || f.required
		described["requestBody"] = object{"required": required, "content": asJSON(op.in)}
	}
	described["parameters"] = parameters
	return described
}

func (s schemas) field(f field) object {
	schema := s.of(f.Type)
	if doc := f.Tag.Get("doc"); doc != "" {
		schema["description"] = doc
	}
	return schema
}

func (s schemas) of(t reflect.Type) object {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	switch t {
	case reflect.TypeFor[time.Time]():
		return object{"type": "string", "format": "date-time"}
	case reflect.TypeFor[time.Duration]():
		return object{"type": "integer", "description": "In nanoseconds."}
	case reflect.TypeFor[[]byte]():
		return object{"type": "string", "contentEncoding": "base64"}
	}
	switch t.Kind() {
	case reflect.String:
		if choices := choicesOf(t); choices != nil {
			return object{"type": "string", "enum": choices}
		}
		return object{"type": "string"}
	case reflect.Bool:
		return object{"type": "boolean"}
	case reflect.Float64:
		return object{"type": "number"}
	case reflect.Slice:
		return object{"type": "array", "items": s.of(t.Elem())}
	case reflect.Map:
		return object{"type": "object", "additionalProperties": s.of(t.Elem())}
	case reflect.Struct:
		return s.reference(t)
	default:
		return object{"type": "integer"}
	}
}

// schemaNames renames the types whose names are clear only inside their packages.
var schemaNames = map[reflect.Type]string{
	reflect.TypeFor[canary.Delivery](): "PromptDelivery",
	reflect.TypeFor[prompt.Spec]():     "PromptSpec",
	reflect.TypeFor[store.Delivery]():  "AlertDelivery",
}

func (s schemas) reference(t reflect.Type) object {
	name := cmp.Or(schemaNames[t], capitalise(t.Name()))
	if s[name] == nil {
		properties, required := object{}, []string{}
		s[name] = object{"type": "object", "properties": properties}
		for _, f := range fieldsOf(t) {
			if properties[f.name] = s.field(f); f.required {
				required = append(required, f.name)
			}
		}
		s[name]["required"] = required
	}
	return object{"$ref": "#/components/schemas/" + name}
}
