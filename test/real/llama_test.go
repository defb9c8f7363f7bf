//go:build real

package real

import (
	"strings"
	"testing"

	"crosstalk/canary"
)

// startLlama serves the model to alpha and bravo, and returns the API's base.
func startLlama(t *testing.T, context, slots string) (string, *process) {
	t.Helper()
	port, url := freePort(t)
	server := start(t, url+"/health", []string{"OMP_NUM_THREADS=1", "MKL_NUM_THREADS=1"},
		condaProgram(t, "llama-server", "llama.cpp=*=cpu*"),
		"--model", modelFile(t), "--alias", model, "--host", "127.0.0.1", "--port", port, "--offline",
		"--api-key", alphaKey+","+bravoKey, "--threads", "1", "-c", context, "-np", slots)
	return url + "/v1", server
}

func TestLlamaCppByFlagsAloneShowsOnlyItsSharedCache(t *testing.T) {
	url, _ := startLlama(t, "4096", "2")
	table, _, code := crosstalk(t, "check", "--url", url, "--model", model, "--key", alphaKey+","+bravoKey)
	t.Log(table)
	if code != 3 || !strings.Contains(table, "Window of 2.05k tokens; engine llama.cpp") {
		t.Errorf("exit code %d; want 3, and one slot's window read from llama.cpp", code)
	}
	for _, kind := range canary.Kinds() {
		if found := strings.Contains(table, "\n  "+string(kind)+" ("); found != (kind == canary.SharedCache) {
			t.Errorf("%s found: %t", kind, found)
		}
	}
}

func TestLlamaCppSlotsSmallerThanTheDeclaredWindow(t *testing.T) {
	url, _ := startLlama(t, "4096", "2")
	declared := briefly()
	declared["context_tokens"] = 4096
	check(t, target(url, declared)).want(t, "suspect", canary.CapacityMismatch)
}

func TestLlamaCppSharesItsPromptCacheAcrossKeys(t *testing.T) {
	url, _ := startLlama(t, "4096", "2")
	check(t, target(url, briefly(canary.Prefix))).want(t, "suspect", canary.SharedCache)
}
