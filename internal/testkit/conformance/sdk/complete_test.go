package sdk

import (
	"reflect"
	"slices"
	"strings"
	"testing"
)

// unmodelled are required fields about vendors' features that the simulator does
// not have, and leaves out. Crosstalk reads none of them.
var unmodelled = []string{
	"Response.AccessPrograms",
	"Message.Container", "Message.Diagnostics", "Message.StopDetails", "Delta.Container", "Delta.StopDetails",
	"Usage.CacheCreation", "Usage.InferenceGeo", "Usage.ServerToolUse", "Usage.ServiceTier", "Usage.Speed",
	"Message.Usage.OutputTokensDetails", "MessageDeltaEvent.Usage.OutputTokensDetails",
}

func isUnmodelled(path string) bool {
	return slices.ContainsFunc(unmodelled, func(name string) bool { return strings.HasSuffix(path, name) })
}

// wantComplete fails the test if a value decoded by OpenAI's or Anthropic's SDK
// lacked a field that the SDK marks as required, or had one of the wrong type.
func wantComplete(t *testing.T, value any) {
	t.Helper()
	var walk func(v reflect.Value, path string)
	walk = func(v reflect.Value, path string) {
		if v.Kind() == reflect.Slice {
			for i := range v.Len() {
				walk(v.Index(i), path)
			}
		}
		if v.Kind() != reflect.Struct || !v.FieldByName("JSON").IsValid() {
			return
		}
		for field, member := range v.Fields() {
			meta := v.FieldByName("JSON").FieldByName(field.Name)
			if !meta.IsValid() || !meta.CanInterface() || strings.Contains(field.Tag.Get("json"), "inline") {
				continue
			}
			state, ok := meta.Interface().(interface {
				Valid() bool
				Raw() string
			})
			switch name := path + "." + field.Name; {
			case !ok, state.Raw() == "null":
			case state.Valid():
				walk(member, name)
			case state.Raw() != "":
				t.Errorf("%s has the wrong type: %s", name, state.Raw())
			case strings.Contains(field.Tag.Get("api"), "required") && !isUnmodelled(name):
				t.Errorf("%s is required, and missing", name)
			}
		}
	}
	v := reflect.Indirect(reflect.ValueOf(value))
	walk(v, v.Type().Name())
}
