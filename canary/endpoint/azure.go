package endpoint

import (
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"crosstalk/canary"
)

var azureFormat = format{
	api:          canary.AzureOpenAI,
	dialect:      postsJSON(azure{}),
	quirks:       completionTokens,
	operation:    regexp.MustCompile(`/chat/completions$`),
	completePath: azurePath,
	settleQuery:  azureQuery,
	keyHeaders:   []string{"Authorization", "Api-Key"}, // Azure refuses a request that has both.
	putKey:       putAzureKey,
	home:         regexp.MustCompile(`\.azure\.(com|us|cn)/openai|/openai/deployments/`),
	window:       untoldWindow,
	vendorOnly:   true,
}

func azurePath(path string, query map[string]string) string {
	switch {
	case path != "" && path != "/openai":
		return path
	case strings.HasPrefix(query["api-version"], "20"): // A dated version is served under the deployment's name.
		return "/openai"
	}
	return "/openai/v1"
}

// azureVersion is used when a deployment's URL names no api-version.
const azureVersion = "2024-10-21"

func azureQuery(path string, query map[string]string) error {
	if strings.Contains(path, "/deployments/") && query["api-version"] == "" {
		query["api-version"] = azureVersion
	}
	return nil
}

func putAzureKey(h http.Header, key string) {
	if strings.HasPrefix(key, "eyJ") && strings.Count(key, ".") == 2 { // A JSON Web Token from Entra.
		putBearer(h, key)
	} else {
		h.Set("Api-Key", key)
	}
}

// azure is chat completions under Azure OpenAI's paths.
type azure struct{ chat }

func (a azure) request(q question) (string, object) {
	path, body := a.chat.request(q)
	if strings.HasSuffix(q.base, "/openai") {
		path = "/deployments/" + url.PathEscape(q.model) + path
	}
	return path, body
}
