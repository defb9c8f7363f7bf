package endpoint

import (
	"net/http"
	"net/url"
	"strings"

	"crosstalk/canary"
)

// azure is chat completions under Azure OpenAI's paths and authentication.
type azure struct{ chat }

// authorize sends an API key or an Entra token, never both, which Azure refuses.
func (a azure) authorize(h http.Header, tenant canary.Tenant) {
	for name := range tenant.Headers {
		if strings.EqualFold(name, "Authorization") {
			return
		}
	}
	switch key := string(tenant.Key); {
	case strings.HasPrefix(key, "eyJ") && strings.Count(key, ".") == 2: // A JSON Web Token.
		a.chat.authorize(h, tenant)
	case key != "":
		h.Set("Api-Key", key)
	}
}

func (a azure) request(q question) (string, object) {
	path, body := a.chat.request(q)
	if strings.HasSuffix(q.base, "/openai") {
		path = "/deployments/" + url.PathEscape(q.model) + path
	}
	return path, body
}
