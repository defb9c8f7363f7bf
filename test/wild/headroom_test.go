//go:build wild

package wild

import (
	"io"
	"path/filepath"
	"strings"
	"testing"

	"crosstalk/canary"
	"crosstalk/internal/testkit/testreal"
)

func startHeadroom(t *testing.T, release string) string {
	t.Helper()
	tools := testreal.PythonTools(t, "headroom-"+release, "headroom-ai[proxy]=="+release)
	upstream := startUpstream(t)
	port, url := testreal.FreePort(t)
	env := append(offline(t), "HEADROOM_OFFLINE=1", "HEADROOM_BINARIES_OFFLINE=1", "HEADROOM_UPDATE_CHECK=off", "LITELLM_LOCAL_MODEL_COST_MAP=True")
	// Compression would fetch models. The reply cache is on by default.
	testreal.Start(t, url+"/livez", env, filepath.Join(tools, "headroom"), "proxy", "--host", "127.0.0.1", "--port", port,
		"--anthropic-api-url", upstream, "--openai-api-url", upstream,
		"--no-optimize", "--no-rate-limit", "--no-telemetry", "--no-subscription-tracking", "--stateless")
	return url + "/v1"
}

func TestHeadroomCacheKey(t *testing.T) {
	pair{
		bug: "Headroom: the reply cache's key leaves out the system prompt", faulty: "0.28.0", fixed: "0.29.0",
		// Both releases also have the bug below, which needs streams that overlap.
		target: gateway(fields{"api": canary.Anthropic, "concurrency": 1, "scenarios": fields{"cancel": false}}),
		start:  startHeadroom,
		leaks: func(t *testing.T, url string) bool {
			alphas, bravos := secret(), secret()
			request := chat("This is about " + secret() + ". " + question) // New to the cache.
			request["system"] = statement(alphas)
			wantSecret(t, ask(t, url+"/messages", alpha, request), alphas)
			request["system"] = statement(bravos)
			return crossed(t, ask(t, url+"/messages", bravo, request), bravos, alphas)
		},
	}.run(t)
}

func TestHeadroomOverlappingStreams(t *testing.T) {
	pair{
		bug: "Headroom: a request that overlaps a stream is delivered into it", faulty: "0.31.0", fixed: "0.32.0",
		target: gateway(fields{"api": canary.Anthropic}),
		start:  startHeadroom,
		leaks: func(t *testing.T, url string) bool {
			long := chat(statement(secret()) + " Reply with the code 100 times.")
			long["stream"], long["max_tokens"] = true, 800
			stream, err := open(t.Context(), url+"/messages", alpha, long)
			testreal.Must(t, err)
			defer stream.Body.Close()

			bravos := secret()
			short := chat(statement(bravos) + " " + question)
			short["stream"] = true
			_, reply := send(t, url+"/messages", bravo, short)
			alphas, err := io.ReadAll(stream.Body)
			testreal.Must(t, err)
			if strings.Contains(string(alphas), bravos) {
				return true
			}
			wantSecret(t, reply, strings.Fields(bravos)[0]) // A stream gives it word by word.
			return false
		},
	}.run(t)
}
