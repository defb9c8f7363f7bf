package endpoint

import (
	"errors"
	"io"
	"net/http"

	"crosstalk/canary"
)

// dialect is the part of a format that words requests and reads replies. It is safe
// for concurrent use.
type dialect interface {
	ask(q question) (call, error)
	replyReader
}

type replyReader interface {
	// frame cuts resp's body, which is already unpacked, into events for r. It calls
	// progress after each, and returns why the body broke off, if it did.
	frame(resp *http.Response, body io.Reader, r *reading, progress func()) error
	// read takes the answer, the usage and the finish out of one event or whole body.
	read(event *node, r *reading)
	// finished reports whether r has had what marks a whole reply in this API.
	finished(r *reading) bool
}

// textFrames frames a reply as most APIs need it.
type textFrames struct{}

func (textFrames) frame(_ *http.Response, body io.Reader, r *reading, progress func()) error {
	f := framer{to: r}
	return f.read(body, progress)
}

// jsonAPI is a dialect that posts one JSON object for each question.
type jsonAPI interface {
	// request returns the path under the base URL, and a body that has promptSlot
	// where the prompt goes.
	request(q question) (path string, body object)
	replyReader
}

// postsJSON is the format.dialect of a jsonAPI that is the same for every target.
func postsJSON(api jsonAPI) func(canary.Target) (dialect, error) {
	return func(canary.Target) (dialect, error) { return jsonDialect{api}, nil }
}

type jsonDialect struct{ jsonAPI }

func (d jsonDialect) ask(q question) (call, error) {
	if q.Fetch != "" || q.ChainOn != "" {
		return call{}, errors.New("this API stores no replies")
	}
	return q.post(d.request(q)), nil
}

// post is the call that sends fields, with the tenant's own and the prompt, to a path under the base URL.
func (q question) post(path string, fields object) call {
	return call{method: http.MethodPost, address: q.base + path, body: func() (io.Reader, int64, error) { return newBody(fields, q) }}
}

// question is a request as this server needs it.
type question struct {
	canary.Request
	base, model string
	quirks      quirks
}

// object is a JSON object in a request.
type object = map[string]any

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
