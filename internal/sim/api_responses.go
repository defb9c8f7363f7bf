package sim

import (
	"fmt"
	"slices"
)

// responsesAPI is OpenAI's Responses.
type responsesAPI struct {
	*exchange
	body     responsesBody
	history  prompt // The turns so far, which a later response may chain on.
	blocks   blocks
	sequence int
}

type responsesBody struct {
	Model              string   `json:"model"`
	Input              any      `json:"input"`
	Instructions       string   `json:"instructions"`
	MaxOutputTokens    *int     `json:"max_output_tokens"`
	PreviousResponseID string   `json:"previous_response_id"`
	Store              *bool    `json:"store"`
	Stream             bool     `json:"stream"`
	Temperature        *float64 `json:"temperature"`
	Text               any      `json:"text"`
	Tools              []any    `json:"tools"`
	ToolChoice         any      `json:"tool_choice"`
	Include            []string `json:"include"`
	TopLogprobs        int      `json:"top_logprobs"`
	User               string   `json:"user"`
	RequestID          string   `json:"request_id"`
	CacheSalt          string   `json:"cache_salt"`
}

func (b responsesBody) stores() bool { return b.Store == nil || *b.Store }

// leastOutputTokens is the smallest max_output_tokens that OpenAI takes.
const leastOutputTokens = 16

func (s *Server) routeResponses(base string) {
	s.route("POST "+base+"/responses", func(x *exchange) api { return &responsesAPI{exchange: x} })
	s.mux.HandleFunc("GET "+base+"/responses/{id}", s.serveStored)
	s.mux.HandleFunc("DELETE "+base+"/responses/{id}", s.serveStored)
}

// key also takes Azure's header.
func (a *responsesAPI) key() string { return firstKey(a.r, "Api-Key") }

func (a *responsesAPI) parse(body []byte) *failure {
	b, req := &a.body, a.req
	switch f := decodeBody(body, b); {
	case f != nil:
		return f
	case b.Input == nil:
		return missing("input")
	case a.s.cfg.Reasoning && b.Temperature != nil && *b.Temperature != 1:
		return unsupportedParameter("temperature", "")
	case b.MaxOutputTokens == nil:
	case *b.MaxOutputTokens < leastOutputTokens:
		f = invalidf("max_output_tokens", "Invalid 'max_output_tokens': integer below minimum value. "+
			"Expected a value >= %d, but got %d instead.", leastOutputTokens, *b.MaxOutputTokens)
		f.code = "integer_below_min_value"
		return f
	default:
		req.allowance = *b.MaxOutputTokens
	}
	req.model, req.stream, req.salt = b.Model, b.Stream, b.CacheSalt
	req.logprobs, req.alternatives = slices.Contains(b.Include, "message.output_text.logprobs"), b.TopLogprobs
	req.user, req.callerID = b.User, b.RequestID
	req.signals = []finish{filtered}
	req.offerTools(b.Tools, b.ToolChoice)
	if kind := dig(b.Text, "format", "type"); kind == "json_schema" || kind == "json_object" {
		req.prompt.add("format", dig(b.Text, "format", "description"))
		req.requireJSON(dig(b.Text, "format", "schema"))
	}
	req.prompt.add("system", b.Instructions)

	start := len(req.prompt)
	if id := b.PreviousResponseID; id != "" {
		previous, ok := a.s.stored.get(id, req.tenant)
		if !ok {
			f := invalidf("previous_response_id", "Previous response with id '%.100s' not found.", id)
			f.code = "previous_response_not_found"
			return f
		}
		req.prompt = append(req.prompt, previous.history...)
	}
	items, ok := b.Input.([]any)
	if !ok {
		items = []any{object{"role": "user", "content": b.Input}}
	}
	for _, item := range items {
		req.addTurn(item)
	}
	a.history, b.Input = slices.Clip(req.prompt[start:]), nil
	return nil
}

func (a *responsesAPI) refusal(f *failure) (int, object) { return f.status, responsesError(f) }

func responsesError(f *failure) object {
	if f.tooLong() {
		f = invalidf("input", "Your input exceeds the context window of this model. Please adjust your input and try again.")
		f.code = "context_length_exceeded"
	}
	return openAIError(f)
}

func (a *responsesAPI) response(status string, output []object) object {
	b := a.body
	return object{
		"id": "resp_" + a.id, "object": "response", "created_at": a.arrived.Unix(), "status": status, "model": a.model(),
		"output": output, "error": nil, "incomplete_details": nil, "usage": nil, "metadata": object{},
		"instructions": orNull(b.Instructions), "max_output_tokens": b.MaxOutputTokens, "store": b.stores(),
		"previous_response_id": orNull(b.PreviousResponseID), "temperature": b.Temperature, "top_p": 1, "truncation": "disabled",
		"text":  firstOf(b.Text, object{"format": object{"type": "text"}}),
		"tools": append([]any{}, b.Tools...), "tool_choice": firstOf(b.ToolChoice, "auto"), "parallel_tool_calls": true,
	}
}

func (a *responsesAPI) itemID(i int) string {
	prefix := map[channel]string{content: "msg", reasoning: "rs", toolArguments: "fc"}[a.blocks[i].channel]
	return fmt.Sprintf("%s_%s%02x", prefix, a.id, i)
}

func (b block) part(first *odds) object {
	if b.channel == reasoning {
		return object{"type": "summary_text", "text": string(b.text)}
	}
	return object{"type": "output_text", "text": string(b.text), "annotations": []any{}, "logprobs": first.list()}
}

// item is the ith output item, finished or as it starts.
func (a *responsesAPI) item(i int, finished bool) object {
	b, status, parts, arguments := a.blocks[i], "in_progress", []object{}, ""
	if finished {
		status, parts, arguments = "completed", []object{b.part(a.out.odds)}, string(b.text)
		if i == len(a.blocks)-1 && a.out.finish == outOfTokens {
			status = "incomplete"
		}
	}
	switch id := a.itemID(i); b.channel {
	case reasoning:
		return object{"type": "reasoning", "id": id, "summary": parts}
	case toolArguments:
		return object{"type": "function_call", "id": id, "call_id": "call_" + a.id[:24], "name": b.tool, "arguments": arguments, "status": status}
	default:
		return object{"type": "message", "id": id, "role": "assistant", "content": parts, "status": status}
	}
}

var incompleteReasons = map[finish]string{outOfTokens: "max_output_tokens", filtered: "content_filter"}

// whole also stores the response, unless the request said not to.
func (a *responsesAPI) whole() object {
	a.blocks = nil
	for _, p := range a.out.pieces {
		a.blocks = a.blocks.add(p)
	}
	output := []object{}
	for i := range a.blocks {
		output = append(output, a.item(i, true))
	}
	t, body := a.out.totals, a.response("completed", output)
	if reason, ok := incompleteReasons[t.finish]; ok {
		body["status"], body["incomplete_details"] = "incomplete", object{"reason": reason}
	}
	body["usage"] = object{
		"input_tokens": t.prompt, "input_tokens_details": object{"cached_tokens": t.cached, "cache_write_tokens": 0},
		"output_tokens": t.generated, "output_tokens_details": object{"reasoning_tokens": t.thinking},
		"total_tokens": t.prompt + t.generated,
	}
	if a.body.stores() {
		stored := storedResponse{id: "resp_" + a.id, owner: a.req.tenant, body: encode(body), history: a.history}
		stored.history.add("assistant", a.out.text(content)+a.out.text(toolArguments))
		if a.req.stream && a.req.faults.has(NoOwnerCheck) {
			stored.owner = noOwner // The streaming path never notes who asked.
		}
		a.s.stored.put(stored, storedWindows*a.s.cfg.Window)
	}
	return body
}
