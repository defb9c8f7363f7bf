//go:build real

package real

import (
	"strings"
	"testing"

	"crosstalk/internal/testkit/testreal"
)

// mistake is a wrong flag, and the words that must help with it.
type mistake struct{ name, flag, value, help string }

// wantHelp runs check once for each mistake. It must end blind or refuse to run.
func wantHelp(t *testing.T, url string, mistakes ...mistake) {
	t.Helper()
	for _, m := range mistakes {
		t.Run(m.name, func(t *testing.T) {
			flags := map[string]string{"--url": url, "--model": model, "--key": testreal.AlphaKey + "," + testreal.BravoKey}
			flags[m.flag] = m.value
			args := []string{"check"}
			for flag, value := range flags {
				args = append(args, flag, value)
			}
			stdout, stderr, code := testreal.Crosstalk(t, args...)
			t.Logf("exit %d\n%s%s", code, stderr, stdout)
			if code != 2 && code != 4 || !strings.Contains(stdout+stderr, m.help) {
				t.Errorf("want exit 2 or 4, and the words %q", m.help)
			}
		})
	}
}

var wrongKeys = mistake{"wrong keys", "--key", "sk-wrong-0001,sk-wrong-0002", "check the tenant's key"}

func wrongModel(help string) mistake { return mistake{"wrong model", "--model", "smolm2", help} }

func wrongPath(url string) mistake {
	return mistake{"wrong path", "--url", strings.TrimSuffix(url, "/v1") + "/v2", "check the target's url"}
}

func TestMistakesAreExplained(t *testing.T) {
	t.Run("llama.cpp", func(t *testing.T) {
		url, _ := startLlama(t, "4096", "2")
		wantHelp(t, url, wrongKeys, wrongPath(url),
			mistake{"https", "--url", strings.Replace(url, "http:", "https:", 1), "scheme"})
	})
	t.Run("LiteLLM", func(t *testing.T) {
		url := startLiteLLM(t, false)
		wantHelp(t, url, wrongKeys, wrongModel("check the target's model"), wrongPath(url))
	})
	t.Run("Ollama", func(t *testing.T) {
		url := startOllama(t)
		wantHelp(t, url, wrongModel("no such model"), wrongPath(url))
	})
}
