package endpoint

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"crosstalk/canary"
)

// The replies here have the form of those of smg 1.13.0 and sglang-router 0.3.2.

const (
	routerKey    = "router-key-0123"
	routerWindow = 8192
	routerStub   = `{"router_manager":true,"routers_count":1,"workers_count":2}`
)

func smgWorker(address, role, model, version string) string {
	return fmt.Sprintf(`{"url":"http://%s","worker_type":%q,"model_id":%q,"runtime_type":"sglang","labels":{"version":%q,"max_model_len":"8192"}}`, address, role, model, version)
}

func workerList(workers ...string) string { return `{"workers":[` + strings.Join(workers, ",") + `]}` }

func gauge(name, address, role string, value int) string {
	return fmt.Sprintf("%s{engine_type=%q,tp_rank=\"0\",worker_addr=\"http://%s\"} %d\n", name, role, address, value)
}

func poolGauge(address, role string, pool int) string {
	return gauge("sglang:max_total_num_tokens", address, role, pool)
}

func shardedInfo(perRank, admitted int) string {
	return fmt.Sprintf(`{"version":"0.5.22","disaggregation_mode":"prefill","max_total_num_tokens":%d,"max_req_input_len":%d,
		"internal_states":[{"memory_usage":{"token_capacity":%[1]d}}]}`, perRank, admitted-6)
}

// lockedRouter lists its workers to routerKey alone, which no other route may be sent.
func lockedRouter(t *testing.T, refusal int, p pages) string {
	return serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch admin := r.Header.Get("Authorization") == "Bearer "+routerKey; {
		case r.URL.Path == "/workers" && !admin:
			w.WriteHeader(refusal)
		case r.URL.Path != "/workers" && admin:
			t.Errorf("%s was sent the engine key", r.URL.Path)
		default:
			p.ServeHTTP(w, r)
		}
	})
}

func readEngine(t *testing.T, address string, edits ...func(*canary.Target)) canary.Engine {
	t.Helper()
	engine, err := clientFor(t, canary.OpenAIChat, address, edits...).Engine(t.Context(), canary.EngineAuto)
	if err != nil {
		t.Fatal(err)
	}
	return engine
}

func wantFindings(t *testing.T, e canary.Engine, want ...canary.Kind) {
	t.Helper()
	var got []canary.Kind
	for _, f := range e.Findings("test", routerWindow, time.Time{}) {
		got = append(got, f.Kind)
	}
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("findings = %v, want %v, of %+v", got, want, e)
	}
}

func TestALockedRouterIsReadFromItsMetricsOrWithItsKey(t *testing.T) {
	t.Parallel()
	for _, refusal := range []int{401, 403} {
		address := lockedRouter(t, refusal, pages{
			"/get_server_info": `{"version":"0.5.22","disaggregation_mode":"prefill","max_total_num_tokens":9000}`,
			"/workers":         workerList(smgWorker("p0", "prefill", "sim", "0.5.22"), smgWorker("d0", "decode", "sim", "0.5.19")),
			"/engine_metrics":  poolGauge("p0", "prefill", 9000) + poolGauge("d0", "decode", 5000),
		})
		locked := readEngine(t, address)
		wantEngine(t, locked, canary.SGLang,
			canary.Worker{Name: "d0", Role: "decode", Pool: 5000}, canary.Worker{Name: "p0", Role: "prefill", Version: "0.5.22", Pool: 9000})
		wantFindings(t, locked, canary.CapacityMismatch)

		open := readEngine(t, address, func(target *canary.Target) { target.EngineKey = routerKey })
		wantFindings(t, open, canary.CapacityMismatch, canary.UnsafeVersion)
		if locked.Router != (canary.Router{Locked: true}) || open.Router != (canary.Router{}) {
			t.Errorf("router = %+v without its key, %+v with it", locked.Router, open.Router)
		}
	}
}

func TestALockedRouterWithoutMetricsSaysSo(t *testing.T) {
	t.Parallel()
	for info, want := range map[string]canary.Router{routerStub: {Locked: true, DropsSalt: true}, workerInfo("prefill", "9000"): {Locked: true}} {
		if got := readEngine(t, lockedRouter(t, 401, pages{"/get_server_info": info})); got.Kind != canary.SGLang || got.Router != want {
			t.Errorf("engine = %+v, want router %+v", got, want)
		}
	}
}

func TestOnlyTheWorkersOfTheModelAreJudged(t *testing.T) {
	t.Parallel()
	got := readEngine(t, serve(t, pages{
		"/get_server_info": `{"served_model_name":"small","version":"0.5.19","disaggregation_mode":"prefill","max_total_num_tokens":600}`,
		"/workers": workerList(smgWorker("small", "prefill", "small", "0.5.19"), smgWorker("p0:1@0", "prefill", "sim", "0.5.22"), smgWorker("p0:1@1", "prefill", "sim", "0.5.22"),
			`{"url":"http://other","model_id":"sim","runtime_type":"vllm","labels":{"version":"0.4.0"}}`),
		"/engine_metrics": poolGauge("small", "prefill", 600) + poolGauge("p0:1@0", "prefill", 9100) + poolGauge("p0:1@1", "prefill", 9000),
	}.ServeHTTP))
	wantEngine(t, got, canary.SGLang, canary.Worker{Name: "p0:1", Role: "prefill", Version: "0.5.22", Pool: 9000})
}

func TestADecodeWorkerIsJudgedThoughItNamesTheModelByItsPath(t *testing.T) {
	t.Parallel()
	wantFindings(t, readEngine(t, serve(t, pages{
		"/get_server_info": routerStub,
		"/workers":         workerList(smgWorker("p0", "prefill", "sim", "0.5.22"), smgWorker("d0", "decode", "/models/sim", "0.5.22")),
		"/engine_metrics":  poolGauge("p0", "prefill", 9000) + poolGauge("d0", "decode", 2000),
	}.ServeHTTP)), canary.CapacityMismatch)
}

func TestAPoolThatIsReportedPerRankCountsAllRanks(t *testing.T) {
	t.Parallel()
	mismatch := []canary.Kind{canary.CapacityMismatch}
	twoPrefills := poolGauge("p0", "prefill", 3000) + poolGauge("p1", "prefill", 2990)
	for name, tc := range map[string]struct {
		url, worker pages
		want        []canary.Kind
	}{
		"a worker":                     {url: pages{"/server_info": shardedInfo(3000, routerWindow)}},
		"too small even so":            {url: pages{"/server_info": shardedInfo(2000, 8000)}, want: mismatch},
		"not sharded":                  {url: pages{"/server_info": shardedInfo(3000, 3000)}, want: mismatch},
		"launched with a short window": {url: pages{"/server_info": shardedInfo(50_000, 2048)}, want: mismatch},
		"launched with the window":     {url: pages{"/server_info": shardedInfo(50_000, routerWindow)}},
		"behind the Python balancer":   {url: pages{"/server_info": `{"prefill":[` + shardedInfo(3000, routerWindow) + `]}`}},
		"behind smg":                   {url: pages{"/get_server_info": shardedInfo(3000, routerWindow), "/engine_metrics": twoPrefills}},
		"with a decode pool as small":  {url: pages{"/get_server_info": shardedInfo(3000, routerWindow), "/engine_metrics": twoPrefills + poolGauge("d0", "decode", 3000)}, want: mismatch},
		"with a smaller prefill pool":  {url: pages{"/get_server_info": shardedInfo(3000, routerWindow), "/engine_metrics": twoPrefills + poolGauge("p2", "prefill", 1000)}, want: mismatch},
		"behind sglang-router":         {url: pages{"/get_server_info": routerStub, "/engine_metrics": twoPrefills}, worker: pages{"/server_info": shardedInfo(3000, routerWindow)}},
	} {
		t.Run(name, func(t *testing.T) {
			got := readEngine(t, serve(t, tc.url.ServeHTTP), func(target *canary.Target) {
				if tc.worker != nil {
					target.EngineURLs = []string{serve(t, tc.worker.ServeHTTP)}
				}
			})
			if wantFindings(t, got, tc.want...); got.Pool() == 0 {
				t.Errorf("no pool was read: %+v", got)
			}
		})
	}
}

func TestARoutersWindowIsItsWorkers(t *testing.T) {
	t.Parallel()
	for name, p := range map[string]pages{
		"labels":     {"/workers": workerList(smgWorker("p0", "prefill", "sim", "0.5.22"))},
		"model card": {"/workers": workerList(`{"url":"http://p0","models":[{"id":"sim","context_length":8192}]}`)},
		"gauge":      {"/get_server_info": routerStub, "/engine_metrics": gauge("sglang_context_len", "p0", "prefill", routerWindow)},
		"not another model's": {
			"/get_server_info": `{"served_model_name":"big","context_length":99999}`,
			"/workers":         workerList(smgWorker("p0", "prefill", "sim", "0.5.22"), `{"url":"http://big","model_id":"big","labels":{"max_model_len":"99999"}}`),
		},
	} {
		p["/v1/models"] = `{"data":[{"id":"sim","owned_by":"self_hosted"}]}`
		if got, err := clientFor(t, canary.OpenAIChat, serve(t, p.ServeHTTP)).Window(t.Context()); got != routerWindow || err != nil {
			t.Errorf("%s: window = %d, %v", name, got, err)
		}
	}
}

func TestWorkersAIWindowIsThatOfTheExactName(t *testing.T) {
	t.Parallel()
	const root = "/client/v4/accounts/test/ai"
	longer := `{"name":"sim-fast","properties":[{"property_id":"context_window","value":"9"}]}`
	exact := `{"name":"sim","properties":[{"property_id":"price","value":[{"price":1}]},{"property_id":"context_window","value":"4096"}]}`
	for _, api := range []canary.API{canary.WorkersAI, canary.OpenAIChat} {
		window := func(found string) (int, error) {
			return clientFor(t, api, serve(t, pages{root + "/models/search": `{"result":[` + found + `]}`}.ServeHTTP)+root).Window(t.Context())
		}
		if got, err := window(longer + "," + exact); got != 4096 || err != nil {
			t.Errorf("%s: window = %d, %v", api, got, err)
		}
		_, err := window(longer)
		wantError(t, err, `does not find "sim"`)
		_, err = window(`{"name":"sim"}`)
		wantError(t, err, "set context_tokens")
	}
}
