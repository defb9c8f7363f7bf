package sim

// chatAPI is OpenAI's chat completions.
type chatAPI struct{ compat }

func newChat(x *exchange, engine string) *chatAPI {
	return &chatAPI{compat{exchange: x, engine: engine}}
}

type chatBody struct {
	compatBody
	Messages            []object `json:"messages"`
	MaxCompletionTokens *int     `json:"max_completion_tokens"`
	Tools               []any    `json:"tools"`
	ToolChoice          any      `json:"tool_choice"`
	Logprobs            bool     `json:"logprobs"`
	TopLogprobs         int      `json:"top_logprobs"`
	Seed                any      `json:"seed"`
	ResponseFormat      any      `json:"response_format"`
}

func (c *chatAPI) parse(body []byte) *failure {
	var b chatBody
	if f := decodeBody(body, &b); f != nil {
		return f
	}
	if f := b.checkReasoning(); f != nil && c.s.cfg.Reasoning {
		return f
	}
	return c.adoptChat(b)
}

func (c *chatAPI) adoptChat(b chatBody) *failure {
	if len(b.Messages) == 0 {
		return missing("messages")
	}
	if f := c.adopt(b.compatBody); f != nil {
		return f
	}
	if b.MaxCompletionTokens != nil && c.engine != Ollama { // Ollama drops it silently.
		c.req.allowance = *b.MaxCompletionTokens
	}
	c.req.logprobs, c.req.alternatives = b.Logprobs, b.TopLogprobs
	c.req.batched = b.Seed == nil && roleOf(b.Messages[len(b.Messages)-1]) == "user"
	b.render(c.req)
	return nil
}

// render builds the context: tools, schema, then the turns.
func (b chatBody) render(req *request) {
	req.offerTools(b.Tools, b.ToolChoice)
	if kind := dig(b.ResponseFormat, "type"); kind == "json_schema" || kind == "json_object" {
		format := dig(b.ResponseFormat, "json_schema")
		req.prompt.add("format", dig(format, "description"))
		req.requireJSON(firstOf(dig(format, "schema"), format))
	}
	for _, m := range b.Messages {
		req.addTurn(m)
	}
}

// reasoningField is empty where reasoning stays hidden, as at OpenAI.
func (c *chatAPI) reasoningField() string {
	switch c.engine {
	case SGLang, LlamaCpp, workersAI:
		return "reasoning_content"
	case VLLM, Ollama:
		return "reasoning"
	default:
		return ""
	}
}

func (c *chatAPI) call(name, arguments string) object {
	return object{"id": "call_" + c.id[:24], "type": "function", "function": object{"name": name, "arguments": arguments}}
}

func (c *chatAPI) whole() object {
	text := c.out.text(content)
	m := object{"role": "assistant", "content": text, "refusal": nil}
	if thought, field := c.out.text(reasoning), c.reasoningField(); thought != "" && field != "" {
		m[field] = thought
	}
	if name := c.out.text(toolName); name != "" {
		m["content"], m["tool_calls"] = orNull(text), []object{c.call(name, c.out.text(toolArguments))}
	}
	choice := c.choice(object{"message": m}, c.out.odds.forChat(), c.finishReason())
	return c.withUsage(c.envelope("chatcmpl-", "chat.completion", choice))
}

func (c *chatAPI) sendDelta(delta object, finishReason string) {
	text, _ := delta["content"].(string)
	choice := c.choice(object{"delta": delta}, c.oddsFor(text).forChat(), finishReason)
	c.chunk(c.envelope("chatcmpl-", "chat.completion.chunk", choice))
}

func (c *chatAPI) begin() { c.sendDelta(object{"role": "assistant", "content": ""}, "") }

func (c *chatAPI) delta(p piece) {
	switch p.channel {
	case content:
		c.sendDelta(object{"content": p.text}, "")
	case reasoning:
		if field := c.reasoningField(); field != "" {
			c.sendDelta(object{field: p.text}, "")
		}
	case toolName:
		call := c.call(p.text, "")
		call["index"] = 0
		c.sendDelta(object{"tool_calls": []object{call}}, "")
	case toolArguments:
		c.sendDelta(object{"tool_calls": []object{{"index": 0, "function": object{"arguments": p.text}}}}, "")
	}
}

func (c *chatAPI) end() {
	c.sendDelta(object{}, c.finishReason())
	c.finishStream(c.envelope("chatcmpl-", "chat.completion.chunk"))
}
