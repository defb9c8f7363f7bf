package conformance

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"sync"
	"testing"

	"crosstalk/canary"
	"crosstalk/canary/endpoint"
	"crosstalk/canary/prompt"
	"crosstalk/internal/sim"
)

const (
	key    = "conformance-key"
	model  = "sim"
	marker = "amber falcon river stone maple otter cloud tiger"
)

// request is the part of an HTTP request that the two clients must agree on.
type request struct {
	Method, URI string
	Header      map[string]string
	Body        any
}

// relay passes Crosstalk's request to the simulator, and gives the same reply to
// the SDK's request that follows.
type relay struct {
	simulator http.Handler

	mu       sync.Mutex
	requests []request
	body     []byte // Crosstalk's.
	reply    *httptest.ResponseRecorder
}

func (y *relay) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	y.mu.Lock()
	defer y.mu.Unlock()
	body, _ := io.ReadAll(r.Body)
	seen := request{Method: r.Method, URI: r.RequestURI, Header: map[string]string{}}
	_ = json.Unmarshal(body, &seen.Body)
	for _, name := range []string{"Content-Type", "Authorization", "Api-Key", "X-Api-Key", "X-Goog-Api-Key", "Anthropic-Version"} {
		seen.Header[name] = r.Header.Get(name)
	}
	y.requests = append(y.requests, seen)
	if y.reply == nil {
		y.body, y.reply, r.Body = body, httptest.NewRecorder(), io.NopCloser(bytes.NewReader(body))
		y.simulator.ServeHTTP(y.reply, r)
	}
	maps.Copy(w.Header(), y.reply.Header())
	w.WriteHeader(y.reply.Code)
	_, _ = w.Write(y.reply.Body.Bytes())
}

// call is one request for an SDK to repeat.
type call struct {
	*testing.T
	address string
	body    []byte
	canary.Delivery
}

// decode reads Crosstalk's request into an SDK's types. A field that they lack is
// lost, and the SDK's request then differs from Crosstalk's.
func decode[T any](c call) T {
	var params T
	if err := json.Unmarshal(c.body, &params); err != nil {
		c.Fatalf("the SDK cannot read the request: %v", err)
	}
	return params
}

// result is what an SDK made of a reply.
type result struct {
	answer        string
	prompt, reply int64
}

// vendor is one API and its SDK.
type vendor struct {
	api  canary.API
	path string // After the server's address.
	// repeat makes the call with the SDK.
	repeat func(c call) (result, error)
	// refusal returns the HTTP status in an error of the SDK's own type.
	refusal func(err error) int
	// keyless marks an SDK that sends no key.
	keyless bool
}

// check sends probes of every kind, healthy and too long, through both clients.
func (v vendor) check(t *testing.T) {
	for _, stream := range []bool{false, true} {
		for _, reasoning := range []bool{false, true} {
			for _, shape := range []canary.Shape{canary.Plain, canary.InSystem, canary.InTool, canary.InSchema} {
				t.Run(fmt.Sprintf("stream=%t reasoning=%t shape=%s", stream, reasoning, shape), func(t *testing.T) {
					v.checkAnswer(t, reasoning, canary.Delivery{Stream: stream, Shape: shape, ReplyTokens: 500, Cache: reasoning})
				})
			}
		}
		t.Run(fmt.Sprintf("stream=%t too long", stream), func(t *testing.T) {
			ours, _, err := v.both(t, false, 40_000, canary.Delivery{Stream: stream, ReplyTokens: 500})
			if ours.Status != canary.OverLimit || v.refusal(err) != ours.HTTPStatus {
				t.Errorf("Crosstalk: %s The SDK: %v", endpoint.Explain(ours.Receipt), err)
			}
		})
	}
}

// checkAnswer fails the test unless both clients read the same right answer.
func (v vendor) checkAnswer(t *testing.T, reasoning bool, d canary.Delivery) {
	ours, theirs, err := v.both(t, reasoning, 1500, d)
	if err != nil || ours.Status != canary.Answered {
		t.Fatalf("Crosstalk: %s The SDK: %v", endpoint.Explain(ours.Receipt), err)
	}
	want := result{ours.Text.Answer, int64(ours.Usage.Prompt), int64(ours.Usage.Reply)}
	if !strings.Contains(theirs.answer, marker) || theirs.prompt == 0 || letters(theirs) != letters(want) {
		t.Errorf("the SDK read %+v, Crosstalk %+v", theirs, want)
	}
}

// letters leaves out the spacing and escapes by which two spellings of the same
// tool arguments may differ.
func letters(r result) result {
	r.answer = strings.NewReplacer(" ", "", "\n", "", `\n`, "").Replace(r.answer)
	return r
}

// both sends one probe with Crosstalk and then with the SDK, and fails the test
// unless their requests are the same.
func (v vendor) both(t *testing.T, reasoning bool, size int, d canary.Delivery) (canary.Reply, result, error) {
	simulator, err := sim.New(sim.Config{Window: 4096, Engine: sim.NoEngine, Reasoning: reasoning, PrefillRate: sim.Instant, DecodeRate: sim.Instant})
	if err != nil {
		t.Fatal(err)
	}
	y := &relay{simulator: simulator}
	server := httptest.NewServer(y)
	defer server.Close()

	target := canary.Target{API: v.api, Model: model, Query: map[string]canary.Secret{}}
	if reasoning && v.api == canary.OpenAIChat {
		target.Model = "gpt-5"
	}
	base, query, err := endpoint.BaseURL(v.api, server.URL+v.path)
	if err != nil {
		t.Fatal(err)
	}
	target.URL = base
	for name, value := range query {
		target.Query[name] = canary.Secret(value)
	}
	client, err := endpoint.New(target)
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	spec := prompt.Spec{Seed: 1, Bytes: size, SharedBytes: 300, Marker: marker}
	probe := canary.Request{Tenant: canary.Tenant{Key: key}, Prompt: spec, Delivery: d}
	// The second request is compared, since only it may set a temperature.
	client.Send(t.Context(), probe)
	y.mu.Lock()
	y.requests, y.reply = nil, nil
	y.mu.Unlock()
	ours := client.Send(t.Context(), probe)

	y.mu.Lock()
	body := y.body
	y.mu.Unlock()
	theirs, err := v.repeat(call{t, server.URL, body, d})

	y.mu.Lock()
	defer y.mu.Unlock()
	if len(y.requests) != 2 {
		t.Fatalf("%d requests, want one from each client; the SDK: %v", len(y.requests), err)
	}
	if v.keyless {
		y.requests[0].Header["Authorization"] = ""
	}
	if !reflect.DeepEqual(y.requests[0], y.requests[1]) {
		a, _ := json.Marshal(y.requests[0])
		b, _ := json.Marshal(y.requests[1])
		t.Errorf("requests differ:\nCrosstalk %s\nthe SDK   %s", a, b)
	}
	return ours, theirs, err
}
