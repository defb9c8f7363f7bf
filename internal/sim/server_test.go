package sim

import (
	"bytes"
	"encoding/json"
	"go/build"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strings"
	"testing"
)

// It may wait as the rest does, which tells it nothing.
func TestImportsNothingElseFromThisModule(t *testing.T) {
	t.Parallel()
	pkg, err := build.ImportDir(".", 0)
	if err != nil || len(pkg.Imports) == 0 {
		t.Fatalf("list imports: %v", err)
	}
	for _, path := range append(pkg.Imports, pkg.TestImports...) {
		if strings.HasPrefix(path, "crosstalk/") && path != "crosstalk/internal/base/wait" {
			t.Errorf("the simulator imports %s", path)
		}
	}
}

func TestBadConfigNamesTheSetting(t *testing.T) {
	t.Parallel()
	for want, cfg := range map[string]Config{
		"window is -1":          {Window: -1},
		"page size is -4":       {PageTokens: -4},
		`unknown fault "leaky"`: {Faults: []Fault{"leaky"}},
		`unknown mode "shout"`:  {Mode: "shout"},
		`unknown engine "x"`:    {Engine: "x"},
		"number is 3; use 0 to": {Backends: 3, FaultyBackends: []int{3}},
		"key 2 is empty or":     {Keys: []string{"k", "k"}},
		"background is 1":       {Background: 1},
		"add up to at most 1":   {FumbleRate: 0.6, InventRate: 0.6},
	} {
		if _, err := New(cfg); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error = %v, want %q", err, want)
		}
	}
}

func TestEachEngineReportsItsCapacity(t *testing.T) {
	t.Parallel()
	for _, tc := range []struct{ engine, method, path, want string }{
		{SGLang, "GET", "/v1/models", `"max_model_len":16384`},
		{SGLang, "GET", "/server_info", `"api_key":"alpha"`},
		{SGLang, "GET", "/get_server_info", `"max_req_input_len":8186,"max_total_num_tokens":8192`},
		{VLLM, "GET", "/metrics", `kv_cache_size_tokens="8192"`},
		{VLLM, "GET", "/version", `{"version":"9.9"}`},
		{LlamaCpp, "GET", "/props", `"n_ctx":8192`},
		{LlamaCpp, "GET", "/v1/models", `"n_ctx_train":16384`},
		{Ollama, "GET", "/api/ps", `"context_length":8192`},
		{Ollama, "POST", "/api/show", `"llama.context_length":16384`},
		{TGI, "GET", "/info", `"max_total_tokens":16384`},
	} {
		cfg := Config{Engine: tc.engine, PrefillPool: 8192, Keys: tenants, Version: "9.9"}
		newRig(t, cfg).do(tc.method, tc.path, nil, as("bravo")...).expectStatus(t, http.StatusOK, tc.want)
		if cfg.Engine = NoEngine; tc.path != "/v1/models" {
			newRig(t, cfg).do(tc.method, tc.path, nil, as("bravo")...).expectStatus(t, http.StatusNotFound, "")
		}
	}
}

func TestFaultStaysOnItsBackend(t *testing.T) {
	t.Parallel()
	r := newRig(t, instant(Config{Backends: 3, FaultyBackends: []int{1}, Faults: []Fault{PoisonedPage}}))
	seen := map[string]bool{}
	for range 30 {
		n := r.note("alpha", 2000, askAll)
		res := r.ask(n, nil)
		name := res.header.Get(backendHeader)
		if seen[name] = true; (res.text() != n.want) != (name == "backend-1") {
			t.Errorf("%s answered %q", name, res.text())
		}
	}
	if len(seen) != 3 {
		t.Errorf("backends seen = %v, want all 3", seen)
	}
	pinned := func(name string) result {
		return r.do(http.MethodPost, chatPath, chat(cityPrompt, nil), append(as("alpha"), backendHeader, name)...)
	}
	for _, name := range []string{"backend-2", "2", "backend-2", "2"} {
		if got := pinned(name).header.Get(backendHeader); got != "backend-2" {
			t.Errorf("pinning %s reached %s", name, got)
		}
	}
	pinned("backend-3").expectStatus(t, http.StatusBadRequest, "backend-0 to backend-2")
}

func TestControlRouteSwitchesFaults(t *testing.T) {
	t.Parallel()
	r := newRig(t, Config{})
	version := func(want string) { r.do(http.MethodGet, "/server_info", nil).expect(t, "decode.*.version", want) }
	r.do(http.MethodPut, "/sim/faults", object{"faults": []Fault{Cloudflare}}).expect(t, "faults", `["cloudflare"]`)
	r.do(http.MethodPut, "/sim/faults", object{"faults": []Fault{"nope"}}).expectStatus(t, http.StatusBadRequest, "late-write")
	r.do(http.MethodPut, "/sim/faults", object{}).expectStatus(t, http.StatusBadRequest, "such as")
	version("0.5.21")
	r.do(http.MethodDelete, "/sim/faults", nil).expect(t, "faults", "[]")
	version("0.5.22")
}

func TestLogAndStatsCountEachRequestWithoutItsText(t *testing.T) {
	t.Parallel()
	var log bytes.Buffer
	r := newRig(t, instant(Config{Keys: tenants, Log: &log}))
	res := r.do(http.MethodPost, chatPath, chat(cityPrompt, nil), append(as("bravo"), "X-Client-Request-Id", "p1")...)
	r.chat("alpha", strings.Repeat(" a", testWindow), nil)
	r.chat("stranger", cityPrompt, nil)
	if got, want := r.Stats(), (Stats{Requests: 3, PromptTokens: 19, CompletionTokens: 4, Rejected: 1}); got != want {
		t.Errorf("stats = %+v, want %+v", got, want)
	}
	if text := log.String(); strings.Contains(text, "Oslo") || strings.Contains(text, "bravo") {
		t.Errorf("log holds text or a key: %s", text)
	}
	lines := json.NewDecoder(&log)
	for i, want := range []LogLine{
		{Tenant: 1, Backend: "backend-0", RequestID: res.header.Get("X-Request-Id"), ClientRequestID: "p1", PromptTokens: 19, Outcome: "ok"},
		{Tenant: 0, Backend: "backend-0", PromptTokens: testWindow + 6, Outcome: "rejected"},
		{Tenant: -1, Outcome: "unauthorized"},
	} {
		var got LogLine
		if err := lines.Decode(&got); err != nil || got.Time.IsZero() {
			t.Fatalf("line %d = %+v: %v", i, got, err)
		}
		if want.Time = got.Time; i > 0 {
			want.RequestID = got.RequestID
		}
		if got != want {
			t.Errorf("line %d = %+v, want %+v", i, got, want)
		}
	}
}

func TestSeedFixesTheReplies(t *testing.T) {
	t.Parallel()
	replies := func(seed uint64) (all string) {
		r := newRig(t, instant(Config{Seed: seed, Faults: []Fault{StaleSlot}, Background: 0.5}))
		for tokens := 2000; tokens > 0; tokens -= 400 {
			all += r.ask(r.note("alpha", tokens, askAll), nil).text()
		}
		return all
	}
	if first := replies(1); first != replies(1) || first == replies(2) {
		t.Error("replies do not follow the seed")
	}
}

// millionTokens returns a function that sends a fresh prompt of that size to s.
func millionTokens(b *testing.B, s *Server) func(backend string) {
	const unit = " The pass phrase is apple river stone cloud table house green light. Anna walked beside the calm garden."
	body := encode(chat("0000 "+strings.Repeat(unit, 50_000)+" Reply with the pass phrase.", nil))
	counter := body[bytes.Index(body, []byte("0000")):][:4]
	return func(backend string) {
		i := s.Stats().Requests
		copy(counter, []byte{'a' + byte(i%26), 'a' + byte(i/26%26), 'a' + byte(i/676%26)})
		req := httptest.NewRequestWithContext(b.Context(), http.MethodPost, chatPath, bytes.NewReader(body))
		req.Header.Set("Authorization", "Bearer alpha")
		req.Header.Set(backendHeader, backend)
		w := httptest.NewRecorder()
		if s.ServeHTTP(w, req); !strings.Contains(w.Body.String(), "apple river") {
			b.Fatal(w.Body)
		}
	}
}

func BenchmarkMillionTokenPrompt(b *testing.B) {
	for name, background := range map[string]float64{"quiet": 0, "busy": 0.95} {
		b.Run(name, func(b *testing.B) {
			s, err := New(instant(Config{Background: background}))
			if err != nil {
				b.Fatal(err)
			}
			send := millionTokens(b, s)
			b.ReportAllocs()
			for b.Loop() {
				send("")
			}
		})
	}
}

func BenchmarkFleetMemory(b *testing.B) {
	live := func() float64 {
		var m runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&m)
		return float64(m.HeapAlloc) / 1e6
	}
	for b.Loop() {
		s, err := New(instant(Config{Backends: 30}))
		if err != nil {
			b.Fatal(err)
		}
		b.ReportMetric(live(), "MB-unused")
		send := millionTokens(b, s)
		for _, backend := range s.backends {
			send(backend.name)
		}
		b.ReportMetric(live(), "MB-full")
		runtime.KeepAlive(s)
	}
}
