package endpoint

import (
	"cmp"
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
	noHistory
	noToolResult
	noImage
	noLogprobs
	noEndUser
	noCacheKey
	// noCachePoint is for Bedrock's models that have no prompt cache, and refuse to be asked for one.
	noCachePoint
	// noBodyID leaves the caller's id to the header.
	noBodyID
	// noExtras and noTurns are for a rejection that names no cause we know. The first
	// drops log-probabilities, the end user, the cache key and the caller's id, which
	// an engine may refuse because it is in use. The second sends the prompt as the only turn.
	noExtras
	noTurns
)

// guesses hold for one probe, and are never remembered.
const guesses = noExtras | noTurns

func (q quirks) has(quirk quirks) bool { return q&quirk != 0 }

// shapeQuirks gives the quirk of a server that lacks a shape, and the words with
// which it says so.
var shapeQuirks = map[canary.Shape]struct {
	quirk quirks
	words []string
}{
	canary.InSystem: {noSystem, []string{"system", "instruction", "roles must alternate"}},
	canary.InTool:   {noTools, []string{"tool", "function"}},
	canary.InSchema: {noSchema, []string{"format", "schema", "output_config", "outputconfig", "json mode", "grammar"}},

	canary.InSystemOnly: {noSystem, []string{"system", "instruction"}},
	canary.InHistory:    {noHistory, []string{"assistant", "multi-turn", "multiturn"}},
	canary.InToolResult: {noToolResult, []string{"tool", "function", "roles must alternate"}},
	canary.InImage:      {noImage, []string{"image", "vision", "multimodal", "multi-modal"}},
}

var openAIReasoner = regexp.MustCompile(`(^|/)(o\d|gpt-[5-9])`)

// knownQuirks is what the model and the address tell before the first request.
func knownQuirks(t canary.Target) quirks {
	var known quirks
	if openAIReasoner.MatchString(t.Model) {
		known |= completionTokens | noTemperature
	}
	if strings.Contains(t.URL, "api.openai.com/") {
		known |= completionTokens
	}
	return known
}

// adapt applies the quirks that change what is asked for, in any dialect.
func (q *question) adapt(api canary.API) {
	if q.quirks.has(noExtras) {
		q.quirks |= noLogprobs | noEndUser | noCacheKey
		q.CallerID = ""
	}
	if q.quirks.has(noTurns) {
		q.quirks |= noHistory | noToolResult | noImage
		q.Alike = ""
	}
	if api == canary.OpenAICompletions || q.quirks.has(shapeQuirks[q.Shape].quirk) {
		q.Shape = canary.Plain
	}
	if q.quirks.has(noLogprobs) {
		q.Logprobs = false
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
	return cmp.Or(c.namedQuirk(q, receipt, r), guessedQuirk(q, receipt, r))
}

// guessedQuirk strips a rejected request of what a plain probe would not have had.
func guessedQuirk(q question, receipt canary.Receipt, r *reading) quirks {
	switch {
	case receipt.Status != canary.Rejected || mayPass(receipt.HTTPStatus) || r.blocked || r.fault.filtered():
		return 0
	case q.Logprobs || q.CallerID != "" || q.namesEndUser():
		return noExtras
	case q.Alike != "" || q.Shape == canary.InHistory || !q.Shape.SendsPrompt():
		return noTurns
	}
	return 0
}

var (
	bodyIDField  = regexp.MustCompile(`\b(rid|request_id)\b`)
	endUserField = regexp.MustCompile(`\b(user|user_id|metadata)\b`)
)

// namedQuirk goes by what the server said.
func (c *Client) namedQuirk(q question, receipt canary.Receipt, r *reading) quirks {
	status := receipt.Status
	// Some Workers AI models answer a request for a stream with an empty document.
	if c.target.API == canary.WorkersAI && q.Stream && !r.streamed && r.parsed && (status == canary.Malformed || status == canary.Answered) {
		return noStream
	}
	complaint := r.fault.complaint
	// These are refused in many words, and by OpenAI at times with HTTP 403.
	if q.Logprobs && containsAny(complaint, "logprob", "log prob") && (status == canary.Rejected || status == canary.Unauthorized) {
		return noLogprobs
	}
	if q.Cache && strings.Contains(complaint, "did not allow prompt caching") { // Bedrock, with HTTP 403 or 400.
		return noCachePoint
	}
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
	case q.Logprobs && strings.Contains(complaint, "logprob"):
		return noLogprobs
	case q.CallerID != "" && !q.quirks.has(noBodyID) && bodyIDField.MatchString(complaint):
		return noBodyID
	case q.Alike != "" && !q.quirks.has(noCacheKey) && strings.Contains(complaint, "prompt_cache_key"):
		return noCacheKey
	case containsAny(complaint, shape.words...):
		return shape.quirk
	case q.system() != "" && containsAny(complaint, shapeQuirks[canary.InSystem].words...):
		return noSystem
	case q.namesEndUser() && endUserField.MatchString(complaint):
		return noEndUser
	}
	return 0
}

// saysUnsupported reports whether a complaint is that something is not supported.
// A failure that may pass has to say so plainly: there a second try can succeed by
// chance, and the feature would go untested from then on.
func saysUnsupported(complaint string, httpStatus int) bool {
	if containsAny(complaint, "not support", "n't support", "unsupported", "requires --", "must alternate", "required for image input") {
		return true
	}
	return !mayPass(httpStatus) && containsAny(complaint,
		"support", "unrecognized", "unknown", "unexpected", "extra", "not permitted", "not allowed", "not enabled",
		"not be enabled", "incompatible", "requires", "missing field", "unavailable now", "not a multimodal")
}

func mayPass(httpStatus int) bool {
	return httpStatus >= 500 || httpStatus == http.StatusRequestTimeout || httpStatus == http.StatusFailedDependency
}
