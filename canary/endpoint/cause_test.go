package endpoint

import (
	"slices"
	"testing"

	"crosstalk/canary"
)

func TestTheCauseOutweighsTheStatus(t *testing.T) {
	t.Parallel()
	const (
		shorten = "lower context_tokens"
		exempt  = "exempt the test accounts"
		exclude = "set exclude_above below it"
		renewed = "renewed at 00:00 UTC"
	)
	for _, tc := range []struct {
		name   string
		http   int
		body   string
		status canary.Status
		advice string
	}{
		{"DeepInfra's length", 500, `{"error":{"message":"Requested input length 17012 exceeds maximum input length 16383"}}`, canary.OverLimit, shorten},
		{"Together's length", 403, "{\"error\":{\"message\":\"`inputs` tokens + `max_new_tokens` must be <= 4097\",\"type\":\"invalid_request_error\"}}", canary.OverLimit, shorten},
		{"Cerebras's length", 400, `{"message":"Current length is 9000 while limit is 8192","type":"invalid_request_error","code":"context_length_exceeded"}`, canary.OverLimit, shorten},
		{"Fireworks's length", 400, `{"error":{"type":"invalid_request_error","message":"The prompt is too long: 9000, model maximum context length: 8191"}}`, canary.OverLimit, shorten},
		{"Mistral's length", 400, `{"object":"error","message":"Prompt contains 9000 tokens, too large for model with 8192 maximum context length","code":"3051"}`, canary.OverLimit, shorten},
		{"Groq's length", 400, `{"error":{"message":"Please reduce the length of the messages or completion.","code":"context_length_exceeded"}}`, canary.OverLimit, shorten},
		{"Claude's length on Vertex", 413, `[{"error":{"code":413,"message":"Prompt is too long","status":"FAILED_PRECONDITION"}}]`, canary.OverLimit, shorten},
		{"length under a filter's code", 400, `{"error":{"code":"invalid_prompt","message":"Your input exceeds the context window."}}`, canary.OverLimit, shorten},
		{"OpenRouter's moderation", 403, `{"error":{"code":403,"message":"m requires moderation on OpenAI."}}`, canary.Rejected, exempt},
		{"moderation that echoes the prompt", 403, `{"error":{"code":403,"message":"no","metadata":{"reasons":["x"],"flagged_input":"rate_limit"}}}`, canary.Rejected, exempt},
		{"a guardrail that names a length", 403, `{"error":{"message":"Guardrail: the input is too long to be checked"}}`, canary.Rejected, exempt},
		{"Azure's filter", 400, `{"error":{"code":"content_filter","innererror":{"code":"ResponsibleAIPolicyViolation"}}}`, canary.Rejected, exempt},
		{"a filter behind a gateway", 500, `{"error":{"message":"ContentPolicyViolationError","code":"500"}}`, canary.Rejected, exempt},
		{"moderation that is down", 502, `{"error":{"message":"the moderation service gave no reply"}}`, canary.ServerError, "logs"},
		{"a permission", 403, `{"error":{"code":403,"message":"Forbidden"}}`, canary.Unauthorized, "may use this model"},
		{"a key's own limit", 403, `{"error":{"code":403,"message":"Key limit exceeded"}}`, canary.OutOfQuota, "top it up"},
		{"a bad key that names a length", 401, `{"error":{"message":"no key for this context window"}}`, canary.Unauthorized, "check the tenant's key"},
		{"Groq's prompt above the rate", 413, `{"error":{"message":"Request too large for model m on tokens per minute (TPM): Limit 6000, Requested 9000","type":"tokens","code":"rate_limit_exceeded"}}`, canary.TooLarge, exclude},
		{"OpenAI's prompt above the rate", 429, `{"error":{"message":"Request too large for m on tokens per min (TPM): Limit 6000, Requested 9000.","type":"tokens","code":"rate_limit_exceeded"}}`, canary.TooLarge, exclude},
		{"a rate limit that passes", 429, `{"error":{"message":"Rate limit reached for m on tokens per min (TPM); reduce the length of the messages","code":"rate_limit_exceeded"}}`, canary.Throttled, "lower the target's caps"},
		{"Workers AI's allowance", 429, `{"success":false,"errors":[{"code":4006,"message":"x"}]}`, canary.OutOfQuota, renewed},
		{"that allowance behind a gateway", 500, `{"error":{"message":"AiError: you have used up your daily free allocation"}}`, canary.OutOfQuota, renewed},
		{"Vertex's quota", 429, `{"error":{"code":429,"message":"Quota exceeded for online_prediction_requests","status":"RESOURCE_EXHAUSTED"}}`, canary.Throttled, "may be zero"},
		{"Bedrock's throttling", 400, `{"message":"Too many tokens, please wait before trying again."}`, canary.Throttled, "lower the target's caps"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			r := ask(t, canary.OpenAIChat, canned(tc.http, tc.body, "Retry-After", "60"))
			if r.Status != tc.status || r.Refused != (tc.advice == exempt) || (r.RetryAfter == 0) != (tc.advice == exclude) {
				t.Errorf("status %s, refused %t, retry after %s; want %s", r.Status, r.Refused, r.RetryAfter, tc.status)
			}
			wantIn(t, Explain(r.Receipt), tc.advice)
		})
	}
}

func TestSGLangsWorkersRejectForLengthHoweverTheyAreWrapped(t *testing.T) {
	t.Parallel()
	for _, message := range []string{
		"Request 4f1c exceeds the maximum number of tokens: 9000 > 8192",
		"Request prompt exceeds the KV memory budget: input_len=9000.",
		"Request 4f1c exceeds the unified FULL/SWA KV byte budget",
		"Request 4f1c requires too many SWA KV tokens for decode preallocation: 9000 > 8192",
	} {
		bare := `{"object":"error","message":` + quote(message) + `,"type":"BadRequestError","code":400}`
		routed := func(code, text string) string {
			return `{"error":{"type":"Bad Request","code":"` + code + `","message":` + quote(text) + `}}`
		}
		for _, form := range []struct {
			http int
			body string
		}{
			{400, bare},
			{200, events(`{"error":`+bare+`}`, "[DONE]")},
			{400, routed("prefill_bad_request", "Prefill server error (400 Bad Request): "+bare)},
			{400, routed("prefill_upstream_error", bare)},
			{400, routed("decode_bad_request", message)},
			// The router's streamed form is not JSON.
			{400, `data: {'error': {"message":` + bare + `,"status":400}}`},
		} {
			if r := ask(t, canary.OpenAIChat, canned(form.http, form.body)); r.Status != canary.OverLimit || !r.Complaint.OfPool || r.Complaint.Doubtful {
				t.Errorf("%s: %s, %+v; want the pool's rejection", form.body, r.Status, r.Complaint)
			}
		}
	}
}

func TestWhichErrorsMayBeAboutLength(t *testing.T) {
	t.Parallel()
	const unknown = `{"error":{"message":"Nein."}}`
	for _, tc := range []struct {
		http     int
		body     string
		doubtful bool
	}{
		{400, unknown, true}, {400, "Nein.", true}, {403, unknown, true}, {413, unknown, true}, {422, unknown, true}, {500, unknown, true},
		{200, events(unknown), true}, {500, `{"error":{"message":"prompt is too long"}}`, true},
		{401, unknown, false}, {404, unknown, false}, {408, unknown, false}, {429, unknown, false}, {502, unknown, false}, {503, unknown, false},
		{403, "<html>Nein.</html>", false}, {413, "Nein.", false}, {500, "Internal Server Error", false},
		{200, events(delta("a"), unknown), false}, {200, events(`{"error":{"message":"Nein.","code":502}}`), false}, {200, events(delta("")), false},
		{400, `{"error":{"code":"content_filter"}}`, false}, {500, `{"error":{"message":"Context size has been exceeded."}}`, false},
	} {
		if r := ask(t, canary.OpenAIChat, canned(tc.http, tc.body)); r.Complaint.Doubtful != tc.doubtful {
			t.Errorf("HTTP %d, %s: doubtful = %t", tc.http, tc.body, r.Complaint.Doubtful)
		}
	}
	if r := ask(t, canary.OpenAIChat, canned(400, unknown, "Retry-After", "5")); r.Complaint.Doubtful {
		t.Error("an error that passes with time may be about length")
	}
}

func TestFiguresAreReadInAnyLanguage(t *testing.T) {
	t.Parallel()
	for message, want := range map[string][]int{
		"Die Eingabe hat 17.012 Token, erlaubt sind 16.383.":    {17012, 16383},
		"输入长度17012超过了最大长度16383":                                 {17012, 16383},
		"max=1,048,576, got=1200000":                            {1048576, 1200000},
		"5021: llama3-70b-8192 refused req_9000 with HTTP 400.": nil,
	} {
		r := ask(t, canary.OpenAIChat, canned(400, `{"error":{"code":5021,"message":`+quote(message)+`}}`))
		if !slices.Equal(r.Complaint.Figures, want) {
			t.Errorf("%s: figures = %v, want %v", message, r.Complaint.Figures, want)
		}
	}
}
