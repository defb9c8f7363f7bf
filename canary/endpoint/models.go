package endpoint

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"crosstalk/canary"
)

// modelList is how an API lists its models.
type modelList struct {
	path string
	// read returns the names of the models on the nth page that generate text, and the
	// parameter that gives the next page, if there is one.
	read func(body *node, nth int) (names []string, next string)
}

var (
	openAIModels    = modelList{"/models", readModelIDs}
	anthropicModels = modelList{"/models?limit=1000", readModelIDs}
	geminiModels    = modelList{"/models?pageSize=1000", readGeminiModels}
	workersModels   = modelList{"/models/search?task=Text+Generation&per_page=" + strconv.Itoa(workersPageSize), readWorkersModels}
	ollamaModels    = modelList{"/api/tags", readOllamaModels}
)

const (
	workersPageSize = 50
	maxModelPages   = 20
)

// ListsModels reports whether Models can read that API.
func ListsModels(api canary.API) bool {
	f, _ := formatOf(api)
	return f.models.read != nil
}

// ListError is the failure of a request for the list of models.
type ListError struct {
	error
	// Receipt is zero if an answer came, but held no list.
	Receipt canary.Receipt
}

func (e *ListError) Unwrap() error { return e.error }

// Models asks the endpoint which models it serves. The names are outside text. The
// list is whole, or else there is an error.
func (c *Client) Models(ctx context.Context) ([]string, error) {
	list, p := c.format.models, c.newPlace(c.target.URL, nil)
	if list.read == nil {
		return nil, fmt.Errorf("the %s API has no list of models", c.target.API)
	}
	ctx, cancel := context.WithTimeoutCause(ctx, lookupTimeout, errTimedOut)
	defer cancel()
	var all []string
	for path, nth := list.path, 1; nth <= maxModelPages; nth++ {
		pg := p.read(ctx, p.base, path)
		if pg.json == nil {
			return nil, &ListError{pg.problem(), pg.failure}
		}
		names, next := list.read(pg.json, nth)
		if slices.ContainsFunc(names, c.echoesCredential) {
			return nil, errors.New("a name in it holds one of the target's secrets")
		}
		for _, name := range names {
			all = append(all, strings.Clone(name)) // The page is not kept for its names' sake.
		}
		if next == "" {
			return all, nil
		}
		if path = list.path + "?" + next; strings.Contains(list.path, "?") {
			path = list.path + "&" + next
		}
	}
	return nil, fmt.Errorf("it goes on past %d pages", maxModelPages)
}

// leastCredentialBytes tells a credential from a header such as "Provider: anthropic",
// whose value is rightly in a model's name.
const leastCredentialBytes = 16

func (c *Client) echoesCredential(name string) bool {
	isKey := func(t canary.Tenant) bool {
		return len(t.Key) >= minSecretBytes && strings.Contains(name, string(t.Key))
	}
	rest := strings.ReplaceAll(c.secrets.blank(name), blanked, "")
	return len(name)-len(rest) >= leastCredentialBytes || slices.ContainsFunc(c.target.Tenants, isKey)
}

func namesIn(entries *node, key string) (names []string) {
	for _, entry := range entries.items() {
		if name := entry.get(key).str(); name != "" {
			names = append(names, name)
		}
	}
	return names
}

func readModelIDs(body *node, _ int) (names []string, next string) {
	if body.get("has_more").isTrue() {
		next = "after_id=" + url.QueryEscape(body.get("last_id").str())
	}
	return namesIn(cmp.Or(body.get("data"), body), "id"), next
}

func readGeminiModels(body *node, _ int) (names []string, next string) {
	for _, entry := range body.get("models").items() {
		methods := entry.get("supportedGenerationMethods")
		generates := methods == nil
		for _, method := range methods.items() {
			generates = generates || method.str() == "generateContent"
		}
		if name := entry.get("name").str(); generates && name != "" {
			names = append(names, strings.TrimPrefix(name, "models/"))
		}
	}
	if token := body.get("nextPageToken").str(); token != "" {
		next = "pageToken=" + url.QueryEscape(token)
	}
	return names, next
}

func readWorkersModels(body *node, nth int) (names []string, next string) {
	if names = namesIn(body.get("result"), "name"); len(names) == workersPageSize {
		next = "page=" + strconv.Itoa(nth+1)
	}
	return names, next
}

func readOllamaModels(body *node, _ int) ([]string, string) {
	return namesIn(body.get("models"), "name"), ""
}
