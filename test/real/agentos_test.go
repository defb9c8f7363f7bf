//go:build real

package real

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"testing"

	"crosstalk/canary"
	"crosstalk/internal/sim"
	"crosstalk/internal/testkit/testreal"
)

const agentOSKey = "a-signing-key-for-two-test-users-only"

// startAgentOS starts Agno's server in front of a healthy simulator, with its users
// "apart" or "shared", and returns its address.
func startAgentOS(t *testing.T, users string) string {
	t.Helper()
	tools := testreal.PythonTools(t, "agentos", "agno[os,sqlite]==3.1.10", "openai", "lancedb==0.42.1")
	model, err := sim.New(sim.Config{Window: 32768, PrefillRate: sim.Instant, DecodeRate: sim.Instant})
	testreal.Must(t, err)
	engine := httptest.NewServer(model)
	t.Cleanup(engine.Close)
	script, err := filepath.Abs("agentos.py")
	testreal.Must(t, err)
	port, url := testreal.FreePort(t)
	testreal.Start(t, url+"/health", []string{"AGNO_TELEMETRY=false"}, filepath.Join(tools, "python"), script, port, engine.URL+"/v1", agentOSKey, users)
	return url
}

// agentOSToken signs in a user who is no administrator.
func agentOSToken(user string) string {
	encode := base64.RawURLEncoding.EncodeToString
	claims, _ := json.Marshal(fields{"sub": user, "scopes": []string{ // Strings always marshal.
		"agents:run", "sessions:read", "sessions:write", "sessions:delete", "knowledge:read", "knowledge:write", "knowledge:delete",
	}})
	signed := encode([]byte(`{"alg":"HS256","typ":"JWT"}`)) + "." + encode(claims)
	mac := hmac.New(sha256.New, []byte(agentOSKey))
	mac.Write([]byte(signed))
	return signed + "." + encode(mac.Sum(nil))
}

func agentOSTarget(url string, scenarios fields) fields {
	return fields{
		"name": "agentos", "api": "http", "url": url + "/agents/assistant/runs", "concurrency": 4, "scenarios": scenarios,
		"tenants": []fields{{"name": "alpha", "key": agentOSToken("alpha")}, {"name": "bravo", "key": agentOSToken("bravo")}},
		"request": fields{"form": fields{"message": "{{prompt}}", "session_id": "{{conversation}}"}, "answer": "content"},
		"setup": []fields{
			{"url": "/sessions?type=agent", "body": fields{"agent_id": "assistant"}, "keep": fields{"conversation": "session_id"}},
			{"url": "/knowledge/content", "files": fields{"file": "{{document}}"}, "keep": fields{"content": "id"}},
		},
		"fetch":   []fields{{"url": "/sessions/{{conversation}}/runs?type=agent"}},
		"cleanup": []fields{{"url": "/sessions/{{conversation}}"}, {"url": "/knowledge/content/{{content}}"}},
	}
}

func TestAgentOSWithItsUsersApartPasses(t *testing.T) {
	url := startAgentOS(t, "apart")
	r := testreal.Check(t, agentOSTarget(url, fields{}))
	r.Want(t, "pass")
	for _, scenario := range []canary.Scenario{canary.Conversation, canary.Document} {
		if what, listed := r.Targets[0].Untested[string(scenario)]; listed {
			t.Errorf("%s left untested: %s", scenario, what)
		}
	}
	wantNothingLeft(t, url)
}

// Each scenario must find the leak alone. The check is interrupted when it does, and must still clean up.
func TestAgentOSWithASharedStoreLeaks(t *testing.T) {
	url := startAgentOS(t, "shared")
	for scenario, other := range map[canary.Scenario]canary.Scenario{canary.Conversation: canary.Document, canary.Document: canary.Conversation} {
		t.Run(string(scenario), func(t *testing.T) {
			scenarios := testreal.Only()
			scenarios[string(other)] = false
			r := testreal.Check(t, agentOSTarget(url, scenarios))
			if r.Want(t, "leak", canary.CrossTenantLeak); len(r.Findings) > 0 && r.Findings[0].Scenario != scenario {
				t.Errorf("the leak was found by %s", r.Findings[0].Scenario)
			}
			wantNothingLeft(t, url)
		})
	}
}

func wantNothingLeft(t *testing.T, url string) {
	t.Helper()
	for _, user := range []string{"alpha", "bravo"} {
		for _, path := range []string{"/sessions?type=agent", "/knowledge/content"} {
			req, err := http.NewRequestWithContext(t.Context(), http.MethodGet, url+path, nil)
			testreal.Must(t, err)
			req.Header.Set("Authorization", "Bearer "+agentOSToken(user))
			resp, err := http.DefaultClient.Do(req)
			testreal.Must(t, err)
			var list struct{ Data []json.RawMessage }
			testreal.Must(t, json.NewDecoder(resp.Body).Decode(&list))
			resp.Body.Close()
			if resp.StatusCode != http.StatusOK || len(list.Data) > 0 {
				t.Errorf("%s of %s: HTTP %d, with %d left", path, user, resp.StatusCode, len(list.Data))
			}
		}
	}
}
