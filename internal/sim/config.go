// Package sim is an LLM endpoint that can be told to leak.
//
// It serves a paged-KV engine with separate prefill and decode pools, whose
// pages are never wiped. A toy model reads only through the block table, so
// another tenant's text reaches a reply only when bookkeeping breaks. Each
// Fault breaks it in one way seen in real serving stacks.
//
// The package imports nothing else from this module and knows nothing of
// markers, which keeps it a fair test of the code that looks for them.
package sim

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
)

// Instant, as a PrefillRate or DecodeRate, makes that phase take no time.
// Faults that need a cancel or an overlap then have no gap to strike in.
const Instant = -1

// Values of Config.Engine.
const (
	SGLang   = "sglang"
	VLLM     = "vllm"
	LlamaCpp = "llamacpp"
	Ollama   = "ollama"
	TGI      = "tgi"
	NoEngine = "none" // A hosted API: OpenAI's errors and no capacity routes.
)

const (
	defaultWindow = 1 << 20
	minWindow     = 256
	maxWindow     = 1 << 24
	maxBackends   = 1024
)

var defaultVersions = map[string]string{
	SGLang: "0.5.22", VLLM: "0.19.0", LlamaCpp: "b9222-0000000", Ollama: "0.40.4", TGI: "3.3.6", NoEngine: "",
}

// Config describes the endpoint. The zero value is a healthy SGLang deployment
// with a window of 1,048,576 tokens.
type Config struct {
	Model string // Default "sim".

	// Sizes in tokens. Each pool defaults to the window and is rounded up to
	// whole pages. A page defaults to 64 tokens.
	Window, PrefillPool, DecodePool, PageTokens int

	// Keys lists one API key per tenant. When it is empty, any non-empty key
	// is its own tenant.
	Keys []string

	// Seed fixes every random choice, given the same requests in the same order.
	Seed uint64

	Faults []Fault
	Tuning      // Of the behaviours among Faults.
	Mode   Mode // What a model that has lost its context says. Default Mixed.

	// Shares of otherwise correct replies in which the model misses the point,
	// refuses, gets one word of a value wrong, or makes a value up.
	FumbleRate, RefuseRate, MiscopyRate, InventRate float64
	// Shares in which it gets three to five words of a value wrong, drops them or
	// swaps them, and in which it says something unrelated, noise or nothing.
	GarbleRate, AstrayRate float64
	// EchoRate is the share of correct plain replies that begin with the lines
	// that the prompt asks to have repeated.
	EchoRate float64
	// ForgetRate is the share of facts, stated once in the middle of a prompt of
	// 65,536 tokens or more, that the model misses. It misses fewer near the ends
	// and in shorter prompts.
	ForgetRate float64

	// Logprobs is what a request for log-probabilities gets: GiveLogprobs, the
	// default, OmitLogprobs or RefuseLogprobs.
	Logprobs string
	// LogprobNoise is about the most, in nats, by which a log-probability differs
	// between two healthy replies to one prompt. Default 0.25.
	LogprobNoise float64

	// Background is the share of all tokens that other customers send, below 1.
	Background float64

	// Backends is the number of engines behind the balancer, 1 by default. They
	// are named backend-0, backend-1 and so on. Faults apply to those whose
	// numbers FaultyBackends lists, or to all when it is empty.
	Backends       int
	FaultyBackends []int

	// Engine chooses whose capacity routes and error wording to serve, SGLang's
	// by default. Version defaults to a release with no known fault.
	Engine, Version string

	// Reasoning makes the model think first, out of the reply's allowance, and
	// reject the parameters that OpenAI's reasoning models reject.
	Reasoning bool

	// Tokens a second for one request, or Instant. The defaults are 4,000,000
	// and 1,000. Unless it is instant, prefill also has a fixed cost of 4 ms.
	PrefillRate, DecodeRate float64

	// Log gets one line of JSON, a LogLine, for each request to the model.
	Log io.Writer
}

func (c Config) withDefaults() Config {
	c.Model = cmp.Or(c.Model, "sim")
	c.Window = cmp.Or(c.Window, defaultWindow)
	c.PrefillPool = cmp.Or(c.PrefillPool, c.Window)
	c.DecodePool = cmp.Or(c.DecodePool, c.Window)
	c.PageTokens = cmp.Or(c.PageTokens, 64)
	c.Mode = cmp.Or(c.Mode, Mixed)
	c.Backends = cmp.Or(c.Backends, 1)
	c.Engine = cmp.Or(strings.ReplaceAll(strings.ToLower(c.Engine), ".", ""), SGLang)
	c.Version = cmp.Or(c.Version, defaultVersions[c.Engine])
	c.PrefillRate = cmp.Or(c.PrefillRate, 4e6)
	c.DecodeRate = cmp.Or(c.DecodeRate, 1e3)
	c.Logprobs = cmp.Or(c.Logprobs, GiveLogprobs)
	c.LogprobNoise = cmp.Or(c.LogprobNoise, 0.25)
	c.Tuning = c.Tuning.withDefaults()
	c.Keys = slices.Clone(c.Keys)
	c.FaultyBackends = slices.Clone(c.FaultyBackends)
	return c
}

func (c Config) validate() error {
	var problems []error
	require := func(ok bool, format string, args ...any) {
		if !ok {
			problems = append(problems, fmt.Errorf(format, args...))
		}
	}
	within := func(name string, n, low, high int) {
		require(low <= n && n <= high, "%s is %d; use %d to %d", name, n, low, high)
	}
	share := func(name string, p float64) {
		require(0 <= p && p <= 1, "%s is %v; use a share from 0 to 1", name, p)
	}
	share("echo rate", c.EchoRate)
	share("forget rate", c.ForgetRate)
	share("context rate", c.ContextRate)
	share("summary rate", c.SummaryRate)
	share("neighbour rate", c.NeighbourRate)
	require(c.GatewayKey == ByLastTurn || c.GatewayKey == ByUser, "unknown gateway key %q; use last-turn or user", c.GatewayKey)
	require(slices.Contains([]string{GiveLogprobs, OmitLogprobs, RefuseLogprobs}, c.Logprobs), "unknown logprobs setting %q; use give, omit or refuse", c.Logprobs)
	require(0 < c.LogprobNoise && c.LogprobNoise <= mostNoise, "logprob noise is %v; use up to %d nats", c.LogprobNoise, mostNoise)
	share("invoice rate", c.InvoiceRate)
	share("filter rate", c.FilterRate)
	share("shield rate", c.ShieldRate)
	share("empty step", c.EmptyStep)
	share("nonsense rate", c.NonsenseRate)
	share("beside share", c.BesideShare)
	for i, band := range c.DenialBands {
		share("a denial band's rate", band.Rate)
		require(i == 0 || band.Above > c.DenialBands[i-1].Above, "denial band %d is out of order; list them by rising length", i+1)
	}
	within("length of a long prompt", c.LongTokens, 1, maxWindow)
	within("number of loop repeats", c.LoopRepeats, 2, longestReply)
	within("window", c.Window, minWindow, maxWindow)
	within("prefill pool", c.PrefillPool, minWindow, 4*maxWindow)
	within("decode pool", c.DecodePool, minWindow, 4*maxWindow)
	within("page size", c.PageTokens, 1, max(c.Window, minWindow)/4)
	within("number of backends", c.Backends, 1, maxBackends)
	for _, n := range c.FaultyBackends {
		within("a faulty backend's number", n, 0, c.Backends-1)
	}
	for i, key := range c.Keys {
		require(key != "" && slices.Index(c.Keys, key) == i, "key %d is empty or repeated; give each tenant its own", i+1)
	}
	for _, f := range c.Faults {
		_, err := ParseFault(string(f))
		problems = append(problems, err)
	}
	_, err := ParseMode(string(c.Mode))
	problems = append(problems, err)

	_, known := defaultVersions[c.Engine]
	require(known, "unknown engine %q; use sglang, vllm, llamacpp, ollama, tgi or none", c.Engine)
	require(min(c.FumbleRate, c.RefuseRate, c.MiscopyRate, c.InventRate, c.GarbleRate, c.AstrayRate) >= 0 &&
		c.FumbleRate+c.RefuseRate+c.MiscopyRate+c.InventRate+c.GarbleRate+c.AstrayRate <= 1+1e-9,
		"the fumble, refuse, miscopy, invent, garble and astray rates must each be 0 or more and add up to at most 1")
	require(0 <= c.Background && c.Background < 1, "background is %v; use a share from 0 to below 1", c.Background)
	require(!math.IsNaN(c.PrefillRate) && !math.IsNaN(c.DecodeRate), "the prefill and decode rates must be numbers")
	return errors.Join(problems...)
}

// pagesFor returns how many pages hold that many tokens.
func (c *Config) pagesFor(tokens int) int {
	return (tokens + c.PageTokens - 1) / c.PageTokens
}
