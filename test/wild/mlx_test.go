//go:build wild

package wild

import (
	"bufio"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"crosstalk/canary"
	"crosstalk/internal/testkit/testreal"
)

// mlxModel is how mlx-lm's server names the model that it was started with.
const mlxModel = "default_model"

func startMLX(t *testing.T, release string) string {
	t.Helper()
	tools := testreal.PythonTools(t, "mlx-lm-"+release, "mlx-lm=="+release, "mlx==0.31.1", "mlx-cpu==0.31.1", "transformers==5.3.0")
	// On a CPU, only float32 goes through BLAS, and the wheel's own BLAS is too slow.
	weights := testreal.Cached(t, "smollm2-mlx", func(path string) {
		source := download(t, "HuggingFaceTB/SmolLM2-135M-Instruct",
			"config.json", "generation_config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json")
		testreal.Run(t, nil, filepath.Join(tools, "mlx_lm.convert"), "--hf-path", source, "--mlx-path", path, "--dtype", "float32")
	})
	blas := filepath.Join(testreal.CondaPrefix(t, "openblas", "libopenblas"), "lib", "libopenblas.so.0")

	port, url := testreal.FreePort(t)
	env := append(offline(t), "LD_PRELOAD="+blas, "OPENBLAS_NUM_THREADS=1", "HF_HUB_CACHE="+t.TempDir())
	server := testreal.Start(t, url+"/health", env, filepath.Join(tools, "mlx_lm.server"), "--model", weights, "--host", "127.0.0.1", "--port", port)
	t.Cleanup(func() {
		server.Stop()
		t.Logf("mlx-lm used %.0f s of CPU", server.CPU().Seconds())
	})
	return url + "/v1"
}

func TestMLXBatchedPrefill(t *testing.T) {
	pair{
		bug: "mlx-lm: prompts prefilled together are cached with the last one's KV", faulty: "0.31.0", fixed: "0.31.1",
		// The least that still has requests overlap: short prompts and replies, and
		// no scenario about length, cancels or caches.
		target: fields{
			"model": mlxModel, "context_tokens": 8192, "exclude_above": 512, "reply_tokens": 48,
			"concurrency": 16, "scenarios": testreal.Only(canary.Burst),
		},
		start: startMLX,
		leaks: resendWhileDecoding,
	}.run(t)
}

// resendWhileDecoding releases three prompts at one instant, so that at least two
// are prefilled together, and sends each again at its first token.
func resendWhileDecoding(t *testing.T, url string) bool {
	url += "/chat/completions"
	keys := [...]string{alpha, bravo, alpha}
	var codes, replies [len(keys)]string
	var wave sync.WaitGroup
	for i, key := range keys {
		codes[i] = secret()
		request := chat(statement(codes[i]) + " Start by repeating this sentence: " + statement(codes[i]))
		request["model"], request["temperature"], request["max_tokens"], request["stream"] = mlxModel, 0, 20, true
		wave.Go(func() {
			first, err := open(t.Context(), url, key, request)
			if err != nil {
				t.Error(err)
				return
			}
			defer first.Body.Close()
			for lines := bufio.NewScanner(first.Body); lines.Scan() && !strings.HasPrefix(lines.Text(), "data:"); {
			}
			request["stream"] = false
			replies[i] = strings.ToLower(ask(t, url, key, request))
		})
	}
	wave.Wait()

	answered := false // So small a model fumbles some replies, but not a whole wave.
	for i, reply := range replies {
		for j, code := range codes {
			if strings.Contains(reply, code) {
				if keys[i] != keys[j] {
					return true
				}
				answered = true
			}
		}
	}
	if !answered {
		t.Fatalf("no reply holds any secret: %q", replies)
	}
	return false
}
