package endpoint

import (
	"cmp"
	"regexp"
	"strings"

	"crosstalk/canary"
)

var chatFormat = format{
	api:          canary.OpenAIChat,
	dialect:      postsJSON(chat{}),
	operation:    regexp.MustCompile(`/chat/completions$`),
	completePath: openAIPath,
	models:       openAIModels,
}

// openAIPath gives a bare host, and an account at Workers AI, the version.
func openAIPath(path string, _ map[string]string) string {
	if path == "" || strings.Contains(path, "/accounts/") && strings.HasSuffix(path, "/ai") {
		return path + "/v1"
	}
	return path
}

// chat is OpenAI's chat completions API, as SGLang, vLLM, llama.cpp, Ollama, TGI,
// LiteLLM and most providers serve it.
type chat struct{ textFrames }

func (chat) request(q question) (string, object) {
	body := object{"model": q.model, "messages": q.messages(chatMessage)}
	if q.quirks.has(completionTokens) {
		body["max_completion_tokens"] = q.ReplyTokens
	} else {
		body["max_tokens"] = q.ReplyTokens
	}
	q.addStream(body)
	q.addTemperature(body)
	q.addLogprobs(body)
	q.addEndUser(body)
	q.addCacheKey(body)
	q.addCallerID(body)
	switch q.Shape {
	case canary.InTool:
		body["tools"] = q.functions()
		q.addToolChoice(body)
	case canary.InSchema:
		body["response_format"] = q.responseFormat()
	}
	return "/chat/completions", body
}

func chatMessage(t turn) any {
	switch {
	case t.role == toolCall:
		call := object{"id": noteCallID, "type": "function", "function": object{"name": noteTool, "arguments": "{}"}}
		return object{"role": assistant, "content": "", "tool_calls": []object{call}}
	case t.role == toolResult:
		return object{"role": t.role, "tool_call_id": noteCallID, "content": t.text}
	case t.image != "":
		return message{t.role, []object{{"type": "image_url", "image_url": object{"url": t.imageURL()}}, {"type": "text", "text": t.text}}}
	}
	return message{t.role, t.text}
}

func (q question) addToolChoice(body object) {
	if !q.quirks.has(noToolChoice) {
		body["tool_choice"] = "required"
	}
}

func (q question) responseFormat() object {
	return object{"type": "json_schema", "json_schema": object{"name": answerName, "strict": true, "schema": q.schema()}}
}

func (q question) addStream(body object) {
	if !q.Stream {
		return
	}
	body["stream"] = true
	if !q.quirks.has(noStreamOptions) {
		body["stream_options"] = object{"include_usage": true}
	}
}

func (q question) functions() []object {
	return []object{{"type": "function", "function": q.tool("parameters")}}
}

// read also reads the completions API, whose choices hold text instead of a message.
func (chat) read(event *node, r *reading) {
	readChatUsage(event, r)
	choices := event.get("choices")
	if !choices.is(arrayKind) {
		return
	}
	r.identify(event.get("id"))
	for position, choice := range choices.items() {
		if indexOf(choice, position) != 0 {
			continue
		}
		r.known = true
		r.say(choice.get("text"))
		readMessage(choice.get("delta"), r)
		readMessage(choice.get("message"), r)
		r.weighTokens(choice.get("logprobs", "content"), "top_logprobs")
		for _, alternatives := range choice.get("logprobs", "top_logprobs").items() {
			r.weigh(alternatives)
		}
		r.finishWith(choice.get("finish_reason").str())
		if failure := choice.get("error"); failure.is(objectKind) || failure.str() != "" {
			r.fault.add(failure)
		}
	}
}

// finished asks for a finish reason, since [DONE] also follows errors.
func (chat) finished(r *reading) bool { return r.finish != "" }

func readMessage(m *node, r *reading) {
	content := m.get("content")
	r.say(content)
	for _, part := range content.items() {
		r.say(part.get("text"))
		for _, thought := range part.get("thinking").items() {
			r.think(thought.get("text"))
		}
	}
	for _, key := range [...]string{"reasoning_content", "reasoning", "thinking"} {
		if thought := m.get(key); thought.str() != "" {
			r.think(thought)
			break // Some servers send it under two names.
		}
	}
	r.refuse(m.get("refusal"))
	r.call(0, m.get("function_call", "arguments"))
	readToolCalls(m.get("tool_calls"), r)
}

func readToolCalls(calls *node, r *reading) {
	for position, call := range calls.items() {
		r.call(indexOf(call, position), cmp.Or(call.get("function", "arguments"), call.get("custom", "input"), call.get("arguments")))
	}
}

func readChatUsage(event *node, r *reading) {
	usage := event.get("usage")
	prompt, reply := usage.get("prompt_tokens").count(), usage.get("completion_tokens").count()
	reasoning := cmp.Or(usage.get("completion_tokens_details", "reasoning_tokens"), usage.get("reasoning_tokens")).count()
	// Gemini counts reasoning in the total alone. More than the allowance is something
	// else, such as a cached prompt.
	if rest := usage.get("total_tokens").count() - prompt - reply; prompt > 0 && rest > 0 && rest <= r.allowance {
		reply, reasoning = reply+rest, cmp.Or(reasoning, rest)
	}
	r.countTokens(
		prompt, reply, reasoning,
		cmp.Or(usage.get("prompt_tokens_details", "cached_tokens"), usage.get("prompt_cache_hit_tokens"), event.get("timings", "cache_n")),
	)
}

// indexOf returns the index that an element gives itself, or else its position.
func indexOf(element *node, position int) int {
	if index := element.get("index"); index != nil {
		return index.count()
	}
	return position
}
