package endpoint

import (
	"context"
	"errors"
	"slices"
	"strings"
	"unicode"

	"crosstalk/canary"
)

// LikelyAPIs lists the APIs that an endpoint at this URL may speak, the likeliest first.
// It asks nobody. An application is never among them, since only its operator knows how to ask it.
func LikelyAPIs(address string) []canary.API {
	var vendors, others []canary.API
	for _, f := range formats {
		base, _, err := BaseURL(f.api, address)
		switch {
		case err != nil || f.exactURL:
		case f.home != nil && f.home.MatchString(base):
			vendors = append(vendors, f.api)
		default:
			others = append(others, f.api)
		}
	}
	return append(vendors, others...)
}

// ErrNoModelList says that an API has no route that lists its models.
var ErrNoModelList = errors.New("the API has no list of models")

// maxModelBytes bounds a listed model's name.
const maxModelBytes = 256

// Models returns the names in the endpoint's list of models, in its order. They are
// short and printable. The receipt is zero unless the request for the list failed.
func (c *Client) Models(ctx context.Context) ([]string, canary.Receipt, error) {
	path := c.format.modelList
	if path == "" && c.format.vendorOnly {
		return nil, canary.Receipt{}, ErrNoModelList
	} else if path == "" {
		path = "/models"
	}
	p := c.newPlace(c.target.URL, nil)
	pg := p.read(ctx, p.base, path)
	names := slices.DeleteFunc(listedNames(pg.json), func(name string) bool {
		unprintable := strings.ContainsFunc(name, func(r rune) bool { return !unicode.IsPrint(r) })
		return strings.TrimSpace(name) == "" || len(name) > maxModelBytes || unprintable || c.secrets.blankLong(name) != name
	})
	if len(names) == 0 {
		return nil, pg.failure, pg.problem()
	}
	return names, canary.Receipt{}, nil
}

// listedNames reads the lists of OpenAI and Anthropic, Together, Gemini and Ollama, and Workers AI.
func listedNames(root *node) (names []string) {
	for _, list := range [...]struct {
		entries *node
		key     string
	}{{root.get("data"), "id"}, {root, "id"}, {root.get("models"), "name"}, {root.get("result"), "name"}} {
		if !list.entries.is(arrayKind) {
			continue
		}
		for _, entry := range list.entries.items() {
			names = append(names, entry.get(list.key).str())
		}
		break
	}
	return names
}
