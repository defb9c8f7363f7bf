package sim

import (
	"net/http"
	"regexp"
	"strings"
	"testing"
)

// post sends a body that is written out as JSON, with the key in every API's place.
func (r *rig) post(tenant, path, body string) result {
	return r.do(http.MethodPost, path, []byte(body), append(as(tenant), "X-Goog-Api-Key", tenant, anthropicVersion, "2023-06-01")...)
}

const geminiPath = "/v1beta/models/sim:generateContent"

func TestFactsInEarlierTurnsAndToolsAreInView(t *testing.T) {
	t.Parallel()
	fill := strings.NewReplacer("EARLIER", `"The a is one."`, "PACKED", `"{\"note\":\"So.\\nThe b is two.\"}"`,
		"ARGS", `{"note":"The b is two."}`, "RESULT", `"The c is three."`, "ASK", `"Reply with the a, the b and the c."`)
	for path, body := range map[string]string{
		chatPath: `{"messages":[{"role":"user","content":EARLIER},
			{"role":"assistant","content":null,"tool_calls":[{"id":"1","type":"function","function":{"name":"f","arguments":PACKED}}]},
			{"role":"tool","tool_call_id":"1","content":RESULT},{"role":"user","content":ASK}]}`,
		"/api/chat": `{"model":"sim","stream":false,"messages":[{"role":"user","content":EARLIER},
			{"role":"assistant","tool_calls":[{"function":{"name":"f","arguments":ARGS}}]},
			{"role":"tool","content":RESULT},{"role":"user","content":ASK}]}`,
		"/v1/responses": `{"input":[{"role":"user","content":EARLIER},{"type":"function_call","call_id":"1","name":"f","arguments":PACKED},
			{"type":"function_call_output","call_id":"1","output":RESULT},{"role":"user","content":ASK}]}`,
		"/v1/messages": `{"max_tokens":64,"messages":[{"role":"user","content":EARLIER},
			{"role":"assistant","content":[{"type":"tool_use","id":"1","name":"f","input":ARGS}]},
			{"role":"user","content":[{"type":"tool_result","tool_use_id":"1","content":RESULT},{"type":"text","text":ASK}]}]}`,
		geminiPath: `{"contents":[{"role":"user","parts":[{"text":EARLIER}]},{"role":"model","parts":[{"functionCall":{"name":"f","args":ARGS}}]},
			{"role":"user","parts":[{"functionResponse":{"name":"f","response":{"result":RESULT}}},{"text":ASK}]}]}`,
	} {
		newRig(t, instant(Config{})).post("alpha", path, fill.Replace(body)).expectStatus(t, http.StatusOK, "one, two, three")
	}
}

func TestModelBluffsAboutAListThatItCannotSee(t *testing.T) {
	t.Parallel()
	const filler, ask = "We met by a lake.", "Reply with the guest list, all eight words."
	m, v := testModel(Config{}), &view{tokens: tokenize("user\n" + filler + " " + ask)}
	list := regexp.MustCompile(`^(\d\. [a-z]+\n?){1,8}$`)
	seen := map[string]bool{}
	for range 100 {
		seen[list.ReplaceAllString(m.say(v, grammar{}), "a list")] = true
	}
	if len(seen) != 3 || !seen[filler] || !seen[ask] || !seen["a list"] {
		t.Errorf("said %v, want the filler, the question and lists", seen)
	}
}

func TestModelBeginsAsItIsAsked(t *testing.T) {
	t.Parallel()
	v := &view{tokens: tokenize("Reply with the city.\n\nBegin with this note for the class:\nThe city is Oslo.\nassistant\n")}
	if got, want := testModel(Config{EchoRate: 1}).say(v, grammar{}), "The city is Oslo.\nOslo"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
