package endpoint

import (
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"crosstalk/canary"
	"crosstalk/canary/prompt"
)

// modelAPIs lists the APIs that word their own requests.
func modelAPIs() []canary.API {
	return slices.DeleteFunc(APIs(), func(api canary.API) bool { return api == canary.HTTP })
}

func appStep(method, address string, step canary.AppStep) canary.AppStep {
	step.Method = method
	step.URL = step.TakeURL(address)
	return step
}

func askApp(t *testing.T, address string, app canary.Application, promptBytes int) (canary.Reply, string) {
	t.Helper()
	address = app.Request.TakeURL(address)
	c, err := New(canary.Target{Name: "test", API: canary.HTTP, URL: address, Application: &app, Tenants: []canary.Tenant{alpha, bravo}})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(c.Close)
	spec := prompt.Spec{Version: prompt.Latest, Bytes: promptBytes, Marker: ownMarker}
	text, _ := io.ReadAll(spec.Reader())
	return c.Send(t.Context(), canary.Request{Tenant: alpha, Prompt: spec}), string(text)
}

var askInJSON = canary.AppStep{Method: http.MethodPost, Body: `{"q":"{{prompt}}"}`}

func TestApplicationRepliesAreReadInEveryForm(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		contentType, body, path, answer string
		status                          canary.Status
		streams                         bool
	}{
		"json":            {"application/json", `{"r":{"t":"one two"},"sources":[{"x":"STRANGER"}]}`, "r.t", "one two", canary.Answered, false},
		"last of a list":  {"application/json", `{"m":[{"t":"STRANGER"},{"t":"one two"}]}`, "m.-1.t", "one two", canary.Answered, false},
		"array":           {"application/json", `[{"t":"one two","STRANGER":1}]`, "0.t", "one two", canary.Answered, false},
		"sse":             {"text/event-stream", "data: {\"t\":\"one\",\"x\":\"violet bad\"}\n\ndata: {\"t\":\" two\",\"x\":\"ger harbor lemon\"}\n\ndata: [END]\n\n", "t", "one two", canary.Answered, true},
		"sse of text":     {"text/event-stream", ": STRANGER\n\ndata: o\n\ndata: ne\n\ndata:  two\n\ndata: [DONE]\n\n", "", "one two", canary.Answered, true},
		"ndjson":          {"application/x-ndjson", "{\"t\":\"one\"}\n{\"t\":\" two\"}\n{\"debug\":\"STRANGER\"}\n", "t", "one two", canary.Answered, true},
		"text":            {"text/plain", "[1] one\nSTRANGER", "", "[1] one\n" + stranger, canary.Answered, false},
		"json, no path":   {"application/json", `{"t":"STRANGER"}`, "", "", canary.Malformed, false},
		"another path":    {"application/json", `{"u":"STRANGER"}`, "t", "", canary.Malformed, false},
		"a login page":    {"text/html", "<!DOCTYPE html>\n<p>STRANGER", "", "", canary.Malformed, false},
		"an error in 200": {"application/json", `{"t":"","error":"STRANGER"}`, "t", "", canary.CutOff, false},
		"an empty error":  {"application/json", `{"response":{"t":"one","error":""},"x":"STRANGER"}`, "response.t", "one", canary.Answered, false},
		"an error event":  {"text/event-stream", "event: error\ndata: {\"message\":\"STRANGER\"}\n\n", "message", "", canary.CutOff, false},
		"broken off":      {"application/x-ndjson", "{\"t\":\"one\"}\n{\"x\":\"STRANGER", "t", "one", canary.CutOff, true},
	} {
		t.Run(name, func(t *testing.T) {
			address := serve(t, func(w http.ResponseWriter, _ *http.Request) {
				w.Header().Set("Content-Type", c.contentType)
				_, _ = io.WriteString(w, strings.ReplaceAll(c.body, "STRANGER", stranger))
			})
			reply, _ := askApp(t, address, canary.Application{Request: askInJSON, Answer: c.path}, 300)
			if reply.Status != c.status || reply.Text.Answer != c.answer || reply.FirstToken > 0 != c.streams {
				t.Errorf("%s (%s) with %q, first token after %s", reply.Status, reply.Code, reply.Text.Answer, reply.FirstToken)
			}
			holds := func(f canary.Field) bool { return strings.Contains(f.Text, stranger) }
			if !slices.ContainsFunc(append(reply.Text.Fields, canary.Field{Text: reply.Text.Answer}), holds) {
				t.Error("the stranger's text would not be scanned")
			}
		})
	}
}

func TestAnErrorsMessageIsNoAnswerThoughItStandsInItsPlace(t *testing.T) {
	t.Parallel()
	address := serve(t, canned(400, `{"message":"Prompt is too long: `+stranger+`"}`))
	reply, _ := askApp(t, address, canary.Application{Request: askInJSON, Answer: "message"}, 300)
	if reply.Status != canary.OverLimit || reply.Text.Answer != "" {
		t.Errorf("%s with the answer %q", reply.Status, reply.Text.Answer)
	}
	wantIn(t, fieldText(reply), stranger)
}

func TestApplicationGetsThePromptWholeInEveryBody(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		query string
		step  canary.AppStep
		read  func(*http.Request) string
	}{
		"json": {"", canary.AppStep{Body: `{"a":[{"q":"<{{prompt}}>"}],"q":"{{prompt}}"}`}, func(r *http.Request) string {
			var body struct {
				A []struct{ Q string }
				Q string
			}
			if json.NewDecoder(r.Body).Decode(&body) != nil || body.A[0].Q != "<"+body.Q+">" {
				return ""
			}
			return body.Q
		}},
		"text":  {"", canary.AppStep{Text: "{{prompt}}"}, func(r *http.Request) string { text, _ := io.ReadAll(r.Body); return string(text) }},
		"form":  {"", canary.AppStep{Form: map[string]canary.Secret{"q": "{{prompt}}"}}, func(r *http.Request) string { return r.PostFormValue("q") }},
		"query": {"?q={{prompt}}&z=1", canary.AppStep{}, func(r *http.Request) string { return r.URL.Query().Get("q") }},
		"file": {"", canary.AppStep{Files: map[string]canary.Secret{"f": "{{prompt}}"}}, func(r *http.Request) string {
			file, _, err := r.FormFile("f")
			if err != nil {
				return ""
			}
			text, _ := io.ReadAll(file)
			return string(text)
		}},
	} {
		t.Run(name, func(t *testing.T) {
			got := make(chan string, 1)
			address := serve(t, func(w http.ResponseWriter, r *http.Request) {
				got <- r.URL.Path + c.read(r)
				_, _ = io.WriteString(w, "Thanks.")
			})
			c.step.Method = http.MethodPost
			reply, text := askApp(t, address+"/ask/"+c.query, canary.Application{Request: c.step}, 60_000)
			if reply.Status != canary.Answered || <-got != "/ask/"+text {
				t.Errorf("%s (%s), or another path or prompt arrived", reply.Status, reply.Code)
			}
		})
	}
}

func TestKeptValuesStayText(t *testing.T) {
	t.Parallel()
	for value, sent := range map[string]bool{
		`x","admin":true,"y":"`: true, "@other.invalid": true, "a/b?c=d&e#f": true, "{{key}}{{prompt}}": true, "%2e%2e": true,
		"//other.invalid/": false, "..": false, "../../admin": false, `..\admin`: false, "a\r\nX-Evil: 1": false, strings.Repeat("a", maxKeptBytes+1): false,
	} {
		var mu sync.Mutex
		var seen []string
		address := serve(t, func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/open" {
				_ = json.NewEncoder(w).Encode(object{"id": value})
				return
			}
			var body map[string]any
			_ = json.NewDecoder(r.Body).Decode(&body)
			if id, _ := strings.CutPrefix(r.URL.Path, "/é/"); id != value || strings.Count(r.RequestURI, "/") != 2 ||
				r.Method == http.MethodPost && (len(body) != 2 || body["id"] != value || len(r.URL.Query()) != 1 || r.URL.Query().Get("id") != value || r.Header.Get("X-Id") != value) {
				t.Errorf("%q arrived as %s, with %d fields", value, r.RequestURI, len(body))
			}
			mu.Lock()
			defer mu.Unlock()
			seen = append(seen, r.Method)
			_, _ = io.WriteString(w, "Thanks.")
		})
		reply, _ := askApp(t, address+"/é/{{id}}?id={{id}}", canary.Application{
			Setup:   []canary.AppStep{appStep(http.MethodPost, "/open", canary.AppStep{Keep: map[string]string{"id": "id"}})},
			Request: canary.AppStep{Method: http.MethodPost, Body: `{"q":"{{prompt}}","id":"{{id}}"}`, Headers: map[string]canary.Secret{"X-Id": "{{id}}"}},
			Cleanup: []canary.AppStep{appStep(http.MethodDelete, "/é/{{id}}", canary.AppStep{})},
		}, 300)
		_ = reply.Made.CleanUp(t.Context())
		mu.Lock()
		if (reply.Status == canary.Answered) != sent || sent != (len(seen) == 2) || len(seen) == 1 {
			t.Errorf("%.20q: %s (%s) after %v", value, reply.Status, reply.Code, seen)
		}
		mu.Unlock()
	}
}

func TestFailedSetupIsCleanedUpAndHidesItsLogin(t *testing.T) {
	t.Parallel()
	const token = "session-0123456789"
	requests := make(chan string, 8)
	address := serve(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		requests <- r.Method + " " + r.URL.Path + " " + r.Header.Get("Authorization") + string(body)
		switch r.URL.Path {
		case "/login":
			_, _ = io.WriteString(w, `{"token":"`+token+`"}`)
		case "/open":
			http.Error(w, `{"id":"7","detail":"`+stranger+`"}`, http.StatusConflict)
		default:
			w.WriteHeader(http.StatusForbidden)
		}
	})
	signed := map[string]canary.Secret{"Authorization": "Bearer {{token}}"}
	reply, _ := askApp(t, address+"/ask", canary.Application{
		Request: askInJSON,
		Setup: []canary.AppStep{
			appStep(http.MethodPost, "/login", canary.AppStep{Body: `["{{tenant}}","{{key}}"]`, Keep: map[string]string{"token": "token"}, Login: []string{"token"}}),
			appStep(http.MethodPost, "/open", canary.AppStep{Headers: signed, Keep: map[string]string{"id": "id"}}),
		},
		Cleanup: []canary.AppStep{
			appStep(http.MethodDelete, "/open/{{id}}", canary.AppStep{}), appStep(http.MethodPost, "/logout", canary.AppStep{Headers: signed}),
		},
	}, 300)
	text, _ := json.Marshal(reply.Text.Fields)
	if reply.FailedSetup() != 2 || reply.Denied() || strings.Contains(string(text), token) || !strings.Contains(string(text), stranger) {
		t.Errorf("%s (%s) with %s", reply.Status, reply.Code, text)
	}
	if err := reply.Made.CleanUp(t.Context()); err == nil || !strings.Contains(err.Error(), "clean-up step 2") {
		t.Errorf("clean-up gave %v", err)
	}
	for _, want := range []string{`POST /login ["alpha","` + alphaKey + `"]`, "POST /open Bearer " + token, "POST /logout Bearer " + token} {
		if got := <-requests; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
