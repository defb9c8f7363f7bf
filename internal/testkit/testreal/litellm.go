package testreal

import (
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"testing"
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

// litellmOffline makes LiteLLM use its bundled tables in place of fetching them.
var litellmOffline = []string{
	"LITELLM_LOCAL_MODEL_COST_MAP=True", "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS=True", "LITELLM_LOCAL_BLOG_POSTS=True",
	"LITELLM_LOCAL_POLICY_TEMPLATES=True", "LITELLM_LOCAL_AUTOROUTER_PRESETS=True", "LITELLM_TELEMETRY_DISABLED=true", "HF_HUB_OFFLINE=1",
}

// StartLiteLLM starts the proxy in the folder tools for alpha and bravo, and returns
// its API's base. The config is LiteLLM's own, less general_settings.
func StartLiteLLM(t *testing.T, tools string, env []string, config Fields) string {
	t.Helper()
	settings := Fields{"telemetry": false}
	if given, ok := config["litellm_settings"].(Fields); ok {
		maps.Copy(settings, given)
	}
	config = maps.Clone(config)
	config["litellm_settings"] = settings
	config["general_settings"] = Fields{"master_key": "sk-master-c83e1b7a40f9d2650e7b", "custom_auth": "auth.authenticate"}
	text, err := json.Marshal(config)
	Must(t, err)

	dir := t.TempDir()
	WriteFile(t, dir, "auth.py", fmt.Sprintf(litellmAuth, AlphaKey, BravoKey))
	port, url := FreePort(t)
	Start(t, url+"/health/liveliness", slices.Concat(litellmOffline, env), filepath.Join(tools, "litellm"),
		"--config", WriteFile(t, dir, "config.yaml", string(text)), "--host", "127.0.0.1", "--port", port)
	return url + "/v1"
}
