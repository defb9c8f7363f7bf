package endpoint

import (
	"fmt"
	"net/url"
	"path"
	"regexp"
	"strings"

	"crosstalk/canary"
)

// Vertex AI serves Gemini and Claude in their makers' formats, under a project's path
// and to access tokens. A base URL ends in the publisher.
var (
	vertexGeminiFormat = onVertex("google", format{
		api:       canary.VertexGemini,
		dialect:   postsJSON(vertexGemini{}),
		operation: geminiFormat.operation,
	})
	vertexAnthropicFormat = onVertex("anthropic", format{
		api:       canary.VertexAnthropic,
		dialect:   postsJSON(vertexAnthropic{}),
		header:    anthropicFormat.header,
		quirks:    anthropicFormat.quirks,
		operation: regexp.MustCompile(`/models/[^/]+:(rawPredict|streamRawPredict)$`),
	})
)

var vertexLocation = regexp.MustCompile(`/projects/[^/]+/locations/[^/]+$`)

func onVertex(publisher string, f format) format {
	ending := "/publishers/" + publisher
	f.window, f.vendorOnly = untoldWindow, true
	f.home = regexp.MustCompile(ending + `$`)
	f.completePath = func(base string, _ map[string]string) string {
		if strings.HasPrefix(base, "/projects/") {
			base = "/v1" + base
		}
		return strings.TrimSuffix(base, ending) + ending
	}
	f.settleQuery = func(base string, query map[string]string) error {
		if location, ok := strings.CutSuffix(base, ending); !ok || !vertexLocation.MatchString(location) {
			return fmt.Errorf("the URL must name a project and a location, and no publisher but %s; "+
				"write it like https://aiplatform.googleapis.com/v1/projects/PROJECT/locations/global", publisher)
		}
		return geminiQuery(base, query)
	}
	return f
}

// vertexModel takes the publisher off a name such as publishers/google/models/gemini-2.5-flash.
func vertexModel(model string) string { return path.Base(model) }

type vertexGemini struct{ gemini }

func (v vertexGemini) request(q question) (string, object) {
	q.model = vertexModel(q.model)
	return v.gemini.request(q)
}

// vertexAnthropic has the model in the path, and the version in the body.
type vertexAnthropic struct{ anthropic }

func (v vertexAnthropic) request(q question) (string, object) {
	_, body := v.anthropic.request(q)
	delete(body, "model")
	body["anthropic_version"] = "vertex-2023-10-16"
	method := ":rawPredict"
	if q.Stream {
		method = ":streamRawPredict"
	}
	return "/models/" + url.PathEscape(vertexModel(q.model)) + method, body
}
