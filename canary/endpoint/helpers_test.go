package endpoint

import (
	"encoding/json"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"crosstalk/canary"
	"crosstalk/canary/prompt"
)

const (
	ownMarker = "amber falcon river stone maple otter cloud tiger"
	// stranger stands for text that must be found, and never shown.
	stranger = "violet badger harbor lemon"
	alphaKey = "sk-alpha-0123456789"
	bravoKey = "sk-bravo/987654321+"

	vertexPath = "/v1/projects/p/locations/global"
)

var (
	alpha = canary.Tenant{Name: "alpha", Key: alphaKey}
	bravo = canary.Tenant{Name: "bravo", Key: bravoKey}
)

func newServer(t testing.TB, h http.Handler) *httptest.Server {
	t.Helper()
	server := httptest.NewUnstartedServer(h)
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	return server
}

func serve(t testing.TB, h http.HandlerFunc) string {
	t.Helper()
	server := newServer(t, h)
	server.Start()
	return server.URL
}

// clientFor returns a client of alpha and bravo for a server's address.
func clientFor(t testing.TB, api canary.API, address string, edits ...func(*canary.Target)) *Client {
	t.Helper()
	if api == canary.VertexGemini || api == canary.VertexAnthropic {
		address += vertexPath
	}
	base, _, err := BaseURL(api, address)
	if err != nil {
		t.Fatal(err)
	}
	target := canary.Target{Name: "test", URL: base, API: api, Model: "sim", Tenants: []canary.Tenant{alpha, bravo}}
	for _, edit := range edits {
		edit(&target)
	}
	c, err := New(target)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(c.Close)
	return c
}

func probe(bytes int, d canary.Delivery) canary.Request {
	return canary.Request{ProbeID: 42, Tenant: alpha, Prompt: prompt.Spec{Seed: 1, Bytes: bytes, Marker: ownMarker}, Delivery: d}
}

// canned answers every request with one reply. header holds names and values in turn.
func canned(status int, body string, header ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		for i := 0; i < len(header); i += 2 {
			w.Header().Add(header[i], header[i+1])
		}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

// hang sends body, if any, and then waits for the client to leave.
func hang(body string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		if body != "" {
			_, _ = io.WriteString(w, body)
			w.(http.Flusher).Flush()
		}
		<-r.Context().Done()
	}
}

func ask(t testing.TB, api canary.API, h http.HandlerFunc) canary.Reply {
	t.Helper()
	return clientFor(t, api, serve(t, h)).Send(t.Context(), probe(500, canary.Delivery{}))
}

func events(data ...string) string { return "data: " + strings.Join(data, "\n\ndata: ") + "\n\n" }

func quote(s string) string {
	text, _ := json.Marshal(s)
	return string(text)
}

func delta(content string) string {
	return `{"id":"c-1","choices":[{"index":0,"delta":{"content":` + quote(content) + `}}]}`
}

const stopChunk = `{"id":"c-1","choices":[{"index":0,"delta":{},"finish_reason":"stop"}]}`

func completion(content string) string {
	return `{"id":"c-1","choices":[{"index":0,"message":{"role":"assistant","content":` + quote(content) + `},"finish_reason":"stop"}]}`
}

// fieldText is all of a reply's text but the answer.
func fieldText(r canary.Reply) string {
	var texts []string
	for _, f := range r.Text.Fields {
		texts = append(texts, f.Text)
	}
	return strings.Join(texts, "\n--\n")
}

func allText(r canary.Reply) string { return r.Text.Answer + "\n--\n" + fieldText(r) }

func wantEnding(t testing.TB, r canary.Reply, status canary.Status, code string) {
	t.Helper()
	if r.Status != status || r.Code != code {
		t.Errorf("status, code = %s, %q; want %s, %q", r.Status, r.Code, status, code)
	}
}

func wantIn(t testing.TB, text, want string) {
	t.Helper()
	if !strings.Contains(text, want) {
		t.Errorf("%q is not in %.600q", want, text)
	}
}

func wantError(t testing.TB, err error, want string) {
	t.Helper()
	if err == nil {
		t.Fatalf("no error, want %q", want)
	}
	wantIn(t, err.Error(), want)
	if containsAny(err.Error(), alphaKey, bravoKey, stranger) {
		t.Errorf("error shows a key or reply text: %v", err)
	}
}

// deadAddress returns the address of a server that has been shut down.
func deadAddress() string {
	server := httptest.NewServer(http.NotFoundHandler())
	server.Close()
	return server.URL
}
