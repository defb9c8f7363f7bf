package sim

import "time"

// ollamaAPI is Ollama's native chat and generate. Ollama has no keys of its
// own, so this is Ollama behind a proxy that wants a bearer token.
type ollamaAPI struct {
	*exchange
	chat bool
}

func (s *Server) routeOllama() {
	s.route("POST /api/chat", func(x *exchange) api { return ollamaAPI{x, true} })
	s.route("POST /api/generate", func(x *exchange) api { return ollamaAPI{x, false} })
}

func (o ollamaAPI) parse(body []byte) *failure {
	b := struct {
		Model       string   `json:"model"`
		Messages    []object `json:"messages"`
		System      string   `json:"system"`
		Prompt      string   `json:"prompt"`
		Tools       []any    `json:"tools"`
		Format      any      `json:"format"`
		Stream      bool     `json:"stream"`
		Truncate    bool     `json:"truncate"`
		Images      []any    `json:"images"`
		Logprobs    bool     `json:"logprobs"`
		TopLogprobs int      `json:"top_logprobs"`
		Options     struct {
			NumPredict int `json:"num_predict"`
		} `json:"options"`
	}{Stream: true, Truncate: true}
	if f := decodeBody(body, &b); f != nil {
		return f
	}
	if b.Model != o.s.cfg.Model {
		return notFoundf("model '%.100s' not found", b.Model)
	}
	req := o.req
	req.model, req.stream, req.intact = b.Model, b.Stream, !b.Truncate
	req.allowance = max(b.Options.NumPredict, 0) // Negative means no limit.
	req.logprobs, req.alternatives = b.Logprobs, b.TopLogprobs
	req.offerTools(b.Tools, nil)
	if schema, ok := b.Format.(object); ok {
		req.requireJSON(schema)
	} else if b.Format == "json" {
		req.requireJSON(nil)
	}
	if !o.chat {
		b.Messages = []object{{"role": "system", "content": b.System}, {"content": b.Prompt, "images": b.Images}}
	}
	for _, m := range b.Messages {
		req.addTurn(m)
	}
	return nil
}

func (o ollamaAPI) refusal(f *failure) (int, object) {
	if f.tooLong() {
		return f.status, object{"error": "the input length exceeds the context length"}
	}
	return f.status, object{"error": f.message}
}

// part is one line of a stream, or a whole reply short of its totals.
func (o ollamaAPI) part(text, thought string) object {
	body := object{"model": o.model(), "created_at": time.Now().UTC().Format(time.RFC3339Nano), "done": false}
	if first := o.oddsFor(text); first != nil {
		body["logprobs"] = first.list()
	}
	fields := body
	if o.chat {
		fields = object{"role": "assistant", "content": text}
		body["message"] = fields
	} else {
		body["response"] = text
	}
	if thought != "" {
		fields["thinking"] = thought
	}
	return body
}

// last is a part that also has the tool call, if there is one, and the totals.
func (o ollamaAPI) last(text, thought string) object {
	body := o.part(text+o.out.unparsedArguments(), thought)
	if name, arguments, _ := o.out.parsedCall(); name != "" {
		if m, ok := body["message"].(object); ok {
			m["tool_calls"] = []object{{"id": "call_" + o.id[:8], "function": object{"index": 0, "name": name, "arguments": arguments}}}
		}
	}
	body["done"], body["done_reason"] = true, "stop"
	if o.out.finish == outOfTokens {
		body["done_reason"] = "length"
	}
	body["prompt_eval_count"], body["eval_count"] = o.out.prompt, o.out.generated
	body["prompt_eval_cached_count"] = o.out.cached
	body["total_duration"] = time.Since(o.arrived).Nanoseconds()
	return body
}

func (o ollamaAPI) whole() object { return o.last(o.out.text(content), o.out.text(reasoning)) }

func (o ollamaAPI) line(body object) { o.send("application/x-ndjson", string(encode(body))+"\n") }

func (o ollamaAPI) begin() {}

func (o ollamaAPI) delta(p piece) {
	switch p.channel {
	case content:
		o.line(o.part(p.text, ""))
	case reasoning:
		o.line(o.part("", p.text))
	}
}

func (o ollamaAPI) interrupt(f *failure) {
	_, body := o.refusal(f)
	o.line(body)
}

func (o ollamaAPI) end() { o.line(o.last("", "")) }
