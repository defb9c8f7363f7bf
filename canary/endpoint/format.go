package endpoint

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"regexp"

	"crosstalk/canary"
)

// formats lists the wire formats. The config, its schema and the tests of the docs read it.
var formats = []format{
	chatFormat,
	completionsFormat,
	responsesFormat,
	azureFormat,
	anthropicFormat,
	geminiFormat,
	workersAIFormat,
	ollamaFormat,
	bedrockFormat,
	vertexGeminiFormat,
	vertexAnthropicFormat,
	applicationFormat,
}

// format is all that is particular to one API. It knows nothing of credentials or
// connections, so any format takes any credential. Only api and dialect are required.
type format struct {
	api canary.API
	// dialect returns the way to ask t and to read its replies.
	dialect func(t canary.Target) (dialect, error)
	// header holds what the API demands of every request, look-ups too.
	header map[string]string
	// quirks is what every server of this API needs.
	quirks quirks

	// operation matches the ending that makes a base URL the full path of a request.
	operation *regexp.Regexp
	// completePath adds to a base path what people, and the vendors' SDKs, leave off.
	completePath func(path string, query map[string]string) string
	// settleQuery may change or refuse the query that came with a base path.
	settleQuery func(path string, query map[string]string) error
	// exactURL takes the URL as it is written. Nothing is cut from its path or added to it.
	exactURL bool
	// modelOptional marks an API that can be asked without naming a model.
	modelOptional bool

	// keyHeaders are the headers that can carry a key. The default is Authorization.
	keyHeaders []string
	// putKey adds a static key. The default is as a bearer token.
	putKey func(h http.Header, key string)
	// awsService is the name under which requests are signed for AWS, unless the credentials give one.
	awsService string

	// home matches the base URLs of the API's own vendor, at which it is tried first.
	home *regexp.Regexp
	// window asks for the advertised window. The default reads the list of models.
	window func(ctx context.Context, p *place) (int, error)
	// models is set if the API lists its models, by the names that requests use.
	models modelList
	// vendorOnly marks an API that no engine serves, so that none is looked for behind it.
	vendorOnly bool
}

// formatOf returns the format of api, with its defaults filled in. An empty api means openai-chat.
func formatOf(api canary.API) (format, error) {
	for _, f := range formats {
		if f.api != cmp.Or(api, canary.OpenAIChat) {
			continue
		}
		if f.keyHeaders == nil {
			f.keyHeaders = []string{"Authorization"}
		}
		if f.putKey == nil {
			f.putKey = putBearer
		}
		return f, nil
	}
	return format{}, fmt.Errorf("unknown api %q; use one of %v", api, APIs())
}

// APIs lists the APIs that a target may speak.
func APIs() []canary.API {
	apis := make([]canary.API, len(formats))
	for i, f := range formats {
		apis[i] = f.api
	}
	return apis
}

// NeedsModel reports whether a target that speaks api has to name a model.
func NeedsModel(api canary.API) bool {
	f, _ := formatOf(api)
	return !f.modelOptional
}

// KeyHeaders lists the headers that, when a tenant sets one, are sent in place of its key.
func KeyHeaders(api canary.API) []string {
	f, _ := formatOf(api)
	return f.keyHeaders
}
