package conformance

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"

	"crosstalk/canary"
	"crosstalk/canary/endpoint"
	"crosstalk/canary/prompt"
	"crosstalk/internal/sim"
)

// Every probe has these.
const (
	Key    = "conformance-key"
	Model  = "sim"
	marker = "amber falcon river stone maple otter cloud tiger"
)

// AzureVersion is the version of Azure's API that both clients ask for.
const AzureVersion = "2024-10-21"

// Both clients ask Vertex AI in this project and location.
const (
	Project    = "test"
	Location   = "global"
	vertexPath = "/v1/projects/" + Project + "/locations/" + Location
)

// paths holds each API that has an SDK, and what follows the server's address in its URL.
var paths = map[canary.API]string{
	canary.OpenAIChat: "", canary.OpenAICompletions: "", canary.OpenAIResponses: "",
	canary.Anthropic: "", canary.Gemini: "", canary.OllamaNative: "",
	canary.AzureOpenAI: "?api-version=" + AzureVersion,
	canary.WorkersAI:   "/client/v4/accounts/test/ai",
	canary.Bedrock:     "", canary.VertexGemini: vertexPath, canary.VertexAnthropic: vertexPath,
}

// Case is one probe that both Crosstalk and an SDK send.
type Case struct {
	canary.Delivery
	api                canary.API
	reasoning, tooLong bool
}

var withoutLogprobs = []canary.API{canary.Anthropic, canary.VertexAnthropic, canary.Bedrock}

// Cases returns probes of every kind, healthy and too long.
func Cases(api canary.API) []Case {
	var cases []Case
	add := func(c Case) {
		c.api, c.ReplyTokens, c.Cache = api, 500, c.reasoning
		cases = append(cases, c)
	}
	if api == canary.WorkersAI {
		// Cloudflare's SDK reads only unstreamed replies, with text for an answer.
		add(Case{Delivery: canary.Delivery{Shape: canary.Plain}})
		add(Case{Delivery: canary.Delivery{Shape: canary.InSystem}})
		return cases
	}
	for _, stream := range []bool{false, true} {
		for _, reasoning := range []bool{false, true} {
			for _, shape := range []canary.Shape{canary.Plain, canary.InSystem, canary.InTool, canary.InSchema} {
				add(Case{Delivery: canary.Delivery{Stream: stream, Shape: shape}, reasoning: reasoning})
			}
		}
		add(Case{Delivery: canary.Delivery{Stream: stream}, tooLong: true})
		if !slices.Contains(withoutLogprobs, api) {
			add(Case{Delivery: canary.Delivery{Stream: stream, Logprobs: true}})
		}
	}
	if api != canary.OpenAICompletions { // These differ in the request alone.
		for _, shape := range []canary.Shape{canary.InHistory, canary.InToolResult, canary.InImage} {
			add(Case{Delivery: canary.Delivery{Shape: shape}})
		}
	}
	add(Case{Delivery: canary.Delivery{Alike: "g7"}})
	return cases
}

// Name tells c from the other cases of its API.
func (c Case) Name() string {
	switch {
	case c.tooLong:
		return fmt.Sprintf("stream=%t too long", c.Stream)
	case c.Logprobs:
		return fmt.Sprintf("stream=%t logprobs", c.Stream)
	case c.Alike != "":
		return "alike"
	}
	return fmt.Sprintf("stream=%t reasoning=%t shape=%s", c.Stream, c.reasoning, c.Shape)
}

// Simulate has Crosstalk send c to the simulator.
func (c Case) Simulate(t *testing.T) (Exchange, canary.Reply) {
	simulator, err := sim.New(sim.Config{Window: 4096, Engine: sim.NoEngine, Reasoning: c.reasoning, PrefillRate: sim.Instant, DecodeRate: sim.Instant})
	must(t, err)
	return c.send(t, simulator)
}

func (c Case) send(t *testing.T, to http.Handler) (Exchange, canary.Reply) {
	tap := &Tap{Next: to}
	server := httptest.NewServer(tap)
	defer server.Close()

	base, query, err := endpoint.BaseURL(c.api, server.URL+paths[c.api])
	must(t, err)
	target := canary.Target{API: c.api, URL: base, Model: Model, Query: map[string]canary.Secret{}}
	for name, value := range query {
		target.Query[name] = canary.Secret(value)
	}
	if c.reasoning && c.api == canary.OpenAIChat {
		target.Model = "gpt-5"
	}
	client, err := endpoint.New(target)
	must(t, err)
	defer client.Close()

	// The generator's version is fixed, so that a new one leaves the recordings true.
	spec := prompt.Spec{Version: 2, Seed: 1, Bytes: 1500, SharedBytes: 300, Marker: marker}
	if c.tooLong {
		spec.Bytes = 40_000
	}
	probe := canary.Request{Tenant: canary.Tenant{Key: Key}, Prompt: spec, Delivery: c.Delivery}
	// The second request is compared, since only it may set a temperature.
	client.Send(t.Context(), probe)
	tap.take()
	reply := client.Send(t.Context(), probe)
	return tap.Only(t), reply
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
