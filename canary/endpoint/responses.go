package endpoint

import (
	"cmp"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"crosstalk/canary"
)

var responsesFormat = format{
	api:          canary.OpenAIResponses,
	dialect:      func(canary.Target) (dialect, error) { return responses{}, nil },
	operation:    regexp.MustCompile(`/responses$`),
	completePath: openAIPath,
	models:       openAIModels,
}

// responses is OpenAI's Responses API.
type responses struct{ textFrames }

// minResponseTokens is the smallest allowance that the API takes.
const minResponseTokens = 16

func (d responses) ask(q question) (call, error) {
	if q.Fetch != "" {
		return call{method: http.MethodGet, address: q.base + "/responses/" + url.PathEscape(q.Fetch)}, nil
	}
	return q.post(d.request(q)), nil
}

func (responses) request(q question) (string, object) {
	body := object{
		"model":             q.model,
		"input":             promptSlot,
		"max_output_tokens": max(q.ReplyTokens, minResponseTokens),
		"store":             q.Keep, // Left out, it would mean true.
	}
	q.addTemperature(body)
	if q.Stream {
		body["stream"] = true
	}
	if q.ChainOn != "" {
		body["previous_response_id"] = q.ChainOn
	}
	if input := q.appendTurns(nil, responsesItem); len(input) > 1 || !q.Shape.SendsPrompt() {
		body["input"] = input
	}
	if system := q.system(); system != "" {
		body["instructions"] = system
	}
	if q.Logprobs {
		body["include"], body["top_logprobs"] = []string{"message.output_text.logprobs"}, topLogprobs
	}
	q.addEndUser(body)
	q.addCacheKey(body)
	q.addCallerID(body)
	switch q.Shape {
	case canary.InTool:
		tool := q.tool("parameters")
		tool["type"], tool["strict"] = "function", false
		body["tools"] = []object{tool}
		q.addToolChoice(body)
	case canary.InSchema:
		body["text"] = object{"format": object{"type": "json_schema", "name": answerName, "strict": true, "schema": q.schema()}}
	}
	return "/responses", body
}

func responsesItem(t turn) any {
	switch {
	case t.role == toolCall:
		return object{"type": "function_call", "call_id": noteCallID, "name": noteTool, "arguments": "{}"}
	case t.role == toolResult:
		return object{"type": "function_call_output", "call_id": noteCallID, "output": t.text}
	case t.image != "":
		return message{t.role, []object{{"type": "input_image", "image_url": t.imageURL(), "detail": "auto"}, {"type": "input_text", "text": t.text}}}
	}
	return message{t.role, t.text}
}

func (responses) read(event *node, r *reading) {
	name, isEvent := strings.CutPrefix(event.get("type").str(), "response.")
	if !isEvent {
		if event.get("object").str() == "response" || event.get("output").is(arrayKind) {
			readResponse(event, "", r)
		}
		return
	}
	r.known = true
	// Each event that repeats the text repeats its log-probabilities.
	r.weighTokens(cmp.Or(event.get("logprobs"), event.get("part", "logprobs")), "top_logprobs")
	weighItem(event.get("item"), r)
	switch delta := event.get("delta"); name {
	case "output_text.delta":
		r.say(delta)
	case "function_call_arguments.delta", "custom_tool_call_input.delta":
		r.call(event.get("output_index").count(), delta)
	case "reasoning_text.delta", "reasoning_summary_text.delta":
		r.think(delta)
	case "refusal.delta":
		r.refuse(delta)
	case "completed", "incomplete", "failed":
		readResponse(event.get("response"), name, r)
		r.ended = true
	default:
		r.identify(event.get("response", "id"))
	}
}

// readResponse reads a whole response. At the end of a stream it repeats the
// deltas, and is then left to the sweep. status stands in when it gives none.
func readResponse(response *node, status string, r *reading) {
	r.known = true
	r.identify(response.get("id"))
	r.finishWith(cmp.Or(response.get("incomplete_details", "reason").str(), response.get("status").str(), status))
	usage := response.get("usage")
	r.countTokens(
		usage.get("input_tokens").count(),
		usage.get("output_tokens").count(),
		usage.get("output_tokens_details", "reasoning_tokens").count(),
		usage.get("input_tokens_details", "cached_tokens"),
	)
	for _, item := range response.get("output").items() {
		weighItem(item, r)
	}
	if len(r.content.text) > 0 || len(r.order) > 0 {
		return
	}
	for position, item := range response.get("output").items() {
		r.call(position, cmp.Or(item.get("arguments"), item.get("input")))
		for _, part := range item.get("summary").items() {
			r.think(part.get("text"))
		}
		for _, part := range item.get("content").items() {
			if item.get("type").str() == "reasoning" {
				r.think(part.get("text"))
			} else {
				r.say(part.get("text"))
				r.refuse(part.get("refusal"))
			}
		}
	}
}

func weighItem(item *node, r *reading) {
	for _, part := range item.get("content").items() {
		r.weighTokens(part.get("logprobs"), "top_logprobs")
	}
}

func (responses) finished(r *reading) bool { return r.finish != "" }
