package endpoint

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"crosstalk/canary"
)

func TestFailuresAreToldApart(t *testing.T) {
	t.Parallel()
	for _, tc := range []struct {
		name   string
		http   int
		body   string
		status canary.Status
		code   string
	}{
		{"SGLang past the window", 400, `{"object":"error","message":"The input (9 tokens) is longer than the model's context length (8 tokens).","type":"BadRequestError","code":400}`, canary.OverLimit, "BadRequestError"},
		{"llama.cpp past the window", 400, `{"error":{"code":400,"type":"exceed_context_size_error","message":"no"}}`, canary.OverLimit, "exceed_context_size_error"},
		{"llama.cpp's shared pool is full", 500, `{"error":{"code":500,"message":"Context size has been exceeded.","type":"server_error"}}`, canary.ServerError, "server_error"},
		{"llama.cpp's shared pool fills mid-reply", 200, events(delta("a"), `{"error":{"code":500,"message":"Context size has been exceeded.","type":"server_error"}}`), canary.CutOff, "server_error"},
		{"TGI past the window", 422, "{\"error\":\"`inputs` must have less than 8 tokens\",\"error_type\":\"validation\"}", canary.OverLimit, "validation"},
		{"LiteLLM past the window", 400, `{"error":{"message":"litellm.ContextWindowExceededError: x","type":"None","code":"400"}}`, canary.OverLimit, "400"},
		{"Workers AI past the window", 413, `{"success":false,"errors":[{"code":5021,"message":"x"}]}`, canary.OverLimit, "5021"},
		{"Anthropic past the window", 400, `{"type":"error","error":{"type":"invalid_request_error","message":"prompt is too long: 9 > 8"}}`, canary.OverLimit, "invalid_request_error"},
		{"Gemini past the window", 400, `[{"error":{"code":400,"message":"The input exceeds the maximum number of tokens allowed","status":"INVALID_ARGUMENT"}}]`, canary.OverLimit, "INVALID_ARGUMENT"},
		{"a framework's detail", 400, `{"detail":"maximum context length is 8"}`, canary.OverLimit, ""},
		{"plain text", 400, `the input length exceeds the context length`, canary.OverLimit, ""},
		{"our own prompt echoed", 422, `{"detail":[{"msg":"bad","input":"context length"}]}`, canary.Rejected, ""},
		{"Workers AI body limit", 413, `{"success":false,"errors":[{"code":3006,"message":"x"}]}`, canary.TooLarge, "3006"},
		{"nginx body limit", 413, `<html>413 Request Entity Too Large</html>`, canary.TooLarge, "html"},
		{"LiteLLM body limit", 400, `{"error":{"message":"Request size is too large.","type":"bad_request_error"}}`, canary.TooLarge, "bad_request_error"},
		{"a token rate smaller than the prompt", 413, `{"error":{"message":"Request too large; reduce the length of the messages","code":"rate_limit_exceeded"}}`, canary.TooLarge, "over_token_rate"},
		{"rate limit", 429, ``, canary.Throttled, ""},
		{"Anthropic overloaded", 529, `{"type":"error","error":{"type":"overloaded_error"}}`, canary.Throttled, "overloaded_error"},
		{"a full queue", 503, `{"error":"server busy"}`, canary.Throttled, ""},
		{"a proxy with no upstream", 503, `no healthy upstream`, canary.ServerError, ""},
		{"OpenAI quota", 429, `{"error":{"message":"x","code":"insufficient_quota"}}`, canary.OutOfQuota, "insufficient_quota"},
		{"Anthropic credit", 400, `{"error":{"type":"invalid_request_error","message":"Your credit balance is too low"}}`, canary.OutOfQuota, "invalid_request_error"},
		{"Workers AI allowance", 429, `{"errors":[{"code":3036}]}`, canary.OutOfQuota, "3036"},
		{"wrong key", 401, `{"error":"Unauthorized"}`, canary.Unauthorized, ""},
		{"Gemini wrong key", 400, `{"error":{"status":"INVALID_ARGUMENT","details":[{"reason":"API_KEY_INVALID"}]}}`, canary.Unauthorized, "INVALID_ARGUMENT"},
		{"unknown model", 404, `{"error":{"code":"model_not_found"}}`, canary.Rejected, "model_not_found"},
		{"free text as a code", 500, `{"error":{"code":"` + stranger + `"}}`, canary.ServerError, ""},
		{"an answer under a failing status", 500, completion("hi"), canary.ServerError, ""},
		{"login page", 200, "<!doctype html>\n<p>Sign in</p>", canary.Malformed, "html"},
		{"nothing", 200, ``, canary.Malformed, "empty"},
		{"only the end marker", 200, events("[DONE]"), canary.Malformed, "empty"},
		{"plain words", 200, `OK`, canary.Malformed, "not_json"},
		{"other JSON", 200, `{"status":"ok"}`, canary.Malformed, "other_api"},
		{"no choices", 200, `{"choices":[]}`, canary.Malformed, "other_api"},
		{"pool rejection in a stream", 200, events(`{"error":{"message":"Input length (9) exceeds the maximum allowed length (8)","code":400}}`, "[DONE]"), canary.OverLimit, "400"},
		{"overload in a stream", 200, events(`{"error":{"message":"x","code":429}}`), canary.Throttled, "429"},
		{"overload after text", 200, events(delta("a"), `{"error":{"message":"x","code":429}}`), canary.CutOff, "429"},
		{"error after a normal finish", 200, events(delta("a"), stopChunk, `{"error":"x"}`, "[DONE]"), canary.CutOff, "error"},
		{"error in a choice", 200, `{"choices":[{"error":{"code":502},"finish_reason":"stop"}]}`, canary.CutOff, "502"},
		{"older llama.cpp error line", 200, events(delta("a")) + `error: {"message":"x","type":"server_error"}` + "\n\n" + events(stopChunk), canary.CutOff, "server_error"},
		{"error event in plain words", 200, events(delta("a"), stopChunk) + "event: error\ndata: it broke\n\n", canary.CutOff, "error"},
		{"abort", 200, strings.Replace(completion("a"), "stop", "abort", 1), canary.CutOff, "bad_finish"},
		{"abort and then stop", 200, events(strings.Replace(stopChunk, "stop", "abort", 1), stopChunk, "[DONE]"), canary.CutOff, "bad_finish"},
		{"end marker without a finish", 200, events(delta("a"), "[DONE]"), canary.CutOff, "no_finish"},
		{"Ollama's lost error", 200, events(delta("")), canary.CutOff, "no_finish"},
		{"broken event amid good ones", 200, events(delta("a"), `{"choices":[{"delta":{"content":"b`, stopChunk, "[DONE]"), canary.CutOff, "bad_json"},
		{"body cut after its finish reason", 200, strings.TrimSuffix(completion("a"), "]}"), canary.CutOff, "bad_json"},
		{"finish without the end marker", 200, events(delta("a"), stopChunk), canary.Answered, ""},
		{"null error", 200, `{"error":null,"errors":[],` + completion("a")[1:], canary.Answered, ""},
		{"Azure's opening chunk", 200, events(`{"choices":[],"prompt_filter_results":[]}`, delta("a"), stopChunk, "[DONE]"), canary.Answered, ""},
	} {
		t.Run(tc.name, func(t *testing.T) {
			r := ask(t, canary.OpenAIChat, canned(tc.http, tc.body))
			wantEnding(t, r, tc.status, tc.code)
			if r.HTTPStatus != tc.http {
				t.Errorf("HTTP status = %d, want %d", r.HTTPStatus, tc.http)
			}
		})
	}
}

func TestEachAPIsBadEndingsAreNotAnswers(t *testing.T) {
	t.Parallel()
	const (
		anthropicText = `{"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"a"}}`
		responsesText = `{"type":"response.output_text.delta","output_index":0,"delta":"a"}`
		geminiText    = `{"candidates":[{"content":{"parts":[{"text":"a"}]}}]}`
		ollamaText    = `{"message":{"content":"a"},"done":false}` + "\n"
	)
	for _, tc := range []struct {
		api    canary.API
		body   string
		status canary.Status
		code   string
	}{
		{canary.Anthropic, events(anthropicText, `{"type":"message_delta","delta":{"stop_reason":"end_turn"}}`), canary.CutOff, "no_finish"},
		{canary.Anthropic, events(anthropicText) + "event: error\n" + events(`{"type":"error","error":{"type":"overloaded_error"}}`), canary.CutOff, "overloaded_error"},
		{canary.OpenAIResponses, events(responsesText, "[DONE]"), canary.CutOff, "no_finish"},
		{canary.OpenAIResponses, events(responsesText, `{"type":"error","code":"server_error"}`), canary.CutOff, "server_error"},
		{canary.OpenAIResponses, events(responsesText, `{"type":"response.failed","response":{"error":{"code":"context_length_exceeded"}}}`), canary.OverLimit, "context_length_exceeded"},
		{canary.Gemini, events(geminiText), canary.CutOff, "no_finish"},
		{canary.Gemini, events(geminiText) + "{\n \"error\": {\n  \"status\": \"INTERNAL\"\n }\n}\n", canary.CutOff, "INTERNAL"},
		{canary.Gemini, events(geminiText, `{"candidates":[{"finishReason":"MALFORMED_FUNCTION_CALL"}]}`), canary.CutOff, "bad_finish"},
		{canary.WorkersAI, events(`{"response":"a"}`), canary.CutOff, "no_finish"},
		{canary.OllamaNative, ollamaText, canary.CutOff, "no_finish"},
		{canary.OllamaNative, ollamaText + `{"error":"runner died"}`, canary.CutOff, "error"},
	} {
		t.Run(string(tc.api)+" "+tc.code, func(t *testing.T) {
			r := ask(t, tc.api, canned(200, tc.body))
			wantEnding(t, r, tc.status, tc.code)
			if r.Text.Answer != "a" {
				t.Errorf("answer = %q, want what arrived", r.Text.Answer)
			}
		})
	}
}

func TestTextAfterARejectionIsTheAnswerAndTheMessageIsNot(t *testing.T) {
	t.Parallel()
	const rejection = `"error":{"message":"longer than the model's context length"}`
	for status, body := range map[int]string{
		200: events("{"+rejection+"}", "[DONE]", delta(stranger), stopChunk),
		400: "{" + rejection + "," + completion(stranger)[1:],
	} {
		r := ask(t, canary.OpenAIChat, canned(status, body))
		if r.Status != canary.OverLimit || r.Text.Answer != stranger {
			t.Errorf("HTTP %d: status %s, answer %q", status, r.Status, r.Text.Answer)
		}
		wantIn(t, fieldText(r), "context length")
	}
}

func TestReasoningAfterARejectionIsCounted(t *testing.T) {
	t.Parallel()
	const rejection = `{"error":{"message":"longer than the model's context length"}}`
	for _, tc := range []struct {
		api   canary.API
		event string
	}{
		{canary.OpenAIChat, `{"choices":[{"delta":{"reasoning_content":"` + stranger + `"}}]}`},
		{canary.OpenAIChat, delta("<think>" + stranger)},
		{canary.Anthropic, `{"type":"content_block_delta","delta":{"thinking":"` + stranger + `"}}`},
		{canary.OpenAIResponses, `{"type":"response.reasoning_text.delta","delta":"` + stranger + `"}`},
	} {
		r := ask(t, tc.api, canned(200, events(rejection, tc.event)))
		wantEnding(t, r, canary.OverLimit, "error")
		if wantIn(t, fieldText(r), stranger); r.ReasoningBytes < len(stranger) {
			t.Errorf("%s: %d bytes of reasoning, want at least %d", tc.event, r.ReasoningBytes, len(stranger))
		}
	}
}

func TestRefusalsAndExhaustion(t *testing.T) {
	t.Parallel()
	outOfTokens := func(message, usage string) string {
		return `{"choices":[{"message":{` + message + `},"finish_reason":"length"}],"usage":{` + usage + `}}`
	}
	for _, tc := range []struct {
		api                canary.API
		body               string
		refused, exhausted bool
	}{
		// Words alone say nothing: a stock sentence is known by its coming back.
		{body: completion("I’m sorry, but I can’t help with that.")},
		{body: completion("I'm sorry, I cannot find a pass phrase in the text.")},
		{body: completion("I can't provide the opening word, as the text does not mention one.")},
		{body: completion("There is no pass phrase here, so I cannot give it.")},
		{body: `{"choices":[{"message":{"content":null,"refusal":"No."},"finish_reason":"stop"}]}`, refused: true},
		{body: `{"choices":[{"message":{"content":""},"finish_reason":"content_filter"}]}`, refused: true},
		{body: `{"error":{"code":"content_filter"}}`, refused: true},
		{api: canary.Gemini, body: `{"promptFeedback":{"blockReason":"OTHER"}}`, refused: true},
		{api: canary.Anthropic, body: `{"type":"message","content":[],"stop_reason":"refusal"}`, refused: true},
		{body: outOfTokens(`"content":"","reasoning":"Let me see"`, ``), exhausted: true},
		{body: outOfTokens(`"content":"<think>Let me see"`, ``), exhausted: true},
		{body: outOfTokens(`"content":"amber"`, `"completion_tokens":64,"completion_tokens_details":{"reasoning_tokens":63}`), exhausted: true},
		{body: outOfTokens(`"content":"on and on and on and on","reasoning":"Hm"`, ``)},
		{body: outOfTokens(`"content":""`, `"completion_tokens":64`)},
		{body: outOfTokens(`"content":"","reasoning_content":"","reasoning":"Let me see"`, ``), exhausted: true},
		// The chat template wrote the opening tag, and the server has no reasoning parser.
		{body: outOfTokens(`"content":"Okay, the user wants a pass phrase. Looking at"`, ``), exhausted: true},
		{body: outOfTokens(`"content":"Thinking Process:\n\n1. **Analyze"`, ``), exhausted: true},
		{body: outOfTokens(`"content":"Hm</think>Let me go on and on and on"`, ``)},
		{body: outOfTokens(`"content":"Okay, your order ships on Monday and"`, ``)},
		{body: completion("Okay, the user wants a recipe.")},
		// Gemini's chat completions count reasoning in the total alone.
		{body: outOfTokens(`"role":"assistant"`, `"prompt_tokens":90,"completion_tokens":0,"total_tokens":345`), exhausted: true},
		{body: outOfTokens(`"content":""`, `"prompt_tokens":90,"completion_tokens":256,"total_tokens":4442`)},
		// Workers AI's "response" format has no finish reason.
		{api: canary.WorkersAI, body: events(`{"response":"<think>Let me see"}`, "[DONE]"), exhausted: true},
		{api: canary.WorkersAI, body: `{"result":{"response":"Okay, so I need to","usage":{"completion_tokens":256}}}`, exhausted: true},
		{api: canary.WorkersAI, body: `{"result":{"response":"<think>Let me see</think>No","usage":{"completion_tokens":7}}}`},
		{api: canary.WorkersAI, body: `{"result":{"response":"on and on","usage":{"completion_tokens":256}}}`},
		{api: canary.Gemini, body: `{"candidates":[{"finishReason":"MAX_TOKENS"}],"usageMetadata":{"thoughtsTokenCount":63}}`, exhausted: true},
	} {
		r := ask(t, tc.api, canned(200, tc.body))
		if r.Refused != tc.refused || r.Exhausted != tc.exhausted {
			t.Errorf("%s: refused %t, exhausted %t; want %t, %t", tc.body, r.Refused, r.Exhausted, tc.refused, tc.exhausted)
		}
	}
}

func TestASpentAllowanceReportedAsAnErrorIsExhaustion(t *testing.T) {
	t.Parallel()
	const failure = `{"error":{"type":"invalid_request_error","message":"Could not finish the message because max_tokens or model output limit was reached."}}`
	for status, body := range map[int]string{400: failure, 200: events(delta(""), failure)} {
		if r := ask(t, canary.OpenAIChat, canned(status, body)); r.Status != canary.Answered || !r.Exhausted {
			t.Errorf("HTTP %d: status %s, exhausted %t", status, r.Status, r.Exhausted)
		}
	}
}

func TestRetryAfter(t *testing.T) {
	t.Parallel()
	for i, tc := range []struct {
		reply http.HandlerFunc
		want  time.Duration
	}{
		{canned(429, "", "Retry-After", "7"), 7 * time.Second},
		{canned(503, "", "Retry-After", "0.5"), 500 * time.Millisecond},
		{canned(429, "", "Retry-After", "7", "Retry-After-Ms", "1500"), 1500 * time.Millisecond},
		{canned(429, "", "Date", "Mon, 05 Jan 2026 10:00:00 GMT", "Retry-After", "Mon, 05 Jan 2026 10:02:00 GMT"), 2 * time.Minute},
		{canned(429, `{"error":{"details":[{"retryDelay":"31s"}]}}`), 31 * time.Second},
		{canned(429, "", "Retry-After", "1e30"), 24 * time.Hour},
		{canned(429, "", "Retry-After", "-3"), 0},
		{canned(429, "", "Retry-After", "NaN"), 0},
	} {
		if r := ask(t, canary.OpenAIChat, tc.reply); r.RetryAfter != tc.want || r.Status != canary.Throttled {
			t.Errorf("case %d: %s for %v, want throttled for %v", i, r.Status, r.RetryAfter, tc.want)
		}
	}
}

func TestExplain(t *testing.T) {
	for want, r := range map[string]canary.Receipt{
		"The key was refused (HTTP 401, code invalid_api_key); check the tenant's key.":                                              {Status: canary.Unauthorized, HTTPStatus: 401, Code: "invalid_api_key"},
		"No connection could be made (code connect); check the target's url, and that the server is running.":                        {Status: canary.Unreachable, Code: "connect"},
		"The endpoint knows no such path or model (HTTP 404, code html); check the target's url, api and model.":                     {Status: canary.Rejected, HTTPStatus: 404, Code: "html"},
		"The endpoint sent a web page (HTTP 200, code html); check the target's url, and that no login stands in front of it.":       {Status: canary.Malformed, HTTPStatus: 200, Code: "html"},
		"The request was too large to reach the engine (HTTP 413, code html); raise the gateway's body limit, or set exclude_above.": {Status: canary.TooLarge, HTTPStatus: 413, Code: "html"},
	} {
		if got := Explain(r); got != want {
			t.Errorf("Explain = %q, want %q", got, want)
		}
	}
	for _, status := range canary.Statuses() {
		if Explain(canary.Receipt{Status: status}) == Explain(canary.Receipt{}) {
			t.Errorf("%s has no explanation", status)
		}
	}
}
