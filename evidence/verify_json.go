package evidence

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
)

// jsonDifference describes the first place at which two JSON texts differ in
// meaning, or returns "".
func jsonDifference(got, want []byte) string {
	var g, w any
	if json.Unmarshal(got, &g) != nil || json.Unmarshal(want, &w) != nil {
		return "it is not JSON"
	}
	// Of two fields with one name Go keeps the last, and other readers the first.
	if again, _ := json.Marshal(g); countTokens(again) != countTokens(got) {
		return "it gives a field twice"
	}
	return difference("", g, w)
}

func countTokens(text []byte) int {
	d := json.NewDecoder(bytes.NewReader(text))
	for n := 0; ; n++ {
		if _, err := d.Token(); err != nil {
			return n
		}
	}
}

func difference(path string, got, want any) string {
	switch w := want.(type) {
	case map[string]any:
		if g, ok := got.(map[string]any); ok {
			for _, key := range distinct(slices.AppendSeq(slices.Collect(maps.Keys(w)), maps.Keys(g))) {
				if d := difference(path+"."+key, g[key], w[key]); d != "" {
					return d
				}
			}
			return ""
		}
	case []any:
		if g, ok := got.([]any); ok && len(g) == len(w) {
			for i := range w {
				if d := difference(fmt.Sprintf("%s[%d]", path, i), g[i], w[i]); d != "" {
					return d
				}
			}
			return ""
		}
	}
	if reflect.DeepEqual(got, want) {
		return ""
	}
	return fmt.Sprintf("%s is %s, and they give %s", path, brief(got), brief(want))
}

func brief(v any) string {
	switch v := v.(type) {
	case nil:
		return "nothing"
	case []any:
		return fmt.Sprintf("a list of %d", len(v))
	case map[string]any:
		return "an object"
	default:
		text, _ := json.Marshal(v) // It came from JSON.
		return fmt.Sprintf("%.80s", text)
	}
}
