package endpoint

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"crosstalk/canary"
)

// azureVersion is used when a deployment's URL names no api-version.
const azureVersion = "2024-10-21"

// operations are the endings of full request paths, with the APIs they belong to.
var operations = []struct {
	ending *regexp.Regexp
	apis   []canary.API
}{
	{regexp.MustCompile(`/chat/completions$`), []canary.API{canary.OpenAIChat, canary.AzureOpenAI}},
	{regexp.MustCompile(`/completions$`), []canary.API{canary.OpenAICompletions}},
	{regexp.MustCompile(`/responses$`), []canary.API{canary.OpenAIResponses}},
	{regexp.MustCompile(`/messages$`), []canary.API{canary.Anthropic}},
	{regexp.MustCompile(`/models/[^/]+:(generateContent|streamGenerateContent)$`), []canary.API{canary.Gemini}},
	{regexp.MustCompile(`/run(/(@|%40).*)?$`), []canary.API{canary.WorkersAI}},
	{regexp.MustCompile(`/api/(chat|generate)$`), []canary.API{canary.OllamaNative}},
	{regexp.MustCompile(`/models$`), canary.APIs()},
}

// BaseURL turns a URL as people write it into a Target's URL and Query. It takes
// a bare host, a trailing slash or the full path of a request. An empty api means
// openai-chat. Errors never quote the URL, which may hold a credential.
func BaseURL(api canary.API, raw string) (base string, query map[string]string, err error) {
	api = cmp.Or(api, canary.OpenAIChat)
	u, err := parseURL(strings.TrimSpace(raw))
	if err != nil {
		return "", nil, err
	}
	if query, err = baseQuery(api, u.RawQuery); err != nil {
		return "", nil, err
	}
	path, full, err := trimOperation(api, strings.TrimRight(u.EscapedPath(), "/"))
	if err != nil {
		return "", nil, err
	}
	if !full {
		path = completePath(api, path, query["api-version"])
	}
	if api == canary.AzureOpenAI && strings.Contains(path, "/deployments/") && query["api-version"] == "" {
		query["api-version"] = azureVersion
	}
	if len(query) == 0 {
		query = nil
	}
	return u.Scheme + "://" + u.Host + path, query, nil
}

func parseURL(raw string) (*url.URL, error) {
	u, err := url.Parse(raw)
	switch lower := strings.ToLower(raw); {
	case !strings.HasPrefix(lower, "http://") && !strings.HasPrefix(lower, "https://"):
		return nil, errors.New("the URL must start with http:// or https://")
	case err != nil:
		return nil, errors.New("the URL does not parse; write it like https://host:8000/v1")
	case u.Hostname() == "":
		return nil, errors.New("the URL names no host; write it like https://host:8000/v1")
	case u.User != nil:
		return nil, errors.New("the URL holds a user name or password; give each tenant a key or an Authorization header instead")
	}
	return u, nil
}

func baseQuery(api canary.API, raw string) (map[string]string, error) {
	values, err := url.ParseQuery(raw)
	if err != nil {
		return nil, errors.New("the URL's query does not parse; write it like ?name=value&other=value")
	}
	if api == canary.Gemini {
		if values.Has("key") {
			return nil, errors.New("the URL holds a key, which all tenants would share; give each tenant its own key instead")
		}
		values.Del("alt") // Set per request.
	}
	query := make(map[string]string, len(values))
	for name, list := range values {
		if len(list) > 1 {
			return nil, errors.New("the URL's query repeats a name; give each once")
		}
		query[name] = list[0]
	}
	return query, nil
}

// trimOperation takes a request's own ending off path, and reports whether it had one.
func trimOperation(api canary.API, path string) (base string, full bool, err error) {
	for _, op := range operations {
		at := op.ending.FindStringIndex(path)
		if at == nil {
			continue
		}
		if !slices.Contains(op.apis, api) {
			return "", false, fmt.Errorf("the URL's path belongs to the %s API, but api is %s; set api: %[1]s, or give the base URL", op.apis[0], api)
		}
		return path[:at[0]], true, nil
	}
	return path, false, nil
}

// completePath adds the version that people, and the vendors' SDKs, leave off.
func completePath(api canary.API, path, version string) string {
	switch api {
	case canary.AzureOpenAI:
		if path != "" && path != "/openai" {
			return path
		}
		if strings.HasPrefix(version, "20") { // A dated version is served under the deployment's name.
			return "/openai"
		}
		return "/openai/v1"
	case canary.Anthropic:
		return strings.TrimSuffix(path, "/v1") + "/v1"
	case canary.Gemini:
		return cmp.Or(path, "/v1beta")
	case canary.WorkersAI:
		return strings.TrimSuffix(path, "/v1")
	case canary.OllamaNative:
		return strings.TrimSuffix(strings.TrimSuffix(path, "/v1"), "/api")
	}
	if path == "" || strings.Contains(path, "/accounts/") && strings.HasSuffix(path, "/ai") {
		return path + "/v1"
	}
	return path
}
