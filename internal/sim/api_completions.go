package sim

// completionsAPI is OpenAI's older text completions.
type completionsAPI struct{ compat }

// completionsAllowance is that API's default for max_tokens.
const completionsAllowance = 16

func (c *completionsAPI) parse(body []byte) *failure {
	var b struct {
		compatBody
		Prompt   any  `json:"prompt"`
		Logprobs *int `json:"logprobs"`
	}
	if f := decodeBody(body, &b); f != nil {
		return f
	}
	if b.Prompt == nil {
		return missing("prompt")
	}
	c.req.allowance = completionsAllowance
	c.req.addTurn(object{"content": b.Prompt})
	if b.Logprobs != nil {
		c.req.logprobs, c.req.alternatives = true, *b.Logprobs
	}
	return c.adopt(b.compatBody)
}

func (c *completionsAPI) completion(text, finishReason string) object {
	return c.envelope("cmpl-", "text_completion", c.choice(object{"text": text}, c.oddsFor(text).forCompletions(), finishReason))
}

func (c *completionsAPI) whole() object {
	return c.withUsage(c.completion(c.out.text(content)+c.out.text(toolArguments), c.finishReason()))
}

func (c *completionsAPI) begin() {}

func (c *completionsAPI) delta(p piece) {
	if p.channel == content || p.channel == toolArguments {
		c.chunk(c.completion(p.text, ""))
	}
}

func (c *completionsAPI) end() {
	c.chunk(c.completion("", c.finishReason()))
	c.finishStream(c.envelope("cmpl-", "text_completion"))
}
