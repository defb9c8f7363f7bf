//go:build real

package real

import (
	"strings"
	"testing"

	"crosstalk/canary"
	"crosstalk/internal/testkit/testreal"
)

// startLlama serves the model to alpha and bravo, and returns the API's base.
func startLlama(t *testing.T, context, slots string) (string, *testreal.Process) {
	t.Helper()
	port, url := testreal.FreePort(t)
	server := testreal.Start(t, url+"/health", []string{"OMP_NUM_THREADS=1", "MKL_NUM_THREADS=1"},
		testreal.CondaProgram(t, "llama-server", "llama.cpp=*=cpu*"),
		"--model", modelFile(t), "--alias", model, "--host", "127.0.0.1", "--port", port, "--offline",
		"--api-key", testreal.AlphaKey+","+testreal.BravoKey, "--threads", "1", "-c", context, "-np", slots)
	return url + "/v1", server
}

func TestLlamaCppByFlagsAloneShowsOnlyItsSharedCache(t *testing.T) {
	url, _ := startLlama(t, "4096", "2")
	table, _, code := testreal.Crosstalk(t, "check", "--url", url, "--model", model, "--key", testreal.AlphaKey+","+testreal.BravoKey)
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
	testreal.Check(t, testreal.Target(url, declared)).Want(t, "suspect", canary.CapacityMismatch)
}

func TestLlamaCppSharesItsPromptCacheAcrossKeys(t *testing.T) {
	url, _ := startLlama(t, "4096", "2")
	testreal.Check(t, testreal.Target(url, briefly(canary.Prefix))).Want(t, "suspect", canary.SharedCache)
}
