//go:build wild

package wild

import (
	"path/filepath"
	"testing"

	"crosstalk/internal/testreal"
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
		target: gateway(fields{"api": "anthropic"}),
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
