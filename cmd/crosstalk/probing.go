package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"crosstalk/canary"
	"crosstalk/internal/config"
)

type probingCommands struct {
	Demo     demoCommand     `cmd:"" help:"Watch the service catch a simulated leak. Needs nothing else."`
	Check    checkCommand    `cmd:"" help:"Run every enabled scenario once, and exit with the verdict."`
	Serve    serveCommand    `cmd:"" help:"Probe on a schedule, alert, and serve the UI."`
	Plan     planCommand     `cmd:"" help:"Print what a config will send and cost. Sends no probe."`
	Validate validateCommand `cmd:"" help:"Check a config file, offline."`
	Replay   replayCommand   `cmd:"" help:"Send a recorded probe again, or print its prompt."`
	Sim      simCommand      `cmd:"" help:"Serve a simulated endpoint that can be told to leak."`
}

// source is a config file, or flags that describe one target without one.
type source struct {
	Config string `short:"c" env:"CROSSTALK_CONFIG" placeholder:"FILE" help:"The config file."`

	URL           string   `group:"Without a file:" env:"CROSSTALK_URL" help:"The endpoint, such as http://127.0.0.1:8000/v1."`
	Model         string   `group:"Without a file:" env:"CROSSTALK_MODEL" help:"The model's name."`
	Keys          []string `group:"Without a file:" env:"CROSSTALK_KEYS" name:"key" aliases:"keys" help:"One API key for each of at least two tenants; repeat it, or separate them by commas. Other users of the machine can see flags, so prefer the variable."`
	API           string   `group:"Without a file:" env:"CROSSTALK_API" help:"The endpoint's API (default openai-chat)."`
	ContextTokens string   `group:"Without a file:" env:"CROSSTALK_CONTEXT_TOKENS" placeholder:"N" help:"The advertised window, such as 1,048,576 or 128Ki (default: ask the endpoint)."`
	Budget        string   `group:"Without a file:" env:"CROSSTALK_BUDGET" help:"The most to spend in a day: tokens, such as 5M, or money, such as $5."`
	Price         string   `group:"Without a file:" env:"CROSSTALK_PRICE" help:"The price of a million tokens: 0.60, or 0.60/2.20 for input and output."`
	DataDir       string   `group:"Without a file:" env:"CROSSTALK_DATA_DIR" placeholder:"DIR" help:"Holds the embedded database and the secret key (default ./crosstalk-data)."`
	Database      string   `group:"Without a file:" env:"CROSSTALK_DATABASE" placeholder:"URL" help:"A Postgres URL (default: the embedded database)."`
}

// load reads the config and prints its warnings. more holds the flags that only
// some commands have.
func (s source) load(con *console, more config.Flags) (*config.Config, error) {
	cfg, err := s.read(more)
	if err == nil {
		con.warn(cfg)
	}
	return cfg, err
}

func (c *console) warn(cfg *config.Config) {
	for _, warning := range cfg.Warnings {
		fmt.Fprintln(c.err, "warning:", warning)
	}
}

func (s source) read(more config.Flags) (*config.Config, error) {
	switch {
	case s.Config != "" && s.URL != "":
		return nil, errors.New("both --config and --url are set (or CROSSTALK_CONFIG and CROSSTALK_URL); use one")
	case s.Config != "":
		return config.Load(s.Config)
	case s.URL == "":
		return nil, errors.New("give --config FILE, or --url, --model and two keys in CROSSTALK_KEYS")
	}
	more.URL, more.Model, more.API, more.Keys, more.ContextTokens = s.URL, s.Model, s.API, s.Keys, s.ContextTokens
	more.Budget, more.Price, more.DataDir, more.Database = s.Budget, s.Price, s.DataDir, s.Database
	return config.FromFlags(more)
}

// pickTargets returns the named targets, or all if none is named.
func pickTargets(cfg *config.Config, names []string) ([]canary.Target, error) {
	var known []string
	for _, t := range cfg.Targets {
		known = append(known, t.Name)
	}
	for _, name := range names {
		if !slices.Contains(known, name) {
			return nil, fmt.Errorf("the config has no target %q; it has %s", name, strings.Join(known, ", "))
		}
	}
	return slices.DeleteFunc(slices.Clone(cfg.Targets), func(t canary.Target) bool {
		return len(names) > 0 && !slices.Contains(names, t.Name)
	}), nil
}
