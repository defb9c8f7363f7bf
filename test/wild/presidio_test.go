//go:build wild

package wild

import (
	"encoding/json"
	"net/http"
	"regexp"
	"slices"
	"testing"
)

// personName is cruder than Presidio's recogniser: any two capitalised words.
var personName = regexp.MustCompile(`\b[A-Z][a-z]+ [A-Z][a-z]+\b`)

// startPresidio stands in for Presidio's analyzer and anonymizer. It keeps no state,
// and its offsets count bytes, which is right for ASCII.
func startPresidio(t *testing.T) string {
	return serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var request struct{ Text string }
		if err := json.NewDecoder(r.Body).Decode(&request); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		const mask = "<PERSON>"
		found, masked, shift := []fields{}, []fields{}, 0
		for _, at := range personName.FindAllStringIndex(request.Text, -1) {
			found = append(found, fields{"entity_type": "PERSON", "start": at[0], "end": at[1], "score": 0.85})
			// The anonymizer gives places in the masked text, last first.
			start := at[0] + shift
			masked = append(masked, fields{"entity_type": "PERSON", "start": start, "end": start + len(mask), "text": mask, "operator": "replace"})
			shift += len(mask) - (at[1] - at[0])
		}
		slices.Reverse(masked)

		var reply any = found
		if r.URL.Path == "/anonymize" {
			reply = fields{"text": personName.ReplaceAllLiteralString(request.Text, mask), "items": masked}
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(reply) // LiteLLM may have gone.
	}))
}
