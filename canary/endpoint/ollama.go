package endpoint

import (
	"context"
	"regexp"
	"strings"

	"crosstalk/canary"
)

var ollamaFormat = format{
	api:       canary.OllamaNative,
	dialect:   postsJSON(ollama{}),
	operation: regexp.MustCompile(`/api/(chat|generate)$`),
	completePath: func(path string, _ map[string]string) string {
		return strings.TrimSuffix(strings.TrimSuffix(path, "/v1"), "/api")
	},
	window: func(ctx context.Context, p *place) (int, error) {
		workers, pg := readOllama(ctx, p)
		return windowOr(smallestPool(workers), pg)
	},
	models: ollamaModels,
}

// ollama is Ollama's own chat API.
type ollama struct{ textFrames }

// request sets neither num_ctx nor truncate: either would hide the silent
// truncation that the endpoint's other clients get.
func (ollama) request(q question) (string, object) {
	options := object{"num_predict": q.ReplyTokens}
	q.addTemperature(options)
	body := object{
		"model":    q.model,
		"messages": q.messages(ollamaMessage),
		"stream":   q.Stream, // Left out, it would mean true.
		"options":  options,
	}
	q.addLogprobs(body)
	switch q.Shape {
	case canary.InTool:
		body["tools"] = q.functions()
	case canary.InSchema:
		body["format"] = q.schema()
	}
	return "/api/chat", body
}

func ollamaMessage(t turn) any {
	switch {
	case t.role == toolCall:
		call := object{"function": object{"index": 0, "name": noteTool, "arguments": object{}}}
		return object{"role": assistant, "content": "", "tool_calls": []object{call}}
	case t.role == toolResult:
		return object{"role": t.role, "tool_name": noteTool, "content": t.text}
	case t.image != "":
		return object{"role": t.role, "content": t.text, "images": []string{t.image}}
	}
	return message{t.role, t.text}
}

func (ollama) read(event *node, r *reading) {
	done, m := event.get("done"), event.get("message")
	r.known = r.known || done != nil || m.is(objectKind)
	readMessage(m, r)
	r.weighTokens(event.get("logprobs"), "top_logprobs")
	r.finishWith(event.get("done_reason").str())
	r.countTokens(event.get("prompt_eval_count").count(), event.get("eval_count").count(), 0, event.get("prompt_eval_cached_count"))
	r.ended = r.ended || done.isTrue()
}

func (ollama) finished(r *reading) bool { return r.ended }
