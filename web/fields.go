package web

import (
	"reflect"
	"strings"

	"crosstalk/canary"
	"crosstalk/internal/base/config"
)

// field is a struct's field as JSON and forms know it.
type field struct {
	reflect.StructField
	name     string
	required bool
}

// fieldsOf lists a struct's fields, with those of embedded structs in their place.
func fieldsOf(t reflect.Type) []field {
	var fields []field
	for _, f := range reflect.VisibleFields(t) {
		name, options, _ := strings.Cut(f.Tag.Get("json"), ",")
		if !f.IsExported() || name == "-" || f.Anonymous {
			continue
		}
		if name == "" {
			name = f.Name
		}
		fields = append(fields, field{f, name, !strings.Contains(options, "omit")})
	}
	return fields
}

// choicesOf lists the values of a type that has only a few, and is nil for others.
func choicesOf(t reflect.Type) []string {
	switch reflect.Zero(t).Interface().(type) {
	case canary.Verdict:
		return texts(canary.Verdicts())
	case canary.Kind:
		return texts(canary.Kinds())
	case canary.Scenario:
		return texts(canary.Scenarios())
	case canary.Status:
		return texts(canary.Statuses())
	case canary.EventType:
		return texts(canary.EventTypes())
	case canary.Severity:
		return texts([]canary.Severity{canary.Critical, canary.Warning})
	case config.Role:
		return texts(roles)
	}
	if chooser, ok := reflect.Zero(t).Interface().(interface{ choices() []string }); ok {
		return chooser.choices()
	}
	return nil
}

func texts[T ~string](values []T) []string {
	all := make([]string, len(values))
	for i, v := range values {
		all[i] = string(v)
	}
	return all
}

// list makes an empty list encode as [], not null.
func list[T any](items []T) []T {
	if items == nil {
		return []T{}
	}
	return items
}
