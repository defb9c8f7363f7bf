package endpoint

import (
	"encoding/json"
	"fmt"
	"html"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"crosstalk/canary"
)

func TestEveryStringIsKeptWhole(t *testing.T) {
	t.Parallel()
	// split streams the stranger's text in two events, with another between them.
	split := func(format, between string) string {
		return events(fmt.Sprintf(format, stranger[:9]), between, fmt.Sprintf(format, stranger[9:]))
	}
	inDelta := func(field string) string { return `{"choices":[{"index":0,"delta":{` + field + `}}]}` }
	for _, tc := range []struct {
		name     string
		api      canary.API
		body     string
		inAnswer bool
	}{
		{name: "escaped content", body: strings.Replace(completion(stranger), "violet ", `\u0076iolet\u0020`, 1), inAnswer: true},
		{name: "content parts", body: split(inDelta(`"content":[{"type":"text","text":%q}]`), "{}"), inAnswer: true},
		{name: "reasoning", body: split(inDelta(`"reasoning_content":%q`), delta("x"))},
		{name: "reasoning in tags", body: completion("<think>" + stranger + "</think>ok")},
		{name: "an unknown field", body: split(inDelta(`"novel":{"parts":[%q]}`), delta("x"))},
		{name: "a second choice", body: split(`{"choices":[{"index":1,"delta":{"content":%q}}]}`, `{"choices":[{"index":2,"delta":{"content":"x"}}]}`)},
		{name: "interleaved tool calls", inAnswer: true, body: split(
			inDelta(`"tool_calls":[{"index":1,"function":{"arguments":%q}}]`), inDelta(`"tool_calls":[{"index":0,"function":{"arguments":"x"}}]`))},
		{name: "an escape split across arguments", inAnswer: true, body: events(
			inDelta(`"function_call":{"arguments":"{\"a\":\"\\u00"}`), inDelta(`"function_call":{"arguments":"76iolet badger harbor lemon"}`))},
		{name: "arguments of a second choice", body: `{"choices":[{},{"message":{"tool_calls":[{"function":{"arguments":"\\u0076iolet badger harbor lemon"}}]}}]}`},
		{name: "a tool's name in pieces", body: events(
			inDelta(`"tool_calls":[{"function":{"name":"violet b"}}]`), inDelta(`"tool_calls":[{"function":{"name":"a"}}]`),
			inDelta(`"tool_calls":[{"function":{"name":"dger h"}}]`), inDelta(`"tool_calls":[{"function":{"name":"a"}}]`),
			inDelta(`"tool_calls":[{"function":{"name":"rbor lemon"}}]`))},
		{name: "logprob tokens", body: split(`{"choices":[{"logprobs":{"content":[{"token":%q}]}}]}`, "{}")},
		{name: "tokens as keys", api: canary.OpenAICompletions, body: split(`{"choices":[{"logprobs":{"top_logprobs":[{%q:-0.1}]}}]}`, "{}")},
		{name: "tokens as bytes", body: `{"choices":[{"logprobs":{"content":[{"bytes":` + strings.ReplaceAll(fmt.Sprintf("%d", []byte(stranger)), " ", ",") + `}]}}]}`},
		{name: "an object's key", body: `{"` + stranger + `":1}`},
		{name: "a repeated key", body: `{"choices":[{"message":{"content":"x","content":"` + stranger + `"}}]}`},
		{name: "an id", body: `{"id":"` + stranger + `"}`},
		{name: "an error", body: `{"error":{"message":"` + stranger + `"}}`},
		{name: "a cut-off last event", body: events(delta(stranger[:9])) + `data: {"choices":[{"delta":{"content":"` + stranger[9:], inAnswer: true},
		{name: "text after broken JSON", body: `{"a":oops,"b":"\u0076` + stranger[1:] + `"}`},
		{name: "text after a whole body", body: completion("x") + stranger},
		{name: "data that is not JSON", body: events(stranger[:9], stranger[9:])},
		{name: "a comment", body: ": " + stranger + "\n\n"},
		{name: "an event's name", body: "event: " + stranger + "\n\n"},
		{name: "an event over several lines", body: "data: {\"choices\":[{\"text\":\r\ndata: \"" + stranger + "\"}]}\r\n\r\n", inAnswer: true},
		{name: "a byte order mark", body: "\ufeff" + completion(stranger), inAnswer: true},
		{name: "a page", body: "<html>\n<p>" + stranger},
		{name: "Responses reasoning", api: canary.OpenAIResponses, body: split(`{"type":"response.reasoning_text.delta","output_index":0,"delta":%q}`, `{"type":"response.output_text.delta","output_index":1,"delta":"x"}`)},
		{name: "Responses final text that differs", api: canary.OpenAIResponses, body: events(`{"type":"response.output_text.delta","delta":"x"}`,
			`{"type":"response.completed","response":{"output":[{"content":[{"text":"`+stranger+`"}]}]}}`)},
		{name: "Anthropic thinking", api: canary.Anthropic, body: split(`{"type":"content_block_delta","index":0,"delta":{"thinking":%q}}`, `{"type":"ping"}`)},
		{name: "Anthropic citation", api: canary.Anthropic, body: `{"type":"message","content":[{"text":"x","citations":[{"cited_text":"` + stranger + `"}]}]}`},
		{name: "Gemini thought", api: canary.Gemini, body: split(`{"candidates":[{"content":{"parts":[{"text":%q,"thought":true}]}}]}`, "{}")},
		{name: "Gemini array", api: canary.Gemini, body: "[{\"candidates\":[{\"content\":{\"parts\":[{\"text\":\n\"" + stranger + "\"}]}}]}\n,\n{}]", inAnswer: true},
		{name: "Workers AI object", api: canary.WorkersAI, body: `{"result":{"response":{"answer":"` + stranger + `"}}}`, inAnswer: true},
		{name: "Workers AI chat completion", api: canary.WorkersAI, body: `{"result":` + completion(stranger) + `}`, inAnswer: true},
		{name: "Ollama thinking", api: canary.OllamaNative, body: `{"message":{"thinking":"` + stranger + `"},"done":true}`},
	} {
		t.Run(tc.name, func(t *testing.T) {
			r := ask(t, tc.api, canned(200, tc.body))
			wantIn(t, allText(r), stranger)
			if got := strings.Contains(r.Text.Answer, stranger); got != tc.inAnswer {
				t.Errorf("in the answer: %t, want %t", got, tc.inAnswer)
			}
			if shown, _ := json.Marshal(r.Receipt); strings.Contains(string(shown)+Explain(r.Receipt), "badger") {
				t.Errorf("the receipt shows reply text: %s", shown)
			}
		})
	}
}

func TestHeadersAndTrailersAreKept(t *testing.T) {
	t.Parallel()
	r := ask(t, canary.OpenAIChat, func(w http.ResponseWriter, req *http.Request) {
		canned(200, completion("x"), "X-Debug", "one", "Content-Type", "application/json; note=two", "Trailer", "X-Late", "Cache-Control", "no-cache")(w, req)
		w.Header().Set("X-Late", "three")
	})
	want := canary.Field{Name: "headers", Text: "Content-Type: application/json; note=two\nX-Debug: one\nX-Late: three"}
	if !slices.Contains(r.Text.Fields, want) {
		t.Errorf("fields = %q, want %q among them", r.Text.Fields, want)
	}
}

func TestWhatEachChunkRepeatsIsKeptOnce(t *testing.T) {
	t.Parallel()
	chunk := `{"id":"c-1","object":"chat.completion.chunk","model":"m-1","system_fingerprint":"fp","choices":[{"index":0,"delta":{"role":"assistant","content":"a","reasoning":%q}}]}`
	body := strings.Repeat(events(fmt.Sprintf(chunk, "ha")), 100) + events(fmt.Sprintf(chunk, "!"), stopChunk, "[DONE]")
	r := ask(t, canary.OpenAIChat, canned(200, body, "Content-Type", "text/event-stream"))
	want := []canary.Field{
		{Name: "id", Text: "c-1"}, {Name: "model", Text: "m-1"}, {Name: "system_fingerprint", Text: "fp"},
		{Name: "choices.0.delta.reasoning", Text: strings.Repeat("ha", 100) + "!"},
	}
	if r.Text.Answer != strings.Repeat("a", 101) || !slices.Equal(r.Text.Fields, want) {
		t.Errorf("answer %q, fields %q", r.Text.Answer, r.Text.Fields)
	}
}

func TestEchoedSecretsAreBlanked(t *testing.T) {
	t.Parallel()
	const token, salt, query, short = "header-token-1", "cache-salt-1", "query-secret-1", "abc1"
	for _, secret := range []string{alphaKey, bravoKey, url.QueryEscape(bravoKey), html.EscapeString(bravoKey), token, salt, query, short} {
		body := fmt.Sprintf(`{"id":%[1]q,%[1]q:{"x":"y"},"error":{"code":%[1]q,"message":"bad key %[1]s"},"choices":[{"finish_reason":%[1]q}]}`, secret)
		if secret != short {
			body = events(body, delta(secret[:5]), delta(secret[5:]))
		}
		c := clientFor(t, canary.OpenAIChat, serve(t, canned(401, body, "X-Request-Id", secret, "X-Worker", secret)), func(target *canary.Target) {
			target.BackendHeader = "X-Worker"
			target.Query = map[string]canary.Secret{"code": query}
			target.Tenants = append(target.Tenants, canary.Tenant{
				Key: short, Headers: map[string]canary.Secret{"X-Auth": "Bearer " + token}, Body: map[string]canary.Secret{"cache_salt": `"` + salt + `"`},
			})
		})
		r := c.Send(t.Context(), probe(500, canary.Delivery{}))
		all, _ := json.Marshal(r)
		if strings.Contains(string(all), secret) {
			t.Errorf("%s is in %s", secret, all)
		}
		wantIn(t, fieldText(r), "bad key [hidden]")
	}
}

func TestAShortKeyDoesNotEatAMarker(t *testing.T) {
	t.Parallel()
	c := clientFor(t, canary.OpenAIChat, serve(t, canned(200, completion("<think>"+stranger+"</think>"+stranger), "X-Request-Id", "lemon")), func(target *canary.Target) {
		target.Tenants = []canary.Tenant{{Key: "lemon"}, {Key: "a"}}
	})
	r := c.Send(t.Context(), probe(500, canary.Delivery{}))
	if r.Text.Answer != stranger || r.RequestID != blanked {
		t.Errorf("answer = %q, request id = %q", r.Text.Answer, r.RequestID)
	}
	wantIn(t, fieldText(r), stranger)
}

func TestReceiptNamesRequestAndBackend(t *testing.T) {
	t.Parallel()
	for _, tc := range []struct {
		header             []string
		requestID, backend string
	}{
		{nil, "c-1", ""},
		{[]string{"Cf-Ray", "ray", "X-Request-Id", "req_1", "X-Worker", "worker-0003"}, "req_1", "worker-0003"},
		{[]string{"X-Request-Id", "<b>x</b>", "X-Worker", "10.0.0.1:80, 10.0.0.2:80"}, "c-1", "10.0.0.2:80"},
		{[]string{"X-Worker", "hello world"}, "c-1", "sha256:b94d27b9934d"},
	} {
		c := clientFor(t, canary.OpenAIChat, serve(t, canned(200, completion("x"), tc.header...)), func(target *canary.Target) {
			target.BackendHeader = "x-worker"
			target.Backends = []canary.Backend{{Name: "w3", Headers: map[string]canary.Secret{"X-Worker": "worker-0003"}}}
		})
		r := c.Send(t.Context(), probe(500, canary.Delivery{}))
		if r.RequestID != tc.requestID || r.Backend != tc.backend || r.ReplyID != "c-1" {
			t.Errorf("%q: request %q, backend %q, reply %q", tc.header, r.RequestID, r.Backend, r.ReplyID)
		}
	}
}

func TestUsage(t *testing.T) {
	t.Parallel()
	for _, tc := range []struct {
		api        canary.API
		body, want string
	}{
		{"", `{"usage":{"prompt_tokens":90,"completion_tokens":5}}`, `{"prompt":90,"reply":5}`},
		{"", `{"usage":{"prompt_tokens":90,"prompt_tokens_details":{"cached_tokens":0}}}`, `{"prompt":90,"cached":0}`},
		{"", `{"usage":{"prompt_tokens":90,"prompt_tokens_details":null},"timings":{"cache_n":64}}`, `{"prompt":90,"cached":64}`},
		{"", `{"usage":{"prompt_tokens":-1,"completion_tokens":1e99}}`, `{}`},
		{"", `{"usage":{"prompt_tokens":90,"completion_tokens":5,"total_tokens":125}}`, `{"prompt":90,"reply":35}`},
		{canary.OpenAIResponses, `{"object":"response","usage":{"input_tokens":90,"output_tokens":5,"input_tokens_details":{"cached_tokens":64}}}`, `{"prompt":90,"reply":5,"cached":64}`},
		{canary.Anthropic, events(
			`{"type":"message_start","message":{"usage":{"input_tokens":6,"cache_creation_input_tokens":20,"cache_read_input_tokens":64,"output_tokens":1}}}`,
			`{"type":"message_delta","usage":{"input_tokens":6,"output_tokens":5}}`), `{"prompt":90,"reply":5,"cached":64}`},
		{canary.Gemini, `{"usageMetadata":{"promptTokenCount":90,"cachedContentTokenCount":64,"candidatesTokenCount":2,"thoughtsTokenCount":3}}`, `{"prompt":90,"reply":5,"cached":64}`},
		{canary.WorkersAI, `{"result":{"response":"x","usage":{"prompt_tokens":90,"completion_tokens":5}}}`, `{"prompt":90,"reply":5}`},
		{canary.OllamaNative, `{"done":true,"prompt_eval_count":90,"prompt_eval_cached_count":64,"eval_count":5}`, `{"prompt":90,"reply":5,"cached":64}`},
	} {
		if got, _ := json.Marshal(ask(t, tc.api, canned(200, tc.body)).Usage); string(got) != tc.want {
			t.Errorf("%s: usage = %s, want %s", tc.body, got, tc.want)
		}
	}
}
