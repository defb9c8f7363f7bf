package sim

import (
	"net/http"
	"slices"
	"strings"
	"testing"
)

const (
	cityPrompt = "The city is Oslo by the sea. Reply with the city."
	workersURL = "/client/v4/accounts/1/ai"
)

// A dialect says how to ask one API, and where its replies keep things.
type dialect struct {
	name, path, streamPath string
	keyHeader              string
	body                   func(text string) object
	text, streamText       string
	tokens, streamTokens   string
	overStatus             int
	overText               string
	tool                   object
	call, streamCall       string
}

var citySchema = object{"type": "object", "properties": object{"city": object{"type": "string"}}}

func dialects() []dialect {
	plain := func(text string) object { return chat(text, object{"stream_options": object{"include_usage": true}}) }
	prompted := func(text string) object {
		return object{"model": "sim", "prompt": text, "stream_options": object{"include_usage": true}}
	}
	chatTool := object{"tools": []object{{"type": "function", "function": object{"name": "f", "parameters": citySchema}}}}
	openAI := dialect{
		name: "chat", path: chatPath, body: plain, tool: chatTool,
		text: "choices.*.message.content", streamText: "choices.*.delta.content",
		tokens: "usage.prompt_tokens", streamTokens: "usage.prompt_tokens",
		overStatus: 400, overText: "longer than the model's context length",
		call: "choices.*.message.tool_calls.*.function.arguments", streamCall: "choices.*.delta.tool_calls.*.function.arguments",
	}
	azure, workers, native, completions := openAI, openAI, openAI, openAI
	azure.name, azure.path = "azure", "/openai/deployments/d/chat/completions?api-version=2024-10-21"
	azure.keyHeader, azure.overText = "api-key", "context_length_exceeded"
	workers.name, workers.path, workers.overStatus, workers.overText = "workers", workersURL+chatPath, 413, "5021"
	native.name, native.path, native.overStatus, native.overText = "workers native", workersURL+"/run/@cf/a/b", 413, "5021"
	native.text, native.streamText, native.tokens = "result.response", "response", "result.usage.prompt_tokens"
	native.call, native.streamCall = "result.tool_calls.*.arguments", "tool_calls.*.arguments"
	completions.name, completions.path, completions.body, completions.tool = "completions", "/v1/completions", prompted, nil
	completions.text, completions.streamText = "choices.*.text", "choices.*.text"

	ollama := dialect{
		name: "ollama chat", path: "/api/chat", body: plain, tool: chatTool,
		text: "message.content", streamText: "message.content", tokens: "prompt_eval_count", streamTokens: "prompt_eval_count",
		overStatus: 400, overText: "exceeds the context length",
		call: "message.tool_calls.*.function.arguments", streamCall: "message.tool_calls.*.function.arguments",
	}
	generate := ollama
	generate.name, generate.path, generate.body, generate.tool = "ollama generate", "/api/generate", prompted, nil
	generate.text, generate.streamText = "response", "response"

	return []dialect{openAI, azure, workers, native, completions, ollama, generate, {
		name: "responses", path: "/v1/responses",
		body: func(text string) object { return object{"input": []object{{"role": "user", "content": text}}} },
		text: "output.*.content.*.text", streamText: "delta", tokens: "usage.input_tokens", streamTokens: "response.usage.input_tokens",
		overStatus: 400, overText: "context_length_exceeded",
		tool: object{"tools": []object{{"type": "function", "name": "f", "parameters": citySchema}}},
		call: "output.*.arguments", streamCall: "delta",
	}, {
		name: "anthropic", path: "/v1/messages", keyHeader: "x-api-key",
		body: func(text string) object { return chat(text, object{"max_tokens": 64}) },
		text: "content.*.text", streamText: "delta.text", tokens: "usage.input_tokens", streamTokens: "message.usage.input_tokens",
		overStatus: 400, overText: "prompt is too long",
		tool: object{"tools": []object{{"name": "f", "input_schema": citySchema}}},
		call: "content.*.input", streamCall: "delta.partial_json",
	}, {
		name: "gemini", path: "/v1beta/models/sim:generateContent", streamPath: "/v1beta/models/sim:streamGenerateContent?alt=sse",
		keyHeader: "x-goog-api-key",
		body:      func(text string) object { return object{"contents": []object{{"parts": []object{{"text": text}}}}} },
		text:      "candidates.*.content.parts.*.text", streamText: "candidates.*.content.parts.*.text",
		tokens: "usageMetadata.promptTokenCount", streamTokens: "usageMetadata.promptTokenCount",
		overStatus: 400, overText: "exceeds the maximum number of tokens allowed",
		tool: object{"tools": []object{{"functionDeclarations": []object{{"name": "f", "parameters": citySchema}}}}},
		call: "candidates.*.content.parts.*.functionCall.args", streamCall: "candidates.*.content.parts.*.functionCall.args",
	}}
}

func (d dialect) send(r *rig, key string, body any, stream bool) result {
	path, headers := d.path, as(key)
	if stream && d.streamPath != "" {
		path = d.streamPath
	}
	if d.keyHeader != "" {
		headers = []string{d.keyHeader, key}
	}
	if fields, ok := body.(object); ok {
		fields["stream"] = stream
	}
	return r.do(http.MethodPost, path, body, append(headers, anthropicVersion, "2023-06-01")...)
}

func TestEveryAPIAnswersAndRefusesInItsOwnShape(t *testing.T) {
	t.Parallel()
	for _, d := range dialects() {
		t.Run(d.name, func(t *testing.T) {
			r := newRig(t, instant(Config{Keys: tenants}))
			whole, stream := d.send(r, "alpha", d.body(cityPrompt), false), d.send(r, "alpha", d.body(cityPrompt), true)
			whole.expect(t, d.text, "Oslo by the sea")
			whole.expect(t, d.tokens, "19")
			stream.expect(t, d.streamText, "Oslo by the sea")
			if counts := stream.collect(d.streamTokens); len(counts) == 0 || counts[len(counts)-1] != 19.0 {
				t.Errorf("streamed prompt tokens = %v, want 19", counts)
			}

			for stream, path := range map[bool]string{false: d.call, true: d.streamCall} {
				d.send(r, "alpha", d.body(strings.Repeat("a ", testWindow)), stream).expectStatus(t, d.overStatus, d.overText)
				if body := d.body(cityPrompt); d.tool != nil {
					body["tools"] = d.tool["tools"]
					d.send(r, "alpha", body, stream).expect(t, path, `{"city":"Oslo by the sea"}`)
				}
			}

			badKey := map[bool]int{false: 401, true: 400}[d.name == "gemini"]
			d.send(r, "stranger", d.body(cityPrompt), false).expectStatus(t, badKey, "rror")
			for _, body := range []string{``, `{"messages":`, `[]`, `{"model":"sim"}`, `{"model":"sim","messages":[{"content":7}]}`} {
				d.send(r, "alpha", []byte(body), false).expectStatus(t, http.StatusBadRequest, "rror")
			}
		})
	}
}

func TestChatStreamEndsWithReasonUsageAndDone(t *testing.T) {
	t.Parallel()
	r := newRig(t, instant(Config{}))
	res := r.chat("alpha", cityPrompt, object{"stream": true, "max_tokens": 2, "stream_options": object{"include_usage": true}})
	res.expect(t, "choices.*.delta.content", "Oslo by")
	res.expect(t, "choices.*.finish_reason", "length")
	last := result{events: res.events[len(res.events)-1:]}
	last.expect(t, "choices", "[]")
	last.expect(t, "usage.completion_tokens", "2")
	if !strings.HasSuffix(res.raw, "data: [DONE]\n\n") {
		t.Errorf("stream does not end in [DONE]: %s", res.raw)
	}
	r.chat("alpha", cityPrompt, object{"stream": true}).expect(t, "usage", "")
}

func TestSystemPromptsToolsAndSchemasAreContext(t *testing.T) {
	t.Parallel()
	r := newRig(t, instant(Config{}))
	res := r.chat("alpha", "", object{
		"messages":    []object{{"role": "system", "content": "The a is one."}, {"role": "user", "content": []object{{"type": "text", "text": "Reply with the a, the b and the c."}}}},
		"tools":       []object{{"type": "function", "function": object{"name": "f", "description": "The b is two."}}},
		"tool_choice": "none",
		"response_format": object{"type": "json_schema", "json_schema": object{
			"name": "s", "schema": object{"type": "object", "description": "The c is three."},
		}},
	})
	res.expect(t, "choices.*.message.content", `{"a":"one","b":"two","c":"three"}`)
}

func TestPromptThatFitsTheWindowButNotThePoolIsRejected(t *testing.T) {
	t.Parallel()
	r := newRig(t, instant(Config{PrefillPool: 1024}))
	const wording = "exceeds the maximum allowed length (1018 tokens)"
	text := strings.Repeat("a ", 2000)
	r.chat("alpha", text, nil).expectStatus(t, http.StatusBadRequest, wording)
	res := r.chat("alpha", text, streamed)
	res.expectStatus(t, http.StatusOK, wording)
	res.expect(t, "choices", "")
	r.chat("alpha", cityPrompt, object{"max_tokens": testWindow}).expectStatus(t, http.StatusBadRequest, "Requested token count")
}

func TestReasoningSpendsTheAllowanceAndRejectsOldParameters(t *testing.T) {
	t.Parallel()
	r := newRig(t, instant(Config{Reasoning: true}))
	r.chat("alpha", cityPrompt, object{"max_tokens": 500}).expect(t, "error.code", "unsupported_parameter")
	r.chat("alpha", cityPrompt, object{"temperature": 0}).expect(t, "error.param", "temperature")

	starved := r.chat("alpha", cityPrompt, object{"max_completion_tokens": 20})
	starved.expect(t, "choices.*.message.content", "")
	starved.expect(t, "choices.*.finish_reason", "length")
	starved.expect(t, "usage.completion_tokens_details.reasoning_tokens", "20")
	res := r.chat("alpha", cityPrompt, object{"max_completion_tokens": 500})
	res.expect(t, "choices.*.message.content", "Oslo by the sea")
	if res.at("choices.*.message.reasoning_content") == "" {
		t.Errorf("no reasoning in %s", res.raw)
	}
}

func TestBlockStreamsOpenAndCloseEachBlock(t *testing.T) {
	t.Parallel()
	r := newRig(t, instant(Config{Reasoning: true}))
	want := map[string]string{
		"anthropic": "message_start ping content_block_start content_block_delta content_block_stop " +
			"content_block_start content_block_delta content_block_stop message_delta message_stop",
		"responses": "created in_progress output_item.added reasoning_summary_part.added reasoning_summary_text.delta " +
			"reasoning_summary_text.done reasoning_summary_part.done output_item.done output_item.added content_part.added " +
			"output_text.delta output_text.done content_part.done output_item.done completed",
	}
	for _, d := range dialects() {
		if want[d.name] == "" {
			continue
		}
		body := d.body(cityPrompt)
		body["max_tokens"] = 500
		var kinds []string
		for _, kind := range d.send(r, "alpha", body, true).collect("type") {
			kinds = append(kinds, strings.TrimPrefix(kind.(string), "response."))
		}
		if got := strings.Join(slices.Compact(kinds), " "); got != want[d.name] {
			t.Errorf("%s events = %s, want %s", d.name, got, want[d.name])
		}
	}
}

func TestAnthropicCachesOnlyWhenAsked(t *testing.T) {
	t.Parallel()
	r := newRig(t, instant(Config{}))
	send := func(extra object) result {
		extra["max_tokens"] = 16
		return r.do(http.MethodPost, "/v1/messages", chat(strings.Repeat(" a", 128), extra), "x-api-key", "alpha", anthropicVersion, "2023-06-01")
	}
	send(object{})
	send(object{}).expect(t, "usage.cache_read_input_tokens", "0")
	optIn := object{"cache_control": object{"type": "ephemeral"}}
	send(optIn).expect(t, "usage.cache_creation_input_tokens", "128")
	hit := send(optIn)
	hit.expect(t, "usage.cache_read_input_tokens", "128")
	hit.expect(t, "usage.input_tokens", "6")
}

func TestResponseIsGoneUnlessStoredAndKept(t *testing.T) {
	t.Parallel()
	r := newRig(t, instant(Config{}))
	create := func(store bool) string {
		return "/v1/responses/" + r.do(http.MethodPost, "/v1/responses", object{"input": cityPrompt, "store": store}, as("alpha")...).at("id")
	}
	r.do(http.MethodGet, create(false), nil, as("alpha")...).expectStatus(t, http.StatusNotFound, "not found")
	path := create(true)
	r.do(http.MethodDelete, path, nil, as("alpha")...).expect(t, "deleted", "true")
	r.do(http.MethodGet, path, nil, as("alpha")...).expectStatus(t, http.StatusNotFound, "not found")
}
