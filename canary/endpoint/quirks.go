package endpoint

import (
	"net/http"
	"regexp"
	"strings"

	"crosstalk/canary"
)

// quirks are the ways in which a server needs its requests changed.
type quirks uint32

const (
	// completionTokens sends max_completion_tokens, which OpenAI's reasoning models
	// demand and Ollama silently drops, in place of max_tokens.
	completionTokens quirks = 1 << iota
	noStreamOptions
	noStream
	noSystem
	noTools
	noSchema
	// noToolChoice leaves a call unforced, as thinking models demand.
	noToolChoice
	// namedSchema gives Workers AI a schema in OpenAI's form, which its models that
	// speak chat completions demand.
	namedSchema
	// answersAtOnce and noTemperature decide the temperature: see question.greedy.
	answersAtOnce
	noTemperature
	// hangsUp gives each stream a connection of its own. llama.cpp may close one after a
	// stream without saying so, and the next probe would leave on it and be lost.
	hangsUp
)

func (q quirks) has(quirk quirks) bool { return q&quirk != 0 }

// shapeQuirks gives the quirk of a server that lacks a shape, and the words with
// which it says so.
var shapeQuirks = map[canary.Shape]struct {
	quirk quirks
	words []string
}{
	canary.InSystem: {noSystem, []string{"system", "instruction", "roles must alternate"}},
	canary.InTool:   {noTools, []string{"tool", "function"}},
	canary.InSchema: {noSchema, []string{"format", "schema", "output_config", "json mode", "grammar"}},
}

var openAIReasoner = regexp.MustCompile(`(^|/)(o\d|gpt-[5-9])`)

// knownQuirks is what can be told before the first request.
func knownQuirks(t canary.Target) quirks {
	if openAIReasoner.MatchString(t.Model) {
		return completionTokens | noTemperature
	}
	if t.API == canary.AzureOpenAI || strings.Contains(t.URL, "api.openai.com/") {
		return completionTokens
	}
	return 0
}

// adapt applies the quirks that change what is asked for, in any dialect.
func (q *question) adapt() {
	if q.quirks.has(shapeQuirks[q.Shape].quirk) {
		q.Shape = canary.Plain
	}
	if q.quirks.has(noStream) {
		q.Stream = false
	}
}

// quirkFor returns the quirk to flip if the reply turned down a part of q that can
// be put another way, and otherwise zero.
func (c *Client) quirkFor(q question, receipt canary.Receipt, r *reading) quirks {
	if r == nil || r.generated {
		return 0
	}
	status := receipt.Status
	// Some Workers AI models answer a request for a stream with an empty document.
	if c.target.API == canary.WorkersAI && q.Stream && !r.streamed && r.parsed && (status == canary.Malformed || status == canary.Answered) {
		return noStream
	}
	complaint := r.fault.complaint
	if status != canary.Rejected && status != canary.ServerError {
		return 0
	}
	if q.greedy() && strings.Contains(complaint, "temperature") {
		return noTemperature
	}
	if c.target.API == canary.WorkersAI && q.Shape == canary.InSchema && status == canary.Rejected &&
		!q.quirks.has(namedSchema) && strings.Contains(complaint, "schema") {
		return namedSchema
	}
	if !saysUnsupported(complaint, receipt.HTTPStatus) {
		return 0
	}
	sent := "max_tokens"
	if q.quirks.has(completionTokens) {
		sent = "max_completion_tokens"
	}
	isChat := c.target.API == canary.OpenAIChat || c.target.API == canary.AzureOpenAI
	switch shape := shapeQuirks[q.Shape]; {
	case isChat && strings.Contains(complaint, sent):
		return completionTokens
	case q.Stream && strings.Contains(complaint, "stream_options"):
		return noStreamOptions
	case q.Shape == canary.InTool && !q.quirks.has(noToolChoice) && strings.Contains(complaint, "tool_choice"):
		return noToolChoice
	case containsAny(complaint, shape.words...):
		return shape.quirk
	}
	return 0
}

// saysUnsupported reports whether a complaint is that something is not supported.
// A failure that may pass has to say so plainly: there a second try can succeed by
// chance, and the feature would go untested from then on.
func saysUnsupported(complaint string, httpStatus int) bool {
	if containsAny(complaint, "not support", "n't support", "unsupported", "requires --", "must alternate") {
		return true
	}
	mayPass := httpStatus >= 500 || httpStatus == http.StatusRequestTimeout || httpStatus == http.StatusFailedDependency
	return !mayPass && containsAny(complaint,
		"support", "unrecognized", "unknown", "unexpected", "extra", "not permitted", "not allowed", "not enabled",
		"not be enabled", "incompatible", "requires", "missing field", "unavailable now")
}
