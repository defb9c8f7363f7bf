package endpoint

import (
	"context"
	"fmt"
	"net/url"
	"regexp"
	"strings"

	"crosstalk/canary"
)

var workersAIFormat = format{
	api:          canary.WorkersAI,
	dialect:      postsJSON(workersAI{}),
	quirks:       noLogprobs,
	operation:    regexp.MustCompile(`/run(/(@|%40).*)?$`),
	completePath: func(path string, _ map[string]string) string { return strings.TrimSuffix(path, "/v1") },
	home:         workersAIRoot,
	window:       workersAIWindow,
	vendorOnly:   true,
	models:       workersModels,
}

// workersAIRoot matches Workers AI's address, where it serves OpenAI's formats too.
var workersAIRoot = regexp.MustCompile(`/client/v4/accounts/[^/]+/ai$`)

// workersAIWindow reads the catalogue, whose search also finds longer names.
func workersAIWindow(ctx context.Context, p *place) (int, error) {
	name := p.client.target.Model
	pg := p.get(ctx, "/models/search?per_page=100&search="+url.QueryEscape(name))
	for _, model := range pg.json.get("result").items() {
		if model.get("name").str() != name {
			continue
		}
		for _, property := range model.get("properties").items() {
			if property.get("property_id").str() == "context_window" {
				return windowOr(property.get("value").count(), pg)
			}
		}
		return windowOr(0, pg)
	}
	if pg.json.get("result").is(arrayKind) {
		return 0, fmt.Errorf("/models/search does not find %q; check the target's model, or %s", name, setWindow)
	}
	return windowOr(0, pg)
}

// workersAI is Cloudflare Workers AI's own API. Its models answer either in a
// "response" field or with a whole chat completion.
type workersAI struct{ chat }

func (workersAI) request(q question) (string, object) {
	body := object{"messages": q.messages(chatMessage), "max_tokens": q.ReplyTokens}
	q.addTemperature(body)
	if q.Stream {
		body["stream"] = true
	}
	switch q.Shape {
	case canary.InTool:
		body["tools"] = q.functions()
	case canary.InSchema:
		body["response_format"] = object{"type": "json_schema", "json_schema": q.schema()}
		if q.quirks.has(namedSchema) {
			body["response_format"] = q.responseFormat()
		}
	}
	return (&url.URL{Path: "/run/" + q.model}).EscapedPath(), body
}

func (w workersAI) read(event *node, r *reading) {
	result := event.get("result")
	if result != nil {
		event = result
	}
	w.chat.read(event, r)
	if event.get("choices") != nil {
		return
	}
	response, calls := event.get("response"), event.get("tool_calls")
	if response != nil {
		// A token that looks like a number comes as one, and a structured answer as an object.
		r.take(&r.content, response)
	}
	readToolCalls(calls, r)
	r.finishWith(event.get("finish_reason").str())
	if response != nil || calls != nil {
		r.known = true
		r.ended = r.ended || result != nil
	}
}

// finished also takes the end marker alone, since the "response" format has no
// finish reason.
func (workersAI) finished(r *reading) bool { return r.finish != "" || r.ended }
