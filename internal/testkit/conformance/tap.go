package conformance

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"sync"
	"testing"
)

// Request is the part of an HTTP request that two clients must agree on.
type Request struct {
	Method, URI string
	Header      map[string]string
	// Body is JSON, with digests in place of long strings.
	Body any
}

// Response is a reply. As a handler it answers every request with itself.
type Response struct {
	Status      int
	ContentType string
	// ErrorType is the header in which AWS names an error.
	ErrorType string `json:",omitempty"`
	// A reply has a Body of text, or else binary Frames.
	Body   string
	Frames []byte `json:",omitempty"`
}

const errorTypeHeader = "X-Amzn-Errortype"

func responseOf(reply *httptest.ResponseRecorder) Response {
	r := Response{Status: reply.Code, ContentType: reply.Header().Get("Content-Type"), ErrorType: reply.Header().Get(errorTypeHeader)}
	if r.ContentType == "application/vnd.amazon.eventstream" {
		r.Frames = reply.Body.Bytes()
	} else {
		r.Body = reply.Body.String()
	}
	return r
}

func (r Response) ServeHTTP(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", r.ContentType)
	if r.ErrorType != "" {
		w.Header().Set(errorTypeHeader, r.ErrorType)
	}
	w.WriteHeader(r.Status)
	_, _ = io.WriteString(w, r.Body+string(r.Frames))
}

// Exchange is a request and its reply.
type Exchange struct {
	Request  Request
	Response Response
	// Sent is the request's body, as it came.
	Sent []byte `json:"-"`
}

// Tap keeps the exchanges that pass through it to Next.
type Tap struct {
	Next http.Handler

	mu   sync.Mutex
	seen []Exchange
}

func (t *Tap) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	t.mu.Lock()
	defer t.mu.Unlock()
	e := Exchange{Request: Request{Method: r.Method, URI: r.RequestURI, Header: map[string]string{}}}
	e.Sent, _ = io.ReadAll(r.Body)
	e.Request.Body = abridge(e.Sent)
	for _, name := range []string{"Content-Type", "Authorization", "Api-Key", "X-Api-Key", "X-Goog-Api-Key", "Anthropic-Version"} {
		if value := r.Header.Get(name); value != "" {
			e.Request.Header[name] = value
		}
	}
	reply := httptest.NewRecorder()
	r.Body = io.NopCloser(bytes.NewReader(e.Sent))
	t.Next.ServeHTTP(reply, r)
	e.Response = responseOf(reply)
	t.seen = append(t.seen, e)
	e.Response.ServeHTTP(w, r)
}

func (t *Tap) take() []Exchange {
	t.mu.Lock()
	defer t.mu.Unlock()
	seen := t.seen
	t.seen = nil
	return seen
}

// Only returns the one exchange, and stops the test if there was not exactly one.
func (t *Tap) Only(test *testing.T) Exchange {
	test.Helper()
	seen := t.take()
	if len(seen) != 1 {
		test.Fatalf("%d requests, want one", len(seen))
	}
	return seen[0]
}

// longText matches a prompt, or a part of one. Prompts hold no quotes.
var longText = regexp.MustCompile(`"[^"]{200,}"`)

// pngData matches an image in base64. Its bytes depend on the release of Go that packed it.
var pngData = regexp.MustCompile(`iVBORw0KGgo[\w+/]+=*`)

func abridge(body []byte) (value any) {
	body = pngData.ReplaceAll(body, []byte("PNG"))
	_ = json.Unmarshal(longText.ReplaceAllFunc(body, func(quoted []byte) []byte {
		var text string
		_ = json.Unmarshal(quoted, &text)
		return fmt.Appendf(nil, `"%d bytes, sha256 %.8x"`, len(text), sha256.Sum256([]byte(text)))
	}), &value)
	return value
}
