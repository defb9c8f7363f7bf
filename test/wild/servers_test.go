//go:build wild

package wild

import (
	"maps"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"testing"

	"crosstalk/internal/sim"
	"crosstalk/internal/testkit/testreal"
)

const (
	window  = 8192
	aiohttp = "aiohttp==3.14.5" // What this folder's Python servers run on.
)

// serve runs a handler until the test ends, and returns its address.
func serve(t *testing.T, handler http.Handler) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

// startUpstream serves a healthy simulator, slow enough for requests to overlap and
// be cancelled. Any leak is then the gateway's.
func startUpstream(t *testing.T) string {
	t.Helper()
	engine, err := sim.New(sim.Config{Model: model, Window: window, Engine: sim.NoEngine, PrefillRate: 20_000, DecodeRate: 200})
	testreal.Must(t, err)
	return serve(t, engine)
}

// gateway returns the target for a gateway in front of startUpstream, with every
// scenario and limit at its default, and more fields on top.
func gateway(more fields) fields {
	target := fields{"context_tokens": window, "concurrency": 16}
	maps.Copy(target, more)
	return target
}

// offline returns the environment for a server under test. It names a proxy that
// refuses, and logs, whatever the server would still fetch from beyond loopback.
func offline(t *testing.T) []string {
	proxy := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		t.Logf("refused a request for %s", r.Host)
		w.WriteHeader(http.StatusForbidden)
	}))
	return []string{
		"HOME=" + t.TempDir(), "HF_HUB_OFFLINE=1", "HF_HUB_DISABLE_TELEMETRY=1", "ORT_DISABLE_TELEMETRY=1", "DO_NOT_TRACK=1",
		"http_proxy=" + proxy, "https_proxy=" + proxy, "no_proxy=127.0.0.1",
		"HTTP_PROXY=" + proxy, "HTTPS_PROXY=" + proxy, "NO_PROXY=127.0.0.1",
	}
}

// startScript runs one of this folder's Python servers, and returns its address.
// The script's first argument is its port.
func startScript(t *testing.T, tools, name string, args ...string) string {
	t.Helper()
	script, err := filepath.Abs(name)
	testreal.Must(t, err)
	port, url := testreal.FreePort(t)
	testreal.Start(t, url+"/health", offline(t), filepath.Join(tools, "python"), append([]string{script, port}, args...)...)
	return url
}

// download returns a folder with those files of a repository on the model hub.
func download(t *testing.T, repository string, files ...string) string {
	t.Helper()
	return testreal.Cached(t, filepath.Base(repository), func(path string) {
		hf := filepath.Join(testreal.PythonTools(t, "hub", "huggingface_hub"), "hf")
		testreal.Run(t, []string{"HF_HUB_DISABLE_TELEMETRY=1", "HF_HUB_DISABLE_UPDATE_CHECK=1"}, hf, append([]string{"download", "--local-dir", path, repository}, files...)...)
	})
}
