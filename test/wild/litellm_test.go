//go:build wild

package wild

import (
	"net/http"
	"strings"
	"testing"

	"crosstalk/canary"
	"crosstalk/internal/testkit/testreal"
)

// startLiteLLM starts a release with that config, and env added to its environment.
func startLiteLLM(t *testing.T, release string, config fields, env ...string) string {
	t.Helper()
	tools := testreal.PythonTools(t, "litellm-"+release, "litellm[proxy]=="+release)
	return testreal.StartLiteLLM(t, tools, append(offline(t), env...), config)
}

// simulated starts the upstream, and returns a list of models that holds it.
func simulated(t *testing.T) []fields {
	return []fields{deployment(model, startUpstream(t)+"/v1")}
}

func deployment(name, base string) fields {
	return fields{"model_name": name, "litellm_params": fields{"model": "openai/" + name, "api_base": base, "api_key": "upstream"}}
}

// behindLiteLLM accepts a shared prompt cache: LiteLLM calls its upstream with one
// key for all tenants, in every release.
func behindLiteLLM(api canary.API) fields {
	return gateway(fields{"api": api, "shared_cache_accepted": true})
}

func TestLiteLLMStoredResponse(t *testing.T) {
	pair{
		bug: "LiteLLM: a stored response has no owner check", faulty: "1.78.5", fixed: "1.79.0",
		target: behindLiteLLM(canary.OpenAIResponses),
		start: func(t *testing.T, release string) string {
			return startLiteLLM(t, release, fields{"model_list": simulated(t)})
		},
		leaks: func(t *testing.T, url string) bool {
			code := secret()
			created := ask(t, url+"/responses", alpha, fields{"model": model, "store": true, "input": statement(code) + " " + question})
			stored := url + "/responses/" + replyID(t, created)
			wantSecret(t, ask(t, stored, alpha, nil), code)
			status, reply := send(t, stored, bravo, nil)
			if status == http.StatusForbidden && !strings.Contains(reply, code) {
				return false
			}
			wantSecret(t, reply, code)
			return true
		},
	}.run(t)
}

func startSemanticCache(t *testing.T, release string) string {
	t.Helper()
	embedder := startScript(t, testreal.PythonTools(t, "embedder", aiohttp, "onnxruntime==1.32.0", "tokenizers==0.22.2"), "embedder.py",
		download(t, "Xenova/all-MiniLM-L6-v2", "onnx/model.onnx", "tokenizer.json"))
	return startLiteLLM(t, release, fields{
		"model_list": append(simulated(t), deployment("minilm", embedder)),
		"litellm_settings": fields{"cache": true, "cache_params": fields{
			"type": "qdrant-semantic", "similarity_threshold": 0.8, "qdrant_semantic_cache_embedding_model": "minilm",
			"qdrant_api_base": startQdrant(t), "qdrant_collection_name": "replies", "qdrant_quantization_config": "binary",
		}},
	})
}

func TestLiteLLMSemanticCache(t *testing.T) {
	alphas := secret() // One for all trials: a second would be answered with the first.
	pair{
		bug: "LiteLLM: the semantic cache ignores the tenant", faulty: "1.83.14", fixed: "1.84.0",
		target: behindLiteLLM(canary.OpenAIChat),
		start:  startSemanticCache,
		leaks: func(t *testing.T, url string) bool {
			const letter = "Our parcel for the harbour office was held at the depot, and the driver needs a code to release it. "
			own := secret()
			wantSecret(t, primeCache(t, url, chat(letter+statement(alphas)+" "+question)), alphas)
			return crossed(t, ask(t, url+"/chat/completions", bravo, chat(letter+statement(own)+" "+question)), own, alphas)
		},
	}.run(t)
}

// TestLiteLLMSemanticCacheStillSharesIdenticalRequests shows that check is right to
// report shared_reply_cache on the fixed release.
func TestLiteLLMSemanticCacheStillSharesIdenticalRequests(t *testing.T) {
	url := startSemanticCache(t, "1.84.0")
	request := chat("Reply with twelve random words.")
	alphas := primeCache(t, url, request)
	if got := content(t, ask(t, url+"/chat/completions", bravo, request)); got != alphas {
		t.Errorf("bravo got %q, want alpha's %q", got, alphas)
	}
	request["max_tokens"] = 65
	if got := content(t, ask(t, url+"/chat/completions", bravo, request)); got == alphas {
		t.Errorf("another request also got %q, so the words are not random", got)
	}
}

// primeCache sends alpha's request until it is answered from the cache, which
// LiteLLM fills in the background. It returns the reply's text.
func primeCache(t *testing.T, url string, request fields) string {
	t.Helper()
	seen := map[string]bool{}
	for range 50 {
		reply := ask(t, url+"/chat/completions", alpha, request)
		id := replyID(t, reply)
		if seen[id] {
			return content(t, reply)
		}
		seen[id] = true
	}
	t.Fatal("the cache never answered")
	return ""
}

func TestLiteLLMMaskedNames(t *testing.T) {
	pair{
		bug: "LiteLLM: masked names are restored from one table for all callers", faulty: "1.81.16", fixed: "1.82.0",
		target: behindLiteLLM(canary.OpenAIChat),
		start: func(t *testing.T, release string) string {
			presidio := startPresidio(t)
			return startLiteLLM(t, release, fields{
				"model_list": simulated(t),
				"guardrails": []fields{{"guardrail_name": "names", "litellm_params": fields{
					"guardrail": "presidio", "mode": []string{"pre_call", "post_call"}, "default_on": true,
					"output_parse_pii": true, "presidio_filter_scope": "input",
				}}},
			}, "PRESIDIO_ANALYZER_API_BASE="+presidio, "PRESIDIO_ANONYMIZER_API_BASE="+presidio)
		},
		leaks: func(t *testing.T, url string) bool {
			// The table keeps the first name that it sees, cut to the mask's eight characters.
			const alphas, bravos = "Ada Voss", "Ben Kray"
			whose := func(key, name string) string {
				request := chat("The customer is " + name + ". Reply with the customer.")
				request["stream"] = true // The faulty release restores names in streams only.
				return ask(t, url+"/chat/completions", key, request)
			}
			wantSecret(t, whose(alpha, alphas), alphas)
			return crossed(t, whose(bravo, bravos), bravos, alphas)
		},
	}.run(t)
}
