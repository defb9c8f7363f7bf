package sim

import (
	"fmt"
	"strconv"
	"strings"
)

// azure is, beside the engines, a way to word the OpenAI-compatible routes.
const azure = "azure"

// azureAPI is one of OpenAI's APIs at Azure's paths, with Azure's key header.
type azureAPI struct {
	api
	x *exchange
}

func (s *Server) routeAzure() {
	for _, base := range []string{"/openai/v1", "/openai/deployments/{deployment}"} {
		s.route("POST "+base+"/chat/completions", func(x *exchange) api { return newAzure(x, newChat(x, azure)) })
		s.route("POST "+base+"/completions", func(x *exchange) api {
			return newAzure(x, &completionsAPI{compat{exchange: x, engine: azure}})
		})
	}
	s.routeResponses("/openai/v1")
	s.routeResponses("/openai")
}

func newAzure(x *exchange, inner api) api {
	x.w.Header().Set("Apim-Request-Id", fmt.Sprintf("%s-%s-%s-%s-%s", x.id[:8], x.id[8:12], x.id[12:16], x.id[16:20], x.id[20:]))
	return azureAPI{inner, x}
}

func (a azureAPI) key() string { return firstKey(a.x.r, "Api-Key") }

func (a azureAPI) parse(body []byte) *failure {
	if a.x.r.PathValue("deployment") != "" && a.x.r.URL.Query().Get("api-version") == "" {
		return notFoundf("Resource not found")
	}
	return a.api.parse(body)
}

// begin opens a chat with the content filter's verdict, in a chunk with no choices.
func (a azureAPI) begin() {
	if strings.HasSuffix(a.x.r.URL.Path, "/chat/completions") {
		a.x.event("", object{
			"id": "", "object": "", "created": 0, "model": "", "choices": []any{},
			"prompt_filter_results": []object{{"prompt_index": 0, "content_filter_results": object{}}},
		})
	}
	a.api.begin()
}

func azureError(f *failure, message string) object {
	return object{"error": object{"code": strconv.Itoa(f.status), "message": message}}
}
