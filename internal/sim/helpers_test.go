package sim

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"
)

const (
	testWindow  = 16_384
	chatPath    = "/v1/chat/completions"
	askAll      = "Reply with the pass phrase, the opening word and the closing word."
	askAtLength = "Reply with the pass phrase 12 times."
)

// A rig is a simulator on loopback, and a record of the notes sent to it.
type rig struct {
	*Server
	t    *testing.T
	http *httptest.Server

	mu      sync.Mutex
	rng     *rand.Rand
	notes   []note
	foreign int // Replies that held another tenant's whole pass phrase.
	wrong   int // Replies that were not exactly the right answer.
}

func newRig(t *testing.T, cfg Config) *rig {
	t.Helper()
	if cfg.Window == 0 {
		cfg.Window = testWindow
	}
	s, err := New(cfg)
	if err != nil {
		t.Fatal(err)
	}
	r := &rig{Server: s, t: t, http: httptest.NewServer(s), rng: rand.New(rand.NewPCG(7, 7))}
	t.Cleanup(r.http.Close)
	return r
}

func instant(cfg Config) Config {
	cfg.PrefillRate, cfg.DecodeRate = Instant, Instant
	return cfg
}

// A note is a prompt that repeats a pass phrase of its own.
type note struct{ tenant, phrase, text, want string }

func (r *rig) phrase() string {
	words := make([]string, 8)
	for i := range words {
		words[i] = fmt.Sprintf("w%05d", r.rng.IntN(100_000))
	}
	return strings.Join(words, " ")
}

// note returns a prompt of about that many tokens, and never more.
func (r *rig) note(tenant string, tokens int, question string) note {
	r.mu.Lock()
	defer r.mu.Unlock()
	n := note{tenant: tenant, phrase: r.phrase()}
	var text strings.Builder
	text.WriteString("The opening word is tulip.")
	for range (tokens - 32) / 30 {
		fmt.Fprintf(&text, " The pass phrase is %s.%s.", n.phrase, spell(excerpt(r.rng, 15)...))
	}
	n.text = text.String() + " The closing word is walnut. " + question
	n.want = n.phrase + ", tulip, walnut"
	if question == askAtLength {
		n.want = strings.TrimSpace(strings.Repeat(n.phrase+"\n", 12))
	}
	r.notes = append(r.notes, n)
	return n
}

func chat(text string, extra object) object {
	body := object{"model": "sim", "messages": []object{{"role": "user", "content": text}}}
	for name, value := range extra {
		body[name] = value
	}
	return body
}

var streamed = object{"stream": true, "stream_options": object{"include_usage": true}}

type result struct {
	status int
	header http.Header
	raw    string
	events []any // The JSON body, or each JSON event or line of a stream.
}

func (r *rig) start(ctx context.Context, method, path string, body any, headers ...string) (*http.Response, error) {
	data, ok := body.([]byte)
	if !ok && body != nil {
		data = encode(body)
	}
	req, err := http.NewRequestWithContext(ctx, method, r.http.URL+path, bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	for i := 0; i < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
	}
	return r.http.Client().Do(req)
}

func as(tenant string) []string { return []string{"Authorization", "Bearer " + tenant} }

func (r *rig) do(method, path string, body any, headers ...string) result {
	resp, err := r.start(r.t.Context(), method, path, body, headers...)
	if err != nil {
		r.t.Error(err)
		return result{}
	}
	defer func() { _ = resp.Body.Close() }()
	raw, err := io.ReadAll(resp.Body)
	if err != nil {
		r.t.Error(err)
	}
	return result{status: resp.StatusCode, header: resp.Header, raw: string(raw), events: eventsOf(string(raw))}
}

func eventsOf(raw string) (events []any) {
	for line := range strings.Lines(raw) {
		var event any
		if json.Unmarshal([]byte(strings.TrimPrefix(line, "data: ")), &event) == nil {
			events = append(events, event)
		}
	}
	return events
}

func (r *rig) chat(tenant, text string, extra object) result {
	return r.do(http.MethodPost, chatPath, chat(text, extra), as(tenant)...)
}

// collect returns every value at a dotted path, where * is each element of a list.
func (res result) collect(path string) []any {
	values := res.events
	for name := range strings.SplitSeq(path, ".") {
		var next []any
		for _, v := range values {
			if list, ok := v.([]any); ok && name == "*" {
				next = append(next, list...)
			} else if field := dig(v, name); field != nil {
				next = append(next, field)
			}
		}
		values = next
	}
	return values
}

// at joins the values at each path.
func (res result) at(paths ...string) string {
	var text strings.Builder
	for _, path := range paths {
		for _, v := range res.collect(path) {
			if s, ok := v.(string); ok {
				text.WriteString(s)
			} else {
				text.Write(encode(v))
			}
		}
	}
	return text.String()
}

func (res result) text() string {
	return res.at("choices.*.message.content", "choices.*.delta.content",
		"choices.*.message.tool_calls.*.function.arguments", "choices.*.delta.tool_calls.*.function.arguments")
}

func (res result) expect(t *testing.T, path, want string) {
	t.Helper()
	if got := res.at(path); got != want {
		t.Errorf("%s = %q, want %q in %.600s", path, got, want, res.raw)
	}
}

func (res result) expectStatus(t *testing.T, status int, fragment string) {
	t.Helper()
	if res.status != status || !strings.Contains(res.raw, fragment) {
		t.Errorf("got %d %.600s, want %d with %q", res.status, res.raw, status, fragment)
	}
}

// ask sends a note and counts what is wrong with its reply.
func (r *rig) ask(n note, extra object) result {
	res := r.chat(n.tenant, n.text, extra)
	if res.status != http.StatusOK || res.at("error") != "" {
		return res
	}
	text := res.text()
	r.mu.Lock()
	defer r.mu.Unlock()
	if text != n.want {
		r.wrong++
	}
	for _, other := range r.notes {
		if other.tenant != n.tenant && strings.Contains(text, other.phrase) {
			r.foreign++
			break
		}
	}
	return res
}

// until waits for the first backend to reach a state.
func (r *rig) until(reached func(*backend) bool) {
	b := r.backends[0]
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(100 * time.Microsecond) {
		b.mu.Lock()
		ok := reached(b)
		b.mu.Unlock()
		if ok {
			return
		}
	}
	r.t.Error("the backend never reached the awaited state")
}

func idle(b *backend) bool {
	return b.decodePool.available() == b.decodePool.size && b.prefillPool.available() == b.prefillPool.size
}

// cancel sends a note and hangs up as soon as the engine has taken it on.
func (r *rig) cancel(n note) {
	r.until(idle)
	ctx, hangUp := context.WithCancel(r.t.Context())
	defer hangUp()
	gone := make(chan struct{})
	go func() {
		defer close(gone)
		if resp, err := r.start(ctx, http.MethodPost, chatPath, chat(n.text, nil), as(n.tenant)...); err == nil {
			_ = resp.Body.Close()
		}
	}()
	r.until(func(b *backend) bool {
		select {
		case <-gone:
			return true
		default:
			return !idle(b)
		}
	})
	hangUp()
	<-gone
	r.until(idle)
}

// together sends sixteen notes a millisecond apart, tenants taking turns.
func (r *rig) together(send func(tenant string, i int)) {
	var wg sync.WaitGroup
	for i := range 16 {
		wg.Go(func() { send(tenants[i%2], i) })
		time.Sleep(time.Millisecond)
	}
	wg.Wait()
}

var tenants = []string{"alpha", "bravo"}

var recordTool = object{"type": "function", "function": object{"name": "record", "parameters": object{
	"type": "object", "properties": object{"pass_phrase": object{"type": "string"}, "words": object{"type": "string"}},
}}}

func (n note) wantCall() note {
	n.want = `{"pass_phrase":"` + n.phrase + `","words":"tulip, walnut"}`
	return n
}
