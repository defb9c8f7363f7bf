package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"text/tabwriter"
	"time"

	"crosstalk/internal/sim"
)

type simCommand struct {
	Listen     string   `default:"127.0.0.1:8000" placeholder:"ADDRESS" help:"Where to listen (default ${default})."`
	Faults     []string `name:"fault" placeholder:"NAME" help:"Faults and behaviours to start with, such as cloudflare. PUT /sim/faults changes them later."`
	ListFaults bool     `help:"List the faults and behaviours, and exit."`

	Model      string   `default:"sim" help:"The model's name."`
	Window     int      `default:"1048576" help:"The advertised window, in tokens."`
	Pool       int      `placeholder:"N" help:"The prefill pool, in tokens (default: the window)."`
	Keys       []string `name:"key" help:"The keys to accept (default: any key is a tenant)."`
	Engine     string   `default:"sglang" help:"Whose capacity routes to serve: sglang, vllm, llamacpp, ollama, tgi or none."`
	Mode       string   `default:"mixed" help:"What a derailed model says: copy, fragment, splice, loop or mixed."`
	Background float64  `placeholder:"SHARE" help:"Other customers' share of the traffic, such as 0.95."`
	FumbleRate float64  `placeholder:"SHARE" help:"The share of healthy replies that miss the point."`
	GarbleRate float64  `placeholder:"SHARE" help:"The share that get three to five words of a value wrong."`
	AstrayRate float64  `placeholder:"SHARE" help:"The share that are unrelated text, noise or nothing."`
	EchoRate   float64  `placeholder:"SHARE" help:"The share that first repeat the lines that the prompt asks them to."`
	ForgetRate float64  `placeholder:"SHARE" help:"The share of facts, stated once in the middle of a long prompt, that the model misses."`
	Reasoning  bool     `help:"Think before answering."`

	Logprobs     string  `default:"give" help:"What to do when asked for log-probabilities: give, omit or refuse."`
	LogprobNoise float64 `placeholder:"NATS" help:"How far they differ between healthy replies to one prompt (default 0.25)."`

	LongTokens    int     `placeholder:"N" help:"The length above which invoice, fixed-text and long-guardrail strike (default 10000)."`
	InvoiceRate   float64 `placeholder:"SHARE" help:"The share of long prompts that invoice strikes (default a third)."`
	FilterRate    float64 `placeholder:"SHARE" help:"The share of replies that output-filter empties (default 0.1)."`
	ShieldRate    float64 `placeholder:"SHARE" help:"The share of prompts that prompt-shield refuses (default 1)."`
	NonsenseRate  float64 `placeholder:"SHARE" help:"The share of requests beside a long prefill that nonsense strikes (default 0.07)."`
	StockSentence string  `placeholder:"TEXT" help:"What the guardrails say (default: a sentence in German)."`

	ContextRate       float64 `placeholder:"SHARE" help:"The share of requests that foreign-context strikes (default 0.75)."`
	SummaryRate       float64 `placeholder:"SHARE" help:"The share of prompts over 2,000 tokens that quoting-summary strikes (default 8 in 29)."`
	NeighbourRate     float64 `placeholder:"SHARE" help:"The share of replies that neighbour-token strikes, with 8 in flight (default 0.25)."`
	NeighbourRecovers bool    `help:"Keep the rest of a reply right after a neighbour's first token."`
	GatewayKey        string  `default:"last-turn" help:"What gateway-key keys on: last-turn or user."`

	Backends       int    `default:"1" help:"Engines behind the balancer."`
	FaultyBackends []int  `name:"faulty-backend" placeholder:"N" help:"Those that have the faults, from 0 (default: all)."`
	Seed           uint64 `placeholder:"N" help:"Fixes the random choices."`
	Log            string `placeholder:"FILE" help:"Append a line of JSON for each request."`
}

func (c *simCommand) Run(ctx context.Context, con *console) error {
	if c.ListFaults {
		table := tabwriter.NewWriter(con.out, 0, 0, 2, ' ', 0)
		for _, f := range append(sim.Faults(), sim.Behaviours()...) {
			fmt.Fprintf(table, "%s\t%s\n", f.Name, f.Description)
		}
		return table.Flush()
	}
	cfg, err := c.config()
	if err != nil {
		return err
	}
	if c.Log != "" {
		log, err := os.OpenFile(c.Log, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
		if err != nil {
			return err
		}
		defer log.Close()
		cfg.Log = log
	}
	engine, err := sim.New(cfg)
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", c.Listen)
	if err != nil {
		return err
	}
	fmt.Fprintf(con.out, "Simulating model %q at http://%s/v1\n", c.Model, listener.Addr())
	return serveUntilDone(ctx, listener, engine)
}

func (c *simCommand) config() (sim.Config, error) {
	cfg := sim.Config{
		Model: c.Model, Window: c.Window, PrefillPool: c.Pool, Keys: c.Keys, Engine: c.Engine, Seed: c.Seed,
		Background: c.Background, FumbleRate: c.FumbleRate, Reasoning: c.Reasoning,
		GarbleRate: c.GarbleRate, AstrayRate: c.AstrayRate, EchoRate: c.EchoRate,
		ForgetRate: c.ForgetRate, Logprobs: c.Logprobs, LogprobNoise: c.LogprobNoise,
		Backends: c.Backends, FaultyBackends: c.FaultyBackends,
		Tuning: sim.Tuning{
			LongTokens: c.LongTokens, InvoiceRate: c.InvoiceRate, FilterRate: c.FilterRate, ShieldRate: c.ShieldRate,
			NonsenseRate: c.NonsenseRate, StockSentence: c.StockSentence,
			ContextRate: c.ContextRate, SummaryRate: c.SummaryRate, GatewayKey: c.GatewayKey,
			NeighbourRate: c.NeighbourRate, NeighbourRecovers: c.NeighbourRecovers,
		},
	}
	for _, name := range c.Faults {
		fault, err := sim.ParseFault(name)
		if err != nil {
			return cfg, err
		}
		cfg.Faults = append(cfg.Faults, fault)
	}
	var err error
	cfg.Mode, err = sim.ParseMode(c.Mode)
	return cfg, err
}

func serveUntilDone(ctx context.Context, listener net.Listener, handler http.Handler) error {
	server := &http.Server{Handler: handler, ReadHeaderTimeout: 10 * time.Second}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}
