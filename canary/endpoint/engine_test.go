package endpoint

import (
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"crosstalk/canary"
)

// pages serves fixed bodies by path, and 404 for the rest.
type pages map[string]string

func (p pages) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if body, ok := p[r.URL.Path]; ok {
		canned(200, body)(w, r)
	} else {
		http.NotFound(w, r)
	}
}

func hostOf(address string) string { return strings.TrimPrefix(address, "http://") }

func workerInfo(mode, pool string) string {
	return `{"version":"0.5.21","disaggregation_mode":"` + mode + `","max_total_num_tokens":` + pool + `,"api_key":"` + alphaKey + `"}`
}

func vllmBlocks(override string) string {
	return `vllm:cache_config_info{block_size="16",num_gpu_blocks="10",num_gpu_blocks_override="` + override + `"} 1.0`
}

func vllmModels(owner string) string {
	return `{"data":[{"id":"sim","owned_by":"` + owner + `","max_model_len":4096}]}`
}

func wantEngine(t *testing.T, got canary.Engine, kind canary.EngineKind, workers ...canary.Worker) {
	t.Helper()
	if got.Kind != kind || !slices.Equal(got.Workers, workers) {
		t.Errorf("engine = %+v, want %s with %+v", got, kind, workers)
	}
}

func TestEngineOfOneWorker(t *testing.T) {
	t.Parallel()
	for _, tc := range []struct {
		name  string
		pages pages
		kind  canary.EngineKind
		want  canary.Worker
	}{
		{"SGLang's smallest rank", pages{"/server_info": `{"version":"0.5.22","disaggregation_mode":"null","max_total_num_tokens":900,
			"internal_states":[{"memory_usage":{"token_capacity":900}},{"memory_usage":{"token_capacity":800}}]}`}, canary.SGLang, canary.Worker{Version: "0.5.22", Pool: 800}},
		{"SGLang's older route", pages{"/get_server_info": workerInfo("decode", "700")}, canary.SGLang, canary.Worker{Role: "decode", Version: "0.5.21", Pool: 700}},
		{"SGLang's gauge", pages{"/metrics": "sglang:max_total_num_tokens{tp_rank=\"0\"} 6.8128e+05\n"}, canary.SGLang, canary.Worker{Pool: 681280}},
		{"vLLM in tokens", pages{"/version": `{"version":"0.19.0+cpu"}`, "/metrics": `# HELP vllm:cache_config_info x
vllm:cache_config_info{block_size="16",kv_cache_size_tokens="5000",note="a } b",num_gpu_blocks="10"} 1.0
vllm:cache_config_info{engine="1",kv_cache_size_tokens="4000"} 1.0`}, canary.VLLM, canary.Worker{Version: "0.19.0+cpu", Pool: 4000}},
		{"vLLM in blocks", pages{"/metrics": `vllm:cache_config_info{block_size="16",kv_cache_size_tokens="None",num_gpu_blocks="10"} 1.0`}, canary.VLLM, canary.Worker{Pool: 160}},
		{"vLLM's hybrid model, whose blocks understate", pages{"/metrics": vllmBlocks("None"), "/v1/models": vllmModels("vllm")}, canary.VLLM, canary.Worker{Pool: 4096}},
		{"vLLM's blocks set by hand", pages{"/metrics": vllmBlocks("10"), "/v1/models": vllmModels("vllm")}, canary.VLLM, canary.Worker{Pool: 160}},
		{"vLLM under a gateway's window", pages{"/metrics": vllmBlocks("None"), "/v1/models": vllmModels("gateway")}, canary.VLLM, canary.Worker{Pool: 160}},
		{"llama.cpp's slot", pages{"/props": `{"default_generation_settings":{"n_ctx":2048},"total_slots":2,"build_info":"b9222-abc"}`}, canary.LlamaCpp, canary.Worker{Version: "b9222-abc", Pool: 2048}},
		{"TGI", pages{"/info": `{"max_total_tokens":4096,"max_batch_total_tokens":3000,"version":"2.0.4"}`}, canary.TGI, canary.Worker{Version: "2.0.4", Pool: 3000}},
		{"free text as a version", pages{"/info": `{"max_total_tokens":4096,"version":"` + stranger + `"}`}, canary.TGI, canary.Worker{Pool: 4096}},
		{"a key as a version", pages{"/info": `{"max_total_tokens":4096,"version":"` + alphaKey + `"}`}, canary.TGI, canary.Worker{Version: "[hidden]", Pool: 4096}},
	} {
		t.Run(tc.name, func(t *testing.T) {
			address := serve(t, tc.pages.ServeHTTP)
			tc.want.Name = hostOf(address)
			for _, kind := range []canary.EngineKind{canary.EngineAuto, tc.kind} {
				got, err := clientFor(t, canary.OpenAIChat, address).Engine(t.Context(), kind)
				if err != nil {
					t.Fatal(err)
				}
				wantEngine(t, got, tc.kind, tc.want)
			}
		})
	}
}

func TestGatewayWorkersAreNamedButNeverCalled(t *testing.T) {
	t.Parallel()
	decode := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("an address from a reply was called") })
	gateway := serve(t, pages{
		"/get_server_info": workerInfo("prefill", "600"),
		"/workers":         `{"workers":[{"url":"http://p0:30000","worker_type":"prefill"},{"url":"` + decode + `","worker_type":"decode"}]}`,
		"/engine_metrics":  `sglang_max_total_num_tokens{worker_addr="` + decode + `"} 900`,
	}.ServeHTTP)
	got, err := clientFor(t, canary.OpenAIChat, gateway).Engine(t.Context(), canary.EngineAuto)
	if err != nil {
		t.Fatal(err)
	}
	wantEngine(t, got, canary.SGLang,
		canary.Worker{Name: hostOf(decode), Role: "decode", Pool: 900},
		canary.Worker{Name: "p0:30000", Role: "prefill", Version: "0.5.21", Pool: 600})
}

func TestWorkersAreReadDirectlyAndAFailureKeepsTheRest(t *testing.T) {
	t.Parallel()
	prefill := pages{"/server_info": workerInfo("prefill", "600")}
	decode, dead := serve(t, pages{"/server_info": workerInfo("decode", "900")}.ServeHTTP), deadAddress()
	c := clientFor(t, canary.OpenAIChat, serve(t, prefill.ServeHTTP), func(target *canary.Target) {
		target.Backends = []canary.Backend{{Name: "p0", URL: serve(t, prefill.ServeHTTP) + "/v1"}}
		target.EngineURLs = []string{decode, dead}
	})
	got, err := c.Engine(t.Context(), canary.EngineAuto)
	wantError(t, err, hostOf(dead)+": /server_info: no connection could be made")
	wantEngine(t, got, canary.SGLang,
		canary.Worker{Name: "p0", Role: "prefill", Version: "0.5.21", Pool: 600},
		canary.Worker{Name: hostOf(decode), Role: "decode", Version: "0.5.21", Pool: 900})
}

func TestNoEngineIsAnErrorOnlyWhereOneIsExpected(t *testing.T) {
	t.Parallel()
	for _, h := range []http.HandlerFunc{http.NotFound, canned(200, "<html>"), canned(200, `{"version":"1"}`), canned(401, stranger)} {
		c := clientFor(t, canary.OpenAIChat, serve(t, h))
		got, err := c.Engine(t.Context(), canary.EngineAuto)
		if err != nil {
			t.Error(err)
		}
		wantEngine(t, got, "")
		_, err = c.Engine(t.Context(), canary.VLLM)
		wantError(t, err, "/metrics")
	}

	var failing atomic.Bool
	c := clientFor(t, canary.OpenAIChat, serve(t, func(w http.ResponseWriter, r *http.Request) {
		if failing.Load() {
			canned(500, stranger)(w, r)
		} else {
			pages{"/server_info": workerInfo("null", "600")}.ServeHTTP(w, r)
		}
	}))
	if _, err := c.Engine(t.Context(), canary.EngineAuto); err != nil {
		t.Fatal(err)
	}
	failing.Store(true)
	_, err := c.Engine(t.Context(), canary.EngineAuto)
	wantError(t, err, "/server_info: the endpoint failed (HTTP 500)")
}

func TestARouteThatIsDownForNowFailsTheReading(t *testing.T) {
	t.Parallel()
	worker := pages{"/server_info": workerInfo("prefill", "600"), "/metrics": "sglang:max_total_num_tokens 600"}
	gateway := pages{
		"/server_info":    workerInfo("prefill", "900"),
		"/workers":        `{"workers":[{"url":"http://p0","worker_type":"prefill"},{"url":"http://d0","worker_type":"decode"}]}`,
		"/engine_metrics": `sglang_max_total_num_tokens{worker_addr="http://d0"} 600`,
	}
	vllm := pages{"/metrics": vllmBlocks("None"), "/version": `{"version":"0.19.0"}`, "/v1/models": vllmModels("vllm")}
	for _, tc := range []struct {
		pages pages
		down  string
	}{
		{worker, "/server_info"}, {gateway, "/server_info"}, {gateway, "/workers"}, {gateway, "/engine_metrics"},
		{vllm, "/version"}, {vllm, "/v1/models"},
	} {
		for status, fails := range map[int]bool{503: true, 429: true, 404: false, 500: false} {
			address := serve(t, func(w http.ResponseWriter, r *http.Request) {
				if r.URL.Path == tc.down {
					w.WriteHeader(status)
				} else {
					tc.pages.ServeHTTP(w, r)
				}
			})
			got, err := clientFor(t, canary.OpenAIChat, address).Engine(t.Context(), canary.EngineAuto)
			if len(got.Workers) == 0 || (err != nil) != fails || fails && !strings.Contains(err.Error(), tc.down) {
				t.Errorf("HTTP %d from %s: %+v, %v", status, tc.down, got, err)
			}
		}
	}
}

func TestNothingIsAskedOfVendorsOrWhenReadingIsOff(t *testing.T) {
	t.Parallel()
	address := serve(t, func(_ http.ResponseWriter, r *http.Request) { t.Errorf("asked for %s", r.URL) })
	for api, kind := range map[canary.API]canary.EngineKind{canary.Gemini: canary.EngineAuto, canary.OpenAIChat: canary.EngineOff} {
		if got, err := clientFor(t, api, address).Engine(t.Context(), kind); err != nil || got.Kind != "" {
			t.Errorf("%s: %+v, %v", api, got, err)
		}
	}
}

func TestWindow(t *testing.T) {
	t.Parallel()
	for name, p := range map[string]pages{
		"among several":  {"/v1/models": `{"data":[{"id":"big","max_model_len":9},{"id":"sim","context_length":4096}]}`},
		"the only model": {"/v1/models": `{"data":[{"id":"/weights","max_model_len":4096}]}`},
		"an adapter":     {"/v1/models": `{"data":[{"id":"base","max_model_len":4096},{"id":"sim","parent":"base","max_model_len":null}]}`},
		"a bare list":    {"/v1/models": `[{"id":"sim","context_window":4096}]`},
		"llama.cpp":      {"/v1/models": `{"data":[{"id":"sim","meta":{"n_ctx_train":8192}}]}`, "/props": `{"default_generation_settings":{"n_ctx":4096}}`},
		"LiteLLM":        {"/model/info": `{"data":[{"model_name":"other","model_info":{"max_input_tokens":9}},{"model_name":"sim","model_info":{"max_input_tokens":4096}}]}`},
		"SGLang router":  {"/get_server_info": `{"prefill":[{"context_length":4096}]}`},
	} {
		if got, err := clientFor(t, canary.OpenAIChat, serve(t, p.ServeHTTP)).Window(t.Context()); got != 4096 || err != nil {
			t.Errorf("%s: window = %d, %v", name, got, err)
		}
	}
}

func TestOllamaIsLoadedToLearnItsContext(t *testing.T) {
	t.Parallel()
	var loaded atomic.Bool
	address := serve(t, func(w http.ResponseWriter, r *http.Request) {
		p := pages{"/api/version": `{"version":"0.40.4"}`, "/api/generate": `{}`, "/api/ps": `{"models":[{"name":"other","context_length":9}]}`}
		if r.Method == http.MethodPost && r.URL.Path == "/api/generate" || loaded.Load() {
			loaded.Store(true)
			p["/api/ps"] = `{"models":[{"name":"sim:latest","context_length":4096}]}`
		}
		p.ServeHTTP(w, r)
	})
	if got, err := clientFor(t, canary.OpenAIChat, address).Window(t.Context()); got != 4096 || err != nil {
		t.Errorf("window = %d, %v", got, err)
	}
}

func TestOneRevokedKeyDoesNotHideTheWindow(t *testing.T) {
	t.Parallel()
	address := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+bravoKey {
			w.WriteHeader(http.StatusUnauthorized)
		}
		canned(200, `{"data":[{"id":"sim","max_model_len":4096}]}`)(w, r)
	})
	if got, err := clientFor(t, canary.OpenAIChat, address).Window(t.Context()); got != 4096 || err != nil {
		t.Errorf("window = %d, %v", got, err)
	}
}

func TestWindowErrorsNameCauseAndRemedy(t *testing.T) {
	t.Parallel()
	for want, address := range map[string]string{
		"the key was refused (HTTP 401); check the tenant's key": serve(t, canned(401, `{"error":"bad key `+alphaKey+`"}`)),
		"that the server is running":                             deadAddress(),
		"sent a web page":                                        serve(t, canned(200, "<html>"+stranger)),
		"does not report it; set context_tokens":                 serve(t, pages{"/v1/models": `{"data":[{"id":"sim"}]}`}.ServeHTTP),
		`lists 2 models, but not "sim"`:                          serve(t, pages{"/v1/models": `{"data":[{"id":"a"},{"id":"b"}]}`}.ServeHTTP),
		"Ollama has no such model":                               serve(t, pages{"/api/version": `{"version":"0.24.0"}`, "/api/ps": `{"models":[]}`}.ServeHTTP),
		"check the target's url and model":                       serve(t, http.NotFound),
	} {
		_, err := clientFor(t, canary.OpenAIChat, address).Window(t.Context())
		wantError(t, err, want)
	}
}
