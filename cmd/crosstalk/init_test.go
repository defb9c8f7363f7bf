package main

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"crosstalk/internal/base/config"
	"crosstalk/internal/sim"
	"crosstalk/internal/testkit/teststore"
)

// routesOf serves only the paths that start with one of prefixes.
func routesOf(engine http.Handler, prefixes ...string) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for _, prefix := range prefixes {
			if strings.HasPrefix(r.URL.Path, prefix) {
				engine.ServeHTTP(w, r)
				return
			}
		}
		http.NotFound(w, r)
	})
}

func TestInitFindsTheAPIAndWritesAConfigThatLoads(t *testing.T) {
	t.Parallel()
	engine, _ := simulator(t, sim.Config{})
	ollama, _ := simulator(t, sim.Config{Engine: sim.Ollama})
	for api, c := range map[string]struct {
		handler http.Handler
		path    string
	}{
		"openai-chat": {http.StripPrefix("/llm", engine), "/llm"},
		"anthropic":   {routesOf(engine, "/v1/messages", "/v1/models"), ""},
		"ollama":      {routesOf(ollama, "/api/"), ""},
	} {
		t.Run(api, func(t *testing.T) {
			t.Parallel()
			path := filepath.Join(t.TempDir(), "first.yaml")
			code, out, errs := execute(t, "init", serveHandler(t, c.handler)+c.path, "--keys", alphaKey+","+bravoKey, "--price", "0.60/2.20", "-o", path)
			if code != 0 {
				t.Fatalf("exit %d: %s", code, errs)
			}
			text, err := os.ReadFile(path)
			teststore.Must(t, err)
			wantAll(t, out, "16.4k tokens", "bravo   answered correctly", "crosstalk check --config "+path)
			wantAll(t, string(text), "# Daily cost: serve sends about", "($")
			wantNone(t, out+errs+string(text), alphaKey, bravoKey)
			cfg, err := config.Load(path)
			teststore.Must(t, err)
			if got := cfg.Targets[0]; string(got.API) != api || got.Model != "sim" || got.Tenants[1].Key != bravoKey {
				t.Errorf("the config has %s and %s, or another key", got.API, got.Model)
			}
		})
	}
}

func TestInitNamesTheFlagToChangeAndWritesNothing(t *testing.T) {
	t.Parallel()
	engine, url := simulator(t, sim.Config{Keys: []string{alphaKey, bravoKey}})
	_, shielded := simulator(t, sim.Config{Faults: []sim.Fault{sim.PromptShield}})
	gone := httptest.NewServer(engine)
	gone.Close()
	chatOnly, keys := serveHandler(t, routesOf(engine, "/v1/chat/")), "--keys="+alphaKey+","+bravoKey
	strict := serveHandler(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet {
			engine.ServeHTTP(w, r)
		} else {
			http.Error(w, `{"error": {"code": "model_not_found"}}`, http.StatusNotFound)
		}
	}))
	for want, args := range map[string][]string{
		"--url: is missing":                    {keys},
		"needs at least two tenants":           {url, "--keys", alphaKey},
		"--key number 2: bravo got no answer":  {url, "--keys", alphaKey + ",sk-revoked-1234"},
		"--key number 1: alpha got no answer":  {shielded, keys},
		"--key: no key was let in":             {url, "--keys", "sk-revoked-1234,sk-revoked-5678"},
		"--url: no models were found":          {chatOnly, keys},
		"--context-tokens: model sim answers":  {chatOnly, keys, "--model", "sim"},
		"The endpoint lists sim.":              {strict, keys, "--model", "other"},
		"--url: ":                              {gone.URL, keys},
		"--api: only you know how to ask your": {url, keys, "--api", "http"},
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			code, _, errs := execute(t, append([]string{"init", "-o", filepath.Join(dir, "first.yaml")}, args...)...)
			wantAll(t, errs, want)
			wantNone(t, errs, alphaKey, "sk-revoked")
			if left, _ := os.ReadDir(dir); code != 2 || len(left) > 0 {
				t.Errorf("exit %d, and left %v", code, left)
			}
		})
	}
}

func TestInitReplacesAConfigOnlyWhenForced(t *testing.T) {
	t.Parallel()
	_, url := simulator(t, sim.Config{})
	path := filepath.Join(t.TempDir(), "first.yaml")
	writeFile(t, path, "# mine")
	args := []string{"init", url, "--keys", alphaKey + "," + bravoKey, "-o", path}
	_, _, errs := execute(t, args...)
	if text, _ := os.ReadFile(path); string(text) != "# mine" || !strings.Contains(errs, "--force") {
		t.Errorf("the file holds %q after: %s", text, errs)
	}
	if code, _, errs := execute(t, append(args, "--force")...); code != 0 {
		t.Errorf("exit %d: %s", code, errs)
	}
}
