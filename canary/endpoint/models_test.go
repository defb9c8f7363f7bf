package endpoint

import (
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"crosstalk/canary"
)

func TestModelsAreReadFromEveryPage(t *testing.T) {
	full := strings.Repeat(`{"name": "a"},`, workersPageSize-1) + `{"name": "a"}`
	for api, c := range map[canary.API]struct{ first, next, second string }{
		canary.OpenAIChat:   {first: `{"data": [{"id": "a"}, {"id": 7}, {"id": "b"}]}`},
		canary.OllamaNative: {first: `{"models": [{"name": "a"}, {"name": "b"}]}`},
		canary.Anthropic:    {`{"data": [{"id": "a"}], "has_more": true, "last_id": "a"}`, "after_id=a", `{"data": [{"id": "b"}]}`},
		canary.WorkersAI:    {`{"result": [` + full + `]}`, "&page=2", `{"result": [{"name": "b"}]}`},
		canary.Gemini: {
			`{"models": [{"name": "models/a"}, {"name": "models/e", "supportedGenerationMethods": ["embedContent"]}], "nextPageToken": "t"}`,
			"pageToken=t", `{"models": [{"name": "models/b", "supportedGenerationMethods": ["generateContent"]}]}`,
		},
	} {
		broken := false
		client := clientFor(t, api, serve(t, func(w http.ResponseWriter, r *http.Request) {
			switch {
			case c.next == "" || !strings.Contains("&"+r.URL.RawQuery, c.next):
				_, _ = io.WriteString(w, c.first)
			case broken:
				w.WriteHeader(http.StatusBadGateway)
			default:
				_, _ = io.WriteString(w, c.second)
			}
		}))
		if names, err := client.Models(t.Context()); err != nil || !slices.Equal(slices.Compact(names), []string{"a", "b"}) {
			t.Errorf("%s: %q, %v", api, names, err)
		}
		if broken = c.next != ""; broken {
			if names, err := client.Models(t.Context()); err == nil {
				t.Errorf("%s: half a list passes for the whole: %q", api, names)
			}
		}
	}
}

func TestModelListThatCannotBeTrustedIsAnError(t *testing.T) {
	const key = "sk-0123456789abcdef"
	for body, want := range map[string]string{
		`<html>Sign in</html>`: "/models",
		`{"data": [{"id": "a"}], "has_more": true, "last_id": "a"}`: "past 20 pages",
		`{"data": [{"id": "for-` + key + `"}]}`:                     "holds one of the target's secrets",
	} {
		client := clientFor(t, canary.OpenAIChat, serve(t, canned(http.StatusOK, body)), func(t *canary.Target) { t.Tenants[0].Key = key })
		_, err := client.Models(t.Context())
		wantError(t, err, want)
	}
}
