//go:build real

// Package real drives the crosstalk binary against real servers and a real model,
// all on loopback. docs/real-servers.md says what it needs and what it showed.
package real

import (
	"os"
	"path/filepath"
	"testing"

	"crosstalk/canary"
	"crosstalk/internal/testkit/testpg"
	"crosstalk/internal/testkit/testreal"
)

const model = testreal.Model

type fields = testreal.Fields

func TestMain(m *testing.M) { os.Exit(testreal.Main(func() int { return testpg.Main(m) })) }

// modelFile returns the path of the model's GGUF.
func modelFile(t *testing.T) string {
	t.Helper()
	if path := os.Getenv("CROSSTALK_REAL_MODEL"); path != "" {
		return path
	}
	return testreal.Cached(t, model+".gguf", func(path string) {
		testreal.Run(t, nil, filepath.Join(testreal.PythonTools(t, "convert", "gguf", "huggingface_hub"), "python"), "convert.py", path)
	})
}

// briefly returns the fields for cases in which length plays no part.
func briefly(wanted ...canary.Scenario) fields {
	return fields{"scenarios": testreal.Only(wanted...), "exclude_above": 512, "reply_tokens": 48}
}
