package sim

import (
	"cmp"
	"net/http"
	"strings"
)

// vertexVersion is what Claude on Vertex demands in the body.
const vertexVersion = "vertex-2023-10-16"

func (s *Server) routeVertex() {
	for _, version := range []string{"v1", "v1beta1"} {
		base := "POST /" + version + "/projects/{project}/locations/{location}/publishers"
		s.route(base+"/google/models/{call...}", func(x *exchange) api { return vertexGeminiAPI{&geminiAPI{exchange: x}} })
		s.route(base+"/anthropic/models/{call...}", func(x *exchange) api { return vertexClaudeAPI{&anthropicAPI{exchange: x}} })
	}
}

// vertexGeminiAPI is Gemini behind Vertex AI's front door, which takes access tokens.
type vertexGeminiAPI struct{ *geminiAPI }

func (v vertexGeminiAPI) key() string { return bearer(v.r) }

func (v vertexGeminiAPI) refusal(f *failure) (int, object) {
	if f.kind == unauthorized {
		return unauthenticated()
	}
	return v.geminiAPI.refusal(f)
}

// vertexClaudeAPI is Anthropic's Messages behind the same door. The model is in the
// path, and the version in the body.
type vertexClaudeAPI struct{ *anthropicAPI }

func (v vertexClaudeAPI) key() string { return bearer(v.r) }

func (v vertexClaudeAPI) parse(body []byte) *failure {
	model, method, _ := strings.Cut(v.r.PathValue("call"), ":")
	if method != "rawPredict" && method != "streamRawPredict" {
		return notFoundf("Method not found.")
	}
	var b struct {
		messagesBody
		Version string `json:"anthropic_version"`
	}
	switch f := decodeBody(body, &b); {
	case f != nil || b.Version != vertexVersion:
		return cmp.Or(f, invalidf("", "anthropic_version: Field required"))
	case b.Model != "":
		return invalidf("", "model: Extra inputs are not permitted")
	}
	b.Model = model
	return v.adopt(b.messagesBody, body)
}

func (v vertexClaudeAPI) refusal(f *failure) (int, object) {
	switch {
	case f.kind == unauthorized:
		return unauthenticated()
	case f.tooLong():
		return googleError(http.StatusRequestEntityTooLarge, "FAILED_PRECONDITION", "Prompt is too long")
	}
	return v.anthropicAPI.refusal(f)
}

func unauthenticated() (int, object) {
	return googleError(http.StatusUnauthorized, "UNAUTHENTICATED", "Request had invalid authentication credentials. Expected OAuth 2 access token.")
}

func googleError(code int, status, message string) (int, object) {
	return code, object{"error": object{"code": code, "message": message, "status": status}}
}
