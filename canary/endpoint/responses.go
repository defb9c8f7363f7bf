package endpoint

import (
	"cmp"
	"strings"

	"crosstalk/canary"
)

// responses is OpenAI's Responses API.
type responses struct{ bearer }

// minResponseTokens is the smallest allowance that the API takes.
const minResponseTokens = 16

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
	switch q.Shape {
	case canary.InSystem:
		body["instructions"] = q.Prompt.Statement()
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

func (responses) read(event *node, r *reading) {
	name, isEvent := strings.CutPrefix(event.get("type").str(), "response.")
	if !isEvent {
		if event.get("object").str() == "response" || event.get("output").is(arrayKind) {
			readResponse(event, "", r)
		}
		return
	}
	r.known = true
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

func (responses) finished(r *reading) bool { return r.finish != "" }
