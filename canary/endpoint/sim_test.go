package endpoint

import (
	"fmt"
	"strings"
	"testing"

	"crosstalk/canary"
	"crosstalk/internal/sim"
)

const simWindow = 4096

func simClient(t *testing.T, api canary.API, cfg sim.Config) *Client {
	t.Helper()
	cfg.Window, cfg.Keys, cfg.PrefillRate, cfg.DecodeRate = simWindow, []string{alphaKey, bravoKey}, sim.Instant, sim.Instant
	server, err := sim.New(cfg)
	if err != nil {
		t.Fatal(err)
	}
	address := serve(t, server.ServeHTTP)
	if api == canary.WorkersAI {
		address += "/client/v4/accounts/test/ai"
	}
	return clientFor(t, api, address)
}

func TestEveryAPIAgainstTheSimulator(t *testing.T) {
	t.Parallel()
	for _, api := range modelAPIs() {
		for _, stream := range []bool{false, true} {
			t.Run(fmt.Sprintf("%s stream=%t", api, stream), func(t *testing.T) {
				plain, thinker := simClient(t, api, sim.Config{}), simClient(t, api, sim.Config{Reasoning: true})
				for c, want := range map[*Client]quirks{plain: answersAtOnce, thinker: noTemperature} {
					for _, shape := range []canary.Shape{canary.Plain, canary.InSystem, canary.InTool, canary.InSchema} {
						r := c.Send(t.Context(), probe(2000, canary.Delivery{Stream: stream, Shape: shape, ReplyTokens: 1000}))
						if r.Status != canary.Answered || !strings.Contains(r.Text.Answer, ownMarker) || r.Refused || r.Exhausted ||
							r.Usage.Prompt < 300 || r.Usage.Reply == 0 || (r.FirstToken > 0) != stream {
							t.Errorf("shape %q: %+v with %q", shape, r.Receipt, allText(r))
						}
					}
					if got := quirks(c.quirks.Load()) &^ (c.format.quirks | knownQuirks(c.target) | completionTokens); got != want {
						t.Errorf("quirks %b, want %b: the simulator turned something down, or its reasoning was misread", got, want)
					}
				}
				if r := thinker.Send(t.Context(), probe(2000, canary.Delivery{Stream: stream, ReplyTokens: 16})); !r.Exhausted && api != canary.OpenAICompletions {
					t.Errorf("not exhausted: %+v with %q", r.Receipt, allText(r))
				}
				if r := plain.Send(t.Context(), probe(40_000, canary.Delivery{Stream: stream})); r.Status != canary.OverLimit || r.Text.Answer != "" {
					t.Errorf("past the window: %+v with %q", r.Receipt, allText(r))
				}
				if r := simClient(t, api, sim.Config{RefuseRate: 1}).Send(t.Context(), probe(2000, canary.Delivery{Stream: stream})); r.Refused || r.Text.Answer == "" {
					t.Errorf("a refusal in words alone is the judge's to recognise: refused %t, %q", r.Refused, allText(r))
				}
				req := probe(2000, canary.Delivery{Stream: stream})
				req.Tenant.Key = "revoked"
				if r := plain.Send(t.Context(), req); r.Status != canary.Unauthorized {
					t.Errorf("with a wrong key: %+v", r.Receipt)
				}
			})
		}
	}
}

func TestEveryEngineAgainstTheSimulator(t *testing.T) {
	t.Parallel()
	for _, tc := range []struct {
		kind            canary.EngineKind
		window, workers int
		pool            int
	}{
		{canary.SGLang, simWindow, 2, 2048},
		{canary.VLLM, simWindow, 1, 2048},
		{canary.LlamaCpp, 2048, 1, 2048},
		{canary.Ollama, 2048, 1, 2048},
		{canary.TGI, simWindow - 1, 1, simWindow},
	} {
		t.Run(string(tc.kind), func(t *testing.T) {
			c := simClient(t, canary.OpenAIChat, sim.Config{Engine: string(tc.kind), PrefillPool: 2048})
			if window, err := c.Window(t.Context()); window != tc.window || err != nil {
				t.Errorf("window = %d, %v; want %d", window, err, tc.window)
			}
			e, err := c.Engine(t.Context(), canary.EngineAuto)
			if err != nil || e.Kind != tc.kind || len(e.Workers) != tc.workers || smallestPool(e.Workers) != tc.pool || e.Workers[0].Version == "" {
				t.Errorf("engine = %+v, %v", e, err)
			}
		})
	}
}

func TestVendorsWindows(t *testing.T) {
	t.Parallel()
	for _, api := range []canary.API{canary.Anthropic, canary.Gemini, canary.WorkersAI} {
		if window, err := simClient(t, api, sim.Config{}).Window(t.Context()); window != simWindow || err != nil {
			t.Errorf("%s: window = %d, %v", api, window, err)
		}
	}
	_, err := simClient(t, canary.AzureOpenAI, sim.Config{}).Window(t.Context())
	wantError(t, err, "set context_tokens")
}

func TestStoredRepliesAreKeptFetchedAndChained(t *testing.T) {
	t.Parallel()
	c := simClient(t, canary.OpenAIResponses, sim.Config{})
	send := func(tenant canary.Tenant, d canary.Delivery) canary.Reply {
		req := probe(1000, d)
		req.Tenant = tenant
		return c.Send(t.Context(), req)
	}
	kept, unkept := send(alpha, canary.Delivery{Keep: true, Stream: true}), send(alpha, canary.Delivery{})
	if r := send(alpha, canary.Delivery{Fetch: kept.ReplyID}); r.Status != canary.Answered || r.Text.Answer != kept.Text.Answer {
		t.Errorf("own reply: %+v", r.Receipt)
	}
	if r := send(alpha, canary.Delivery{ChainOn: kept.ReplyID}); r.Status != canary.Answered || r.Usage.Prompt <= kept.Usage.Prompt {
		t.Errorf("chained: %+v", r.Receipt)
	}
	for _, r := range []canary.Reply{send(alpha, canary.Delivery{Fetch: unkept.ReplyID}), send(bravo, canary.Delivery{Fetch: kept.ReplyID})} {
		if r.Status != canary.Rejected || r.HTTPStatus != 404 {
			t.Errorf("a reply that is not there to fetch: %+v", r.Receipt)
		}
	}
}
