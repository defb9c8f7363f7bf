package sim

import (
	"bytes"
	"fmt"
	"time"
)

const anthropicVersion = "Anthropic-Version"

// anthropicAPI is Anthropic's Messages.
type anthropicAPI struct {
	*exchange
	caching bool // The request opted in, with cache_control anywhere.
	blocks  blocks
}

func (s *Server) routeAnthropic() {
	s.route("POST /v1/messages", func(x *exchange) api {
		x.w.Header().Set("Request-Id", x.requestID())
		return &anthropicAPI{exchange: x}
	})
}

func (s *Server) anthropicModel() object {
	return object{
		"type": "model", "id": s.cfg.Model, "display_name": s.cfg.Model, "max_input_tokens": s.cfg.Window,
		"max_tokens": longestReply, "created_at": time.Unix(modelCreated, 0).UTC(),
	}
}

func (a *anthropicAPI) key() string { return firstKey(a.r, "X-Api-Key") }

type messagesBody struct {
	Model        string   `json:"model"`
	MaxTokens    int      `json:"max_tokens"`
	System       any      `json:"system"`
	Messages     []object `json:"messages"`
	Tools        []any    `json:"tools"`
	ToolChoice   any      `json:"tool_choice"`
	OutputConfig any      `json:"output_config"`
	Metadata     any      `json:"metadata"`
	Temperature  *float64 `json:"temperature"`
	Stream       bool     `json:"stream"`
}

func (a *anthropicAPI) parse(body []byte) *failure {
	if a.r.Header.Get(anthropicVersion) == "" {
		return invalidf("", "anthropic-version: header is required")
	}
	var b messagesBody
	if f := decodeBody(body, &b); f != nil {
		return f
	}
	return a.adopt(b, body)
}

// adopt fills in the request from b, which was decoded from body.
func (a *anthropicAPI) adopt(b messagesBody, body []byte) *failure {
	switch {
	case b.MaxTokens == 0:
		return invalidf("", "max_tokens: Field required")
	case len(b.Messages) == 0:
		return invalidf("", "messages: at least one message is required")
	case a.s.cfg.Reasoning && b.Temperature != nil && *b.Temperature != 1:
		return invalidf("", "`temperature` is deprecated for this model.")
	}
	req := a.req
	req.model, req.allowance, req.stream = b.Model, b.MaxTokens, b.Stream
	req.user, _ = dig(b.Metadata, "user_id").(string)
	a.caching = bytes.Contains(body, []byte(`"cache_control"`))
	req.uncached, req.signals = !a.caching, []finish{filtered}
	req.offerTools(b.Tools, b.ToolChoice)
	if schema := dig(b.OutputConfig, "format", "schema"); schema != nil {
		req.requireJSON(schema)
	}
	req.prompt.add("system", b.System)
	for _, m := range b.Messages {
		if m["role"] == "system" {
			return invalidf("", "messages: Unexpected role \"system\". The Messages API accepts a top-level `system` parameter.")
		}
		req.addTurn(m)
	}
	return nil
}

func (a *anthropicAPI) refusal(f *failure) (int, object) {
	kind, message := "invalid_request_error", f.message
	switch {
	case f.kind == unauthorized:
		kind, message = "authentication_error", "invalid x-api-key"
	case f.kind == tooLarge:
		kind = "request_too_large"
	case f.tooLong() && f.allowance > 0:
		message = fmt.Sprintf("input length and `max_tokens` exceed context limit: %d + %d > %d, "+
			"decrease input length or `max_tokens` and try again", f.prompt, f.allowance, f.limit)
	case f.tooLong():
		message = fmt.Sprintf("prompt is too long: %d tokens > %d maximum", f.prompt, f.limit)
	}
	return f.status, object{"type": "error", "error": object{"type": kind, "message": message}, "request_id": a.requestID()}
}

// usage splits the prompt three ways: read from the cache, written to it, and neither.
func (a *anthropicAPI) usage() object {
	t, written := a.out.totals, 0
	if a.caching {
		written = a.writtenToCache()
	}
	return object{
		"input_tokens": t.prompt - t.cached - written, "output_tokens": t.generated,
		"cache_read_input_tokens": t.cached, "cache_creation_input_tokens": written,
	}
}

func (a *anthropicAPI) stopReason() any {
	return orNull(map[finish]string{stopped: "end_turn", outOfTokens: "max_tokens", calledTool: "tool_use", filtered: "refusal"}[a.out.finish])
}

func (a *anthropicAPI) message(content []object, stopReason any) object {
	return object{
		"id": "msg_" + a.id[:24], "type": "message", "role": "assistant", "model": a.model(),
		"content": content, "stop_reason": stopReason, "stop_sequence": nil, "usage": a.usage(),
	}
}

func (a *anthropicAPI) toolUse(name string, input object) object {
	return object{"type": "tool_use", "id": "toolu_" + a.id[:24], "name": name, "input": input}
}

func (a *anthropicAPI) whole() object {
	list := []object{}
	if thought := a.out.text(reasoning); thought != "" {
		list = append(list, object{"type": "thinking", "thinking": thought, "signature": a.id})
	}
	name, input, text := a.out.parsedCall()
	if text != "" {
		list = append(list, object{"type": "text", "text": text})
	}
	if name != "" {
		list = append(list, a.toolUse(name, input))
	}
	return a.message(list, a.stopReason())
}

func (a *anthropicAPI) emit(kind string, fields object) {
	fields["type"] = kind
	a.event(kind, fields)
}

func (a *anthropicAPI) begin() {
	a.emit("message_start", object{"message": a.message([]object{}, nil)})
	a.emit("ping", object{})
}

func (a *anthropicAPI) delta(p piece) {
	var start, delta object
	switch p.channel {
	case content:
		start, delta = object{"type": "text", "text": ""}, object{"type": "text_delta", "text": p.text}
	case reasoning:
		start, delta = object{"type": "thinking", "thinking": "", "signature": ""}, object{"type": "thinking_delta", "thinking": p.text}
	case toolName:
		start, delta = a.toolUse(p.text, object{}), object{"type": "input_json_delta", "partial_json": ""}
	case toolArguments:
		start, delta = a.toolUse(a.req.grammar.tool, object{}), object{"type": "input_json_delta", "partial_json": p.text}
	}
	if a.blocks.starts(p) {
		a.stopBlock()
		a.emit("content_block_start", object{"index": len(a.blocks), "content_block": start})
	}
	a.blocks = a.blocks.add(p)
	a.emit("content_block_delta", object{"index": len(a.blocks) - 1, "delta": delta})
}

func (a *anthropicAPI) stopBlock() {
	last := len(a.blocks) - 1
	if last < 0 {
		return
	}
	if a.blocks[last].channel == reasoning {
		a.emit("content_block_delta", object{"index": last, "delta": object{"type": "signature_delta", "signature": a.id}})
	}
	a.emit("content_block_stop", object{"index": last})
}

func (a *anthropicAPI) interrupt(f *failure) {
	_, body := a.refusal(f)
	a.event("error", body)
}

func (a *anthropicAPI) end() {
	a.stopBlock()
	a.emit("message_delta", object{"delta": object{"stop_reason": a.stopReason(), "stop_sequence": nil}, "usage": a.usage()})
	a.emit("message_stop", object{})
}
