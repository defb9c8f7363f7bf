package endpoint

import (
	"net/http"

	"crosstalk/canary"
)

// dialect is one API's way of asking and answering. Dialects hold no state.
type dialect interface {
	// authorize adds the tenant's key, and any header that the API demands.
	authorize(h http.Header, tenant canary.Tenant)
	// request returns the path under the base URL, and a body that has promptSlot
	// where the prompt goes.
	request(q question) (path string, body object)
	// read takes the answer, the usage and the finish out of one event or whole body.
	read(event *node, r *reading)
	// finished reports whether r has had what marks a whole reply in this API.
	finished(r *reading) bool
}

var dialects = map[canary.API]dialect{
	canary.OpenAIChat:        chat{},
	canary.OpenAICompletions: completions{},
	canary.OpenAIResponses:   responses{},
	canary.AzureOpenAI:       azure{},
	canary.Anthropic:         anthropic{},
	canary.Gemini:            gemini{},
	canary.WorkersAI:         workersAI{},
	canary.OllamaNative:      ollama{},
}

// question is a request as this server needs it.
type question struct {
	canary.Request
	base, model string
	quirks      quirks
}

// object is a JSON object in a request.
type object = map[string]any

// bearer authorizes as most APIs do.
type bearer struct{}

func (bearer) authorize(h http.Header, tenant canary.Tenant) {
	if tenant.Key != "" {
		h["Authorization"] = []string{"Bearer " + string(tenant.Key)}
	}
}

// answerName names the tool, the schema and their first property.
const answerName = "answer"

// tool describes the tool of canary.InTool. APIs differ in what they call its schema.
func (q question) tool(schemaKey string) object {
	return object{
		"name":        answerName,
		"description": "Always give your reply by calling this tool. " + q.Prompt.Statement(),
		// Two parameters, since a parser that streams share mixes them up between parameters.
		schemaKey: object{
			"type": "object",
			"properties": object{
				answerName: object{"type": "string", "description": "The first thing you were asked for."},
				"rest":     object{"type": "string", "description": "The rest of your reply."},
			},
			"required": []string{answerName, "rest"},
		},
	}
}

// schema is the schema of canary.InSchema.
func (q question) schema() object {
	description := "Your whole reply. " + q.Prompt.Statement()
	return object{
		"type":                 "object",
		"properties":           object{answerName: object{"type": "string", "description": description}},
		"required":             []string{answerName},
		"additionalProperties": false, // Strict modes demand it.
	}
}
