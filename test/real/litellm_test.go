//go:build real

package real

import (
	"fmt"
	"path/filepath"
	"testing"

	"crosstalk/canary"
)

// LiteLLM's own virtual keys need a database, so a hook tells the two keys apart.
const litellmAuth = `from fastapi import HTTPException
from litellm.proxy._types import UserAPIKeyAuth

USERS = {%q: "alpha", %q: "bravo"}


async def authenticate(request, api_key):
    if api_key not in USERS:
        raise HTTPException(401, "Invalid API key")
    return UserAPIKeyAuth(api_key=api_key, user_id=USERS[api_key])
`

const litellmConfig = `model_list:
  - model_name: %[1]s
    litellm_params: {model: openai/%[1]s, api_base: %[2]q, api_key: %[3]q}
    model_info: {max_input_tokens: 2048}
litellm_settings:
  telemetry: false
  cache: %[4]t
  cache_params: {type: local}
general_settings:
  master_key: sk-master-c83e1b7a40f9d2650e7b
  custom_auth: auth.authenticate
`

// litellmOffline makes LiteLLM use its bundled tables in place of fetching them.
var litellmOffline = []string{
	"LITELLM_LOCAL_MODEL_COST_MAP=True", "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS=True", "LITELLM_LOCAL_BLOG_POSTS=True",
	"LITELLM_LOCAL_POLICY_TEMPLATES=True", "LITELLM_LOCAL_AUTOROUTER_PRESETS=True", "LITELLM_TELEMETRY_DISABLED=true", "HF_HUB_OFFLINE=1",
}

// startLiteLLM puts LiteLLM's proxy in front of llama.cpp, and returns its API's base.
func startLiteLLM(t *testing.T, cache bool) string {
	t.Helper()
	program := filepath.Join(pythonTools(t, "litellm", "litellm[proxy]"), "litellm")
	engine, _ := startLlama(t, "4096", "2")
	dir := t.TempDir()
	writeFile(t, dir, "auth.py", fmt.Sprintf(litellmAuth, alphaKey, bravoKey))
	config := writeFile(t, dir, "config.yaml", fmt.Sprintf(litellmConfig, model, engine, alphaKey, cache))
	port, url := freePort(t)
	start(t, url+"/health/liveliness", litellmOffline, program, "--config", config, "--host", "127.0.0.1", "--port", port)
	return url + "/v1"
}

func TestLiteLLMWithItsReplyCacheSharesItAcrossKeys(t *testing.T) {
	r := check(t, target(startLiteLLM(t, true), briefly(canary.Lookalike)))
	r.want(t, "suspect", canary.SharedReplyCache)
}

func TestLiteLLMWithoutItsReplyCachePasses(t *testing.T) {
	r := check(t, target(startLiteLLM(t, false), briefly(canary.Lookalike)))
	r.want(t, "pass")
}
