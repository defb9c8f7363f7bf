//go:build real

package real

import (
	"testing"

	"crosstalk/canary"
	"crosstalk/internal/testkit/testreal"
)

// startLiteLLM puts LiteLLM's proxy in front of llama.cpp, and returns its API's base.
func startLiteLLM(t *testing.T, cache bool) string {
	t.Helper()
	tools := testreal.PythonTools(t, "litellm", "litellm[proxy]")
	engine, _ := startLlama(t, "4096", "2")
	return testreal.StartLiteLLM(t, tools, nil, fields{
		"model_list": []fields{{
			"model_name":     model,
			"litellm_params": fields{"model": "openai/" + model, "api_base": engine, "api_key": testreal.AlphaKey},
			"model_info":     fields{"max_input_tokens": 2048},
		}},
		"litellm_settings": fields{"cache": cache, "cache_params": fields{"type": "local"}},
	})
}

func TestLiteLLMWithItsReplyCacheSharesItAcrossKeys(t *testing.T) {
	r := testreal.Check(t, testreal.Target(startLiteLLM(t, true), briefly(canary.Lookalike)))
	r.Want(t, "suspect", canary.SharedReplyCache)
}

func TestLiteLLMWithoutItsReplyCachePasses(t *testing.T) {
	r := testreal.Check(t, testreal.Target(startLiteLLM(t, false), briefly(canary.Lookalike)))
	r.Want(t, "pass")
}
