package endpoint

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"crosstalk/canary"
)

// seen is a request as a server got it.
type seen struct {
	*http.Request
	body string
}

// record serves h, and returns its address and the requests that it gets.
func record(t *testing.T, h func(body string) http.HandlerFunc) (string, chan seen) {
	requests := make(chan seen, 16)
	return serve(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		requests <- seen{r, string(body)}
		h(string(body))(w, r)
	}), requests
}

func answering(string) http.HandlerFunc { return canned(200, completion("x")) }

func TestPromptArrivesExactlyWithItsLength(t *testing.T) {
	t.Parallel()
	address, requests := record(t, answering)
	c := clientFor(t, canary.Anthropic, address)
	for _, size := range []int{0, 4000, smallPromptBytes + 200, 300_000} {
		for _, shared := range []int{0, size / 2} {
			req := probe(size, canary.Delivery{Cache: true})
			req.Prompt.SharedBytes, req.Prompt.Visit = shared, 1
			c.Send(t.Context(), req)
			got := <-requests

			var body struct {
				Messages []struct {
					Content []struct {
						Text  string
						Cache struct{ Type string } `json:"cache_control"`
					}
				}
			}
			if err := json.Unmarshal([]byte(got.body), &body); err != nil || got.ContentLength != int64(len(got.body)) {
				t.Fatalf("size %d: Content-Length %d for %d bytes: %v", size, got.ContentLength, len(got.body), err)
			}
			blocks := body.Messages[0].Content
			text := blocks[0].Text
			if blocks[0].Cache.Type != "ephemeral" || shared > 0 && len(text) != shared {
				t.Errorf("size %d: the cached block is %q and %d bytes, want %d", size, blocks[0].Cache.Type, len(text), shared)
			}
			if shared > 0 {
				text += blocks[1].Text
			}
			if want, _ := io.ReadAll(req.Prompt.Reader()); text != string(want) {
				t.Errorf("size %d, shared %d: the prompt changed on its way", size, shared)
			}
		}
	}
}

func TestPathsKeysAndParameters(t *testing.T) {
	t.Parallel()
	for _, tc := range []struct {
		api                  canary.API
		model, path, keyName string
		holds                string
	}{
		{canary.OpenAIChat, "gpt-oss", "/v1/chat/completions", "Authorization", `"max_tokens":8,"messages"`},
		{canary.OpenAIChat, "openai/gpt-5.1", "/v1/chat/completions", "Authorization", `{"max_completion_tokens":8,"messages"`},
		{canary.OpenAICompletions, "m", "/v1/completions", "Authorization", `"stream_options":{"include_usage":true}`},
		{canary.OpenAIResponses, "m", "/v1/responses", "Authorization", `"max_output_tokens":16,"model":"m","store":false`},
		{canary.AzureOpenAI, "m", "/openai/v1/chat/completions", "Api-Key", `"max_completion_tokens":8`},
		{canary.Anthropic, "m", "/v1/messages", "X-Api-Key", `"max_tokens":8`},
		{canary.Gemini, "models/m", "/v1beta/models/m:streamGenerateContent?alt=sse", "X-Goog-Api-Key", `"maxOutputTokens":8`},
		{canary.WorkersAI, "@cf/zai-org/glm-5.3", "/run/@cf/zai-org/glm-5.3", "Authorization", `"max_tokens":8`},
		{canary.Bedrock, "arn:aws:bedrock:us-east-1:1:inference-profile/us.m-v1:0", "/model/arn%3Aaws%3Abedrock%3Aus-east-1%3A1%3Ainference-profile%2Fus.m-v1%3A0/converse-stream", "Authorization", `"maxTokens":8`},
		{canary.VertexGemini, "publishers/google/models/m", vertexPath + "/publishers/google/models/m:streamGenerateContent?alt=sse", "Authorization", `"maxOutputTokens":8`},
		{canary.VertexAnthropic, "m@2025", vertexPath + "/publishers/anthropic/models/m@2025:streamRawPredict", "Authorization", `"anthropic_version":"vertex-2023-10-16"`},
		{canary.OllamaNative, "m", "/api/chat", "Authorization", `"options":{"num_predict":8}`},
	} {
		t.Run(string(tc.api), func(t *testing.T) {
			address, requests := record(t, answering)
			c := clientFor(t, tc.api, address, func(target *canary.Target) { target.Model = tc.model })
			c.Send(t.Context(), probe(500, canary.Delivery{Stream: true, ReplyTokens: 8}))
			got := <-requests
			if got.RequestURI != tc.path || got.Header.Get("X-Client-Request-Id") != "42" || strings.Count(fmt.Sprint(got.Header), alphaKey) != 1 {
				t.Errorf("request = %s %v", got.RequestURI, got.Header)
			}
			wantIn(t, got.Header.Get(tc.keyName), alphaKey)
			wantIn(t, got.body, tc.holds)
			if containsAny(got.body, "temperature", "top_p", "num_ctx", "truncat", "cache_control") {
				t.Errorf("body sets what it must leave alone: %s", got.body)
			}
		})
	}
}

func TestShapesCarryTheStatement(t *testing.T) {
	t.Parallel()
	address, requests := record(t, answering)
	for _, api := range modelAPIs() {
		markers := map[canary.Shape]int{}
		for _, shape := range []canary.Shape{canary.Plain, canary.InSystem, canary.InTool, canary.InSchema} {
			clientFor(t, api, address).Send(t.Context(), probe(500, canary.Delivery{Shape: shape}))
			markers[shape] = strings.Count((<-requests).body, ownMarker)
			want := markers[canary.Plain]
			if shape != canary.Plain && api != canary.OpenAICompletions {
				want++
			}
			if markers[shape] != want {
				t.Errorf("%s, shape %q: the marker stands %d times, want %d", api, shape, markers[shape], want)
			}
		}
	}
}

func TestAzureDeploymentAndEntraToken(t *testing.T) {
	t.Parallel()
	address, requests := record(t, answering)
	c := clientFor(t, canary.AzureOpenAI, address+"?api-version=2024-10-21", func(target *canary.Target) {
		target.Query = map[string]canary.Secret{"api-version": "2024-10-21"}
	})
	req := probe(500, canary.Delivery{})
	req.Tenant.Key = "eyJa.b.c"
	c.Send(t.Context(), req)
	got := <-requests
	if got.RequestURI != "/openai/deployments/sim/chat/completions?api-version=2024-10-21" ||
		got.Header.Get("Authorization") != "Bearer eyJa.b.c" || got.Header.Get("Api-Key") != "" {
		t.Errorf("request = %s %v", got.RequestURI, got.Header)
	}
}

func TestTenantsAndBackendsChangeTheRequest(t *testing.T) {
	t.Parallel()
	address, requests := record(t, answering)
	req := probe(500, canary.Delivery{ReplyTokens: 8})
	req.Tenant = canary.Tenant{
		Headers: map[string]canary.Secret{"x-session-affinity": "a", "X-Pin": "tenant", "host": "inner.test"},
		Body:    map[string]canary.Secret{"cache_salt": `"c0ffee"`, "options": `{"seed":1}`},
	}
	req.Backend = &canary.Backend{URL: address, Headers: map[string]canary.Secret{"X-Pin": "backend"}}
	clientFor(t, canary.OllamaNative, deadAddress()).Send(t.Context(), req)
	got := <-requests
	if got.Host != "inner.test" || got.Header.Get("X-Session-Affinity") != "a" || got.Header.Get("X-Pin") != "backend" || got.Header.Get("Authorization") != "" {
		t.Errorf("host %s, headers %v", got.Host, got.Header)
	}
	wantIn(t, got.body, `"cache_salt":"c0ffee"`)
	wantIn(t, got.body, `"options":{"num_predict":8,"seed":1}`)
}

func TestARejectedParameterIsPutAnotherWayAndRemembered(t *testing.T) {
	t.Parallel()
	for _, tc := range []struct {
		api               canary.API
		shape             canary.Shape
		rejects, response string
	}{
		{canary.OpenAIChat, "", `"max_tokens"`, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."},
		{canary.AzureOpenAI, "", `"max_completion_tokens"`, "Unrecognized request argument supplied: max_completion_tokens"},
		{canary.OpenAIChat, "", `"stream_options"`, "stream_options: Extra inputs are not permitted"},
		{canary.OpenAIChat, canary.InTool, `"tools"`, "smollm2 does not support tools"},
		{canary.OpenAIChat, canary.InSchema, `"response_format"`, "This response_format type is unavailable now"},
		{canary.OpenAIChat, canary.InSchema, `"response_format"`, "Failed to deserialize the JSON body into the target type: response_format: missing field `value`"},
		{canary.OpenAIChat, canary.InSystem, `"system"`, "System role not supported"},
		{canary.WorkersAI, "", `"stream"`, ""},
	} {
		t.Run(tc.rejects, func(t *testing.T) {
			address, requests := record(t, func(body string) http.HandlerFunc {
				switch {
				case !strings.Contains(body, tc.rejects):
					return answering(body)
				case tc.response == "":
					return canned(200, `{"result":{},"success":true}`)
				}
				return canned(400, `{"error":{"message":`+quote(tc.response)+`}}`)
			})
			c := clientFor(t, tc.api, address)
			req := probe(500, canary.Delivery{Stream: true, Shape: tc.shape})
			first := c.Send(t.Context(), req)
			code := ""
			if tc.shape != canary.Plain {
				code = canary.SentPlain
			}
			wantEnding(t, first, canary.Answered, code)
			wantIn(t, fieldText(first), tc.response)
			wantEnding(t, c.Send(t.Context(), req), canary.Answered, code)
			if len(requests) != 3 {
				t.Errorf("two probes took %d requests, want 3", len(requests))
			}
		})
	}
}

func TestAShapeIsKeptIfItCanBePutAnotherWay(t *testing.T) {
	t.Parallel()
	for _, tc := range []struct {
		api                      canary.API
		shape                    canary.Shape
		rejects, response, holds string
	}{
		{canary.OpenAIChat, canary.InTool, `"tool_choice"`, "tool_choice 'required' is incompatible with thinking enabled", `"tools"`},
		{canary.OpenAIChat, canary.InTool, `"tool_choice"`, "Thinking may not be enabled when tool_choice forces tool use.", `"tools"`},
		{canary.OpenAIResponses, canary.InTool, `"tool_choice"`, "Thinking mode does not support this tool_choice", `"tools"`},
		{canary.WorkersAI, canary.InSchema, `"json_schema":{"add`, "required properties at '/response_format/json_schema' are 'name'", `"json_schema":{"name"`},
	} {
		t.Run(tc.response, func(t *testing.T) {
			address, requests := record(t, func(body string) http.HandlerFunc {
				if strings.Contains(body, tc.rejects) {
					return canned(400, `{"error":{"message":`+quote(tc.response)+`}}`)
				}
				return answering(body)
			})
			clientFor(t, tc.api, address).Send(t.Context(), probe(500, canary.Delivery{Shape: tc.shape}))
			if len(requests) != 2 {
				t.Fatalf("the probe took %d requests, want 2", len(requests))
			}
			<-requests
			wantIn(t, (<-requests).body, tc.holds)
		})
	}
}

func TestAFailureDropsAShapeOnlyIfItSaysTheShapeIsUnsupported(t *testing.T) {
	t.Parallel()
	for _, tc := range []struct {
		shape    canary.Shape
		status   int
		response string
		dropped  bool
	}{
		{canary.InSchema, 500, "Something went wrong. For more information, contact support.", false},
		{canary.InSystem, 500, "model requires more system memory (5 GiB) than is available", false},
		{canary.InTool, 424, "Unexpected <class 'RuntimeError'>: invalid device function", false},
		{canary.InTool, 500, "tools param requires --jinja flag", true},
		{canary.InSystem, 500, "System role not supported", true},
	} {
		var calls atomic.Int32
		address, _ := record(t, func(body string) http.HandlerFunc {
			if calls.Add(1) == 1 {
				return canned(tc.status, `{"error":{"message":`+quote(tc.response)+`}}`)
			}
			return answering(body)
		})
		c := clientFor(t, canary.OpenAIChat, address)
		c.Send(t.Context(), probe(500, canary.Delivery{Shape: tc.shape}))
		if dropped := quirks(c.quirks.Load()).has(shapeQuirks[tc.shape].quirk); dropped != tc.dropped || (calls.Load() == 2) != tc.dropped {
			t.Errorf("%q: dropped %t, after %d requests", tc.response, dropped, calls.Load())
		}
	}
}

func TestAServerThatRejectsBothNamesIsAskedTwice(t *testing.T) {
	t.Parallel()
	var calls atomic.Int32
	r := ask(t, canary.OpenAIChat, func(w http.ResponseWriter, r *http.Request) {
		calls.Add(1)
		canned(400, `{"error":"max_tokens and max_completion_tokens are unsupported"}`)(w, r)
	})
	if r.Status != canary.Rejected || calls.Load() != 2 {
		t.Errorf("status %s after %d requests", r.Status, calls.Load())
	}
}

func TestNewNamesWhatIsWrong(t *testing.T) {
	for want, target := range map[string]canary.Target{
		"unknown api":              {API: "smtp"},
		"must start with http":     {EngineURLs: []string{"worker:30000"}},
		"key holds a line break":   {Tenants: []canary.Tenant{{Key: alphaKey + "\n"}}},
		`header "X-A" holds`:       {Backends: []canary.Backend{{Headers: map[string]canary.Secret{"X-A": alphaKey + "\r\nB: c"}}}},
		"header's name":            {Tenants: []canary.Tenant{{Headers: map[string]canary.Secret{"Key: " + alphaKey: ""}}}},
		`"messages" is set by`:     {Tenants: []canary.Tenant{{Body: map[string]canary.Secret{"messages": "[]"}}}},
		`"user" is not JSON`:       {Tenants: []canary.Tenant{{Body: map[string]canary.Secret{"user": alphaKey}}}},
		"holds no certificate":     {Transport: canary.Transport{CA: "x"}},
		"are not a pair":           {Transport: canary.Transport{ClientKey: alphaKey}},
		"the proxy is not an http": {Transport: canary.Transport{Proxy: "me:" + alphaKey + "@proxy"}},
	} {
		target.URL = "http://127.0.0.1/v1"
		_, err := New(target)
		wantError(t, err, want)
	}
}

func TestAStreamToLlamaCppLeavesNoConnectionToReuse(t *testing.T) {
	t.Parallel()
	for _, server := range []string{"llama.cpp", "uvicorn"} {
		address, requests := record(t, func(string) http.HandlerFunc { return canned(200, completion("x"), "Server", server) })
		c := clientFor(t, canary.OpenAIChat, address)
		for _, stream := range []bool{false, true, false} {
			c.Send(t.Context(), probe(500, canary.Delivery{Stream: stream}))
			if got := (<-requests).Close; got != (stream && server == "llama.cpp") {
				t.Errorf("%s, stream=%t: connection closed = %t", server, stream, got)
			}
		}
	}
}
