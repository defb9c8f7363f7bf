package endpoint

import (
	"errors"
	"fmt"
	"net/url"
	"strings"

	"crosstalk/canary"
)

// BaseURL turns a URL as people write it into a Target's URL and Query. It takes
// a bare host, a trailing slash or the full path of a request. An empty api means
// openai-chat. Errors never quote the URL, which may hold a credential.
func BaseURL(api canary.API, raw string) (base string, query map[string]string, err error) {
	f, err := formatOf(api)
	if err != nil {
		return "", nil, err
	}
	u, err := parseURL(strings.TrimSpace(raw))
	if err != nil {
		return "", nil, err
	}
	if query, err = parseQuery(u.RawQuery); err != nil {
		return "", nil, err
	}
	path, err := f.basePath(u.EscapedPath(), query)
	if err == nil && f.settleQuery != nil {
		err = f.settleQuery(path, query)
	}
	if err != nil {
		return "", nil, err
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

func parseQuery(raw string) (map[string]string, error) {
	values, err := url.ParseQuery(raw)
	if err != nil {
		return nil, errors.New("the URL's query does not parse; write it like ?name=value&other=value")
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

// basePath cuts a request's own ending off path, or else completes it.
func (f format) basePath(path string, query map[string]string) (string, error) {
	if f.exactURL {
		return path, nil
	}
	path = strings.TrimRight(path, "/")
	switch api, at := operationOf(path, f.api); {
	case api == f.api:
		return path[:at], nil
	case api != "":
		return "", fmt.Errorf("the URL's path belongs to the %s API, but api is %s; set api: %[1]s, or give the base URL", api, f.api)
	}
	if base, ok := strings.CutSuffix(path, "/models"); ok {
		return base, nil
	}
	if f.completePath != nil {
		return f.completePath(path, query), nil
	}
	return path, nil
}

// operationOf returns the API whose request path ends in, if any, and where that ending
// starts. Of several it takes the first, unless preferred matches as much.
func operationOf(path string, preferred canary.API) (api canary.API, at int) {
	for _, f := range formats {
		if f.operation == nil {
			continue
		}
		if match := f.operation.FindStringIndex(path); match != nil && (api == "" || f.api == preferred && match[0] <= at) {
			api, at = f.api, match[0]
		}
	}
	return api, at
}
