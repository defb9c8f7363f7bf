package endpoint

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"crosstalk/canary"
)

var anthropicFormat = format{
	api:          canary.Anthropic,
	dialect:      postsJSON(anthropic{}),
	header:       map[string]string{"Anthropic-Version": "2023-06-01"},
	quirks:       noLogprobs,
	operation:    regexp.MustCompile(`/messages$`),
	completePath: func(path string, _ map[string]string) string { return strings.TrimSuffix(path, "/v1") + "/v1" },
	keyHeaders:   []string{"X-Api-Key"},
	putKey:       func(h http.Header, key string) { h.Set("X-Api-Key", key) },
	home:         regexp.MustCompile(`\.anthropic\.com/|/anthropic/v1$`),
	window:       anthropicWindow,
	models:       anthropicModels,
}

func anthropicWindow(ctx context.Context, p *place) (int, error) {
	pg := p.read(ctx, p.base, "/models/"+url.PathEscape(p.client.target.Model))
	if window := pg.json.get("max_input_tokens").count(); window > 0 || pg.unanswered() {
		return windowOr(window, pg)
	}
	return p.listedWindow(ctx) // Engines serve this API too, without that route.
}

// anthropic is Anthropic's Messages API.
type anthropic struct{ textFrames }

func (anthropic) request(q question) (string, object) {
	body := object{"model": q.model, "max_tokens": q.ReplyTokens, "messages": q.appendTurns(nil, q.anthropicMessage)}
	q.addTemperature(body)
	if q.Stream {
		body["stream"] = true
	}
	if system := q.system(); system != "" {
		body["system"] = []object{{"type": "text", "text": system}}
	}
	if q.namesEndUser() {
		body["metadata"] = object{"user_id": q.Alike}
	}
	switch q.Shape {
	case canary.InToolResult: // A tool that was called earlier has to be declared.
		body["tools"] = []object{noteToolSpec("input_schema")}
	case canary.InTool: // The call is not forced, which thinking models refuse.
		body["tools"] = []object{q.tool("input_schema")}
	case canary.InSchema:
		body["output_config"] = object{"format": object{"type": "json_schema", "schema": q.schema()}}
	}
	return "/messages", body
}

// anthropicMessage gives a tool's result a user's turn, which the API joins to the next.
func (q question) anthropicMessage(t turn) any {
	blocks := []object{{"type": "text", "text": t.text}}
	switch {
	case t.role == toolCall:
		return message{assistant, []object{{"type": "tool_use", "id": noteCallID, "name": noteTool, "input": object{}}}}
	case t.role == toolResult:
		return message{user, []object{{"type": "tool_result", "tool_use_id": noteCallID, "content": []object{{"type": "text", "text": t.text}}}}}
	case t.image != "":
		blocks = []object{{"type": "image", "source": object{"type": "base64", "media_type": imageType, "data": t.image}}, blocks[0]}
	case t.text == promptSlot && q.Cache:
		blocks[0]["cache_control"] = object{"type": "ephemeral"}
		// The cache matches only up to a marked block's end, so a shared prefix needs a
		// block of its own.
		if q.Prompt.SharedBytes > 0 {
			blocks = append(blocks, object{"type": "text", "text": promptSlot})
		}
	}
	return message{t.role, blocks}
}

func (anthropic) read(event *node, r *reading) {
	index := event.get("index").count()
	switch event.get("type").str() {
	case "message":
		readAnthropicMessage(event, r)
	case "message_start":
		readAnthropicMessage(event.get("message"), r)
	case "content_block_start":
		readBlock(event.get("content_block"), index, r)
	case "content_block_delta":
		readBlock(event.get("delta"), index, r)
	case "message_delta":
		r.finishWith(event.get("delta", "stop_reason").str())
		readAnthropicUsage(event.get("usage"), r)
	case "message_stop":
		r.ended = true
	default:
		return
	}
	r.known = true
}

func (anthropic) finished(r *reading) bool { return r.finish != "" && (r.ended || !r.streamed) }

func readAnthropicMessage(m *node, r *reading) {
	r.identify(m.get("id"))
	for position, block := range m.get("content").items() {
		readBlock(block, position, r)
	}
	r.finishWith(m.get("stop_reason").str())
	readAnthropicUsage(m.get("usage"), r)
}

func readBlock(block *node, index int, r *reading) {
	r.say(block.get("text"))
	r.think(cmp.Or(block.get("thinking"), block.get("data")))
	r.call(index, cmp.Or(block.get("partial_json"), block.get("input")))
	// Thinking may be withheld, leaving only its signature.
	r.think(block.get("signature"))
}

// readAnthropicUsage adds up the prompt, which is reported in three parts. A
// stream's last event may repeat only some of them.
func readAnthropicUsage(usage *node, r *reading) {
	cached := usage.get("cache_read_input_tokens")
	prompt := usage.get("input_tokens").count() + usage.get("cache_creation_input_tokens").count() + cached.count()
	r.countTokens(max(prompt, r.usage.Prompt), usage.get("output_tokens").count(), 0, cached)
}
