package sim

import (
	"cmp"
	"fmt"
)

// compatBody holds the fields that OpenAI's chat and text completions share.
type compatBody struct {
	Model         string   `json:"model"`
	MaxTokens     *int     `json:"max_tokens"`
	Temperature   *float64 `json:"temperature"`
	Stream        bool     `json:"stream"`
	CacheSalt     string   `json:"cache_salt"`
	User          string   `json:"user"`
	RequestID     string   `json:"request_id"`
	RID           string   `json:"rid"`
	StreamOptions struct {
		IncludeUsage bool `json:"include_usage"`
	} `json:"stream_options"`
}

// compat is what those two APIs do alike.
type compat struct {
	*exchange
	engine       string // Whose errors and field names to use.
	includeUsage bool
}

func (c *compat) adopt(b compatBody) *failure {
	c.req.model, c.req.stream, c.req.salt = b.Model, b.Stream, b.CacheSalt
	c.req.signals = []finish{filtered, looped}
	c.req.user, c.req.callerID = b.User, cmp.Or(b.RequestID, b.RID)
	c.includeUsage = b.StreamOptions.IncludeUsage
	if b.MaxTokens != nil {
		c.req.allowance = *b.MaxTokens
	}
	// The other engines serve their one model under any name.
	if c.model() != c.s.cfg.Model && (c.engine == VLLM || c.engine == Ollama) {
		return notFoundf("The model `%.100s` does not exist.", b.Model)
	}
	return nil
}

func (c *compat) refusal(f *failure) (int, object) { return engineError(c.engine, f) }

// refuseInStream reports, inside HTTP 200, the rejections that an engine makes
// only after it has begun to stream.
func (c *compat) refuseInStream(f *failure) bool {
	late := c.engine == SGLang && f.kind == overPool || c.engine == TGI && f.tooLong()
	if late {
		c.interrupt(f)
		c.done()
	}
	return late
}

func (c *compat) interrupt(f *failure) {
	status, body := c.refusal(f)
	switch c.engine {
	case SGLang:
		body = object{"error": body}
	case TGI:
		body = object{"error": object{"message": body["error"], "http_status_code": status}}
	}
	c.event("", body)
}

func (c *compat) done() { c.send(eventStream, "data: [DONE]\n\n") }

func (c *compat) envelope(idPrefix, kind string, choices ...object) object {
	return object{
		"id": idPrefix + c.id, "object": kind, "created": c.arrived.Unix(),
		"model": c.model(), "choices": append([]object{}, choices...),
	}
}

// chunk sends part of a stream, which has a null usage if usage is to follow.
func (c *compat) chunk(body object) {
	if c.includeUsage {
		body["usage"] = nil
	}
	c.event("", body)
}

// finishStream sends usage, if it was asked for, in an envelope with no choices.
func (c *compat) finishStream(empty object) {
	if c.includeUsage {
		c.event("", c.withUsage(empty))
	}
	c.done()
}

func (c *compat) withUsage(body object) object {
	body["usage"] = c.usage()
	return body
}

func (c *compat) usage() object {
	t := c.out.totals
	usage := object{"prompt_tokens": t.prompt, "completion_tokens": t.generated, "total_tokens": t.prompt + t.generated}
	if c.engine != TGI {
		usage["prompt_tokens_details"] = object{"cached_tokens": t.cached}
		usage["completion_tokens_details"] = object{"reasoning_tokens": t.thinking}
	}
	return usage
}

func (c *compat) finishReason() string {
	return map[finish]string{
		stopped: "stop", outOfTokens: "length", calledTool: "tool_calls", filtered: "content_filter", looped: "repetition",
	}[c.out.finish]
}

// choice completes the one choice of a reply or a chunk. The finish reason may be empty.
func (c *compat) choice(fields object, logprobs any, finishReason string) object {
	fields["index"], fields["logprobs"], fields["finish_reason"] = 0, logprobs, orNull(finishReason)
	if c.out.finish == looped {
		fields["stop_reason"] = "repetition_detected"
	}
	return fields
}

func unsupportedParameter(param, advice string) *failure {
	f := invalidf(param, "Unsupported parameter: '%s' is not supported with this model.%s", param, advice)
	f.kind, f.code = unsupported, "unsupported_parameter"
	return f
}

// checkReasoning refuses what OpenAI's reasoning models refuse in a chat.
func (b compatBody) checkReasoning() *failure {
	if b.MaxTokens != nil {
		return unsupportedParameter("max_tokens", " Use 'max_completion_tokens' instead.")
	}
	if b.Temperature == nil || *b.Temperature == 1 {
		return nil
	}
	f := unsupportedParameter("temperature", "")
	f.code = "unsupported_value"
	f.message = fmt.Sprintf("Unsupported value: 'temperature' does not support %v with this model. "+
		"Only the default (1) value is supported.", *b.Temperature)
	return f
}
