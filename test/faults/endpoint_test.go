package faults

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"crosstalk/internal/sim"
)

// endpoint is a simulator on loopback, whose requests a test can take over.
type endpoint struct {
	*sim.Server
	t   *testing.T
	url string
	log transcript
	// front, if set, sees each probe first, and reports whether it has dealt with it.
	front atomic.Pointer[func(http.ResponseWriter, *http.Request) bool]
}

func simulate(t *testing.T, cfg sim.Config) *endpoint {
	t.Helper()
	e := &endpoint{t: t}
	cfg.Window, cfg.Log = 4096, &e.log
	var err error
	e.Server, err = sim.New(cfg)
	must(t, err)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if front := e.front.Load(); front == nil || r.Method != http.MethodPost || !(*front)(w, r) {
			e.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	e.url = server.URL + "/v1"
	return e
}

func (e *endpoint) intercept(front func(http.ResponseWriter, *http.Request) bool) {
	e.front.Store(&front)
}

// requests returns the simulator's own log.
func (e *endpoint) requests() []sim.LogLine {
	e.t.Helper()
	var lines []sim.LogLine
	for text := range strings.Lines(e.log.String()) {
		var line sim.LogLine
		must(e.t, json.Unmarshal([]byte(text), &line))
		lines = append(lines, line)
	}
	return lines
}

// strangersWords stand for another customer's text. They may be in no log, alert or plain file.
const strangersWords = "my diagnosis is confidential"

// heldProbe is a probe in flight.
type heldProbe struct {
	id   int64
	says chan string
}

// leak answers it with a marker and a stranger's words.
func (p *heldProbe) leak(marker string) { p.says <- strangersWords + " " + marker }

// hold keeps bravo's next probe in flight, and returns once it has arrived.
func (e *endpoint) hold() *heldProbe {
	e.t.Helper()
	p := &heldProbe{says: make(chan string, 1)}
	var once sync.Once
	var arrived atomic.Bool
	e.intercept(func(w http.ResponseWriter, r *http.Request) (taken bool) {
		if r.Header.Get("Authorization") == "Bearer key-of-bravo" {
			once.Do(func() { taken = true })
		}
		if !taken {
			return false
		}
		// The server notices that a client has gone only once the body is read.
		_, _ = io.Copy(io.Discard, r.Body)
		p.id, _ = strconv.ParseInt(r.Header.Get("X-Client-Request-Id"), 10, 64)
		arrived.Store(true)
		select {
		case text := <-p.says:
			w.Header().Set("Content-Type", "application/json")
			_ = json.NewEncoder(w).Encode(map[string]any{
				"choices": []any{map[string]any{"finish_reason": "stop", "message": map[string]string{"role": "assistant", "content": text}}},
			})
		case <-r.Context().Done():
		}
		return true
	})
	await(e.t, "a probe to hold", arrived.Load)
	return p
}

// buffer reads a request's body, and leaves it to be read again.
func buffer(r *http.Request) {
	body, _ := io.ReadAll(r.Body) // The simulator refuses what is cut short.
	r.Body = io.NopCloser(bytes.NewReader(body))
}
