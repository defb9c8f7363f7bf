//go:build real

package real

import (
	"fmt"
	"path/filepath"
	"slices"
	"testing"

	"crosstalk/canary"
	"crosstalk/internal/testkit/testreal"
)

// startOllama imports the local model, pulls nothing, and returns Ollama's address.
func startOllama(t *testing.T) string {
	t.Helper()
	program, home := testreal.CondaProgram(t, "ollama", "ollama=*=cpu*"), t.TempDir()
	weights, err := filepath.Abs(modelFile(t))
	testreal.Must(t, err)
	_, url := testreal.FreePort(t)
	env := []string{
		"HOME=" + home, "OLLAMA_MODELS=" + filepath.Join(home, "models"), "OLLAMA_HOST=" + url,
		"OLLAMA_NO_CLOUD=1", "OLLAMA_CONTEXT_LENGTH=512",
	}
	testreal.Start(t, url+"/api/version", env, program, "serve")
	testreal.Run(t, env, program, "create", model, "-f", testreal.WriteFile(t, home, "Modelfile", fmt.Sprintf("FROM %s\nPARAMETER num_thread 1\n", weights)))
	return url
}

func TestOllamaTruncatesInSilence(t *testing.T) {
	for _, api := range []canary.API{canary.OllamaNative, canary.OpenAIChat} {
		t.Run(string(api), func(t *testing.T) {
			r := testreal.Check(t, testreal.Target(startOllama(t), fields{"api": api, "scenarios": testreal.Only(canary.Overflow), "reply_tokens": 48}))
			if r.Verdict != "suspect" || !slices.Contains(r.Kinds(), canary.OverLimitAccepted) || slices.Contains(r.Kinds(), canary.WrongAnswer) {
				t.Errorf("got %s with %v, want suspect with over_limit_accepted and no wrong_answer", r.Verdict, r.Kinds())
			}
			if got := r.Targets[0]; got.Window != 512 || got.Engine.Kind != "ollama" {
				t.Errorf("window %d on engine %q, want the running 512 on ollama", got.Window, got.Engine.Kind)
			}
		})
	}
}
