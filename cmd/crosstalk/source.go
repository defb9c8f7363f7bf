package main

import (
	"errors"
	"fmt"
	"slices"

	"github.com/alecthomas/kong"

	"crosstalk/internal/base/config"
)

// source is a config file, or flags that describe one target without one.
type source struct {
	URL           string   `group:"Without a file:" env:"CROSSTALK_URL" help:"The endpoint, such as http://127.0.0.1:8000/v1."`
	Model         string   `group:"Without a file:" env:"CROSSTALK_MODEL" help:"The model's name."`
	Keys          []string `group:"Without a file:" env:"CROSSTALK_KEYS" name:"key" aliases:"keys" help:"One API key for each of at least two tenants; repeat it, or separate them by commas. Other users of the machine can see flags, so prefer the variable."`
	API           string   `group:"Without a file:" env:"CROSSTALK_API" help:"The endpoint's API (default openai-chat)."`
	ContextTokens string   `group:"Without a file:" env:"CROSSTALK_CONTEXT_TOKENS" placeholder:"N" help:"The advertised window, such as 1,048,576 or 128Ki (default: ask the endpoint)."`
	Budget        string   `group:"Without a file:" env:"CROSSTALK_BUDGET" help:"The most to spend in a day: tokens, such as 5M, or money, such as $5."`
	Price         string   `group:"Without a file:" env:"CROSSTALK_PRICE" help:"The price of a million tokens: 0.60, or 0.60/2.20 for input and output. Tiers follow, as in '1.25/10; 2.50/15 above 200k'."`
	storage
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
	case s.Config != "":
		return config.Load(s.Config)
	case s.URL == "":
		return nil, errors.New("give --config FILE, or --url, --model and two keys in CROSSTALK_KEYS")
	}
	more.URL, more.Model, more.API, more.Keys, more.ContextTokens = s.URL, s.Model, s.API, s.Keys, s.ContextTokens
	more.Budget, more.Price, more.DataDir, more.Database = s.Budget, s.Price, s.DataDir, s.Database
	return config.FromFlags(more)
}

// withoutFile is the group of the flags that stand in for a config file.
const withoutFile = "Without a file:"

// checkOneSource refuses a flag that a config file would silently override. A
// typed --config does override their variables, which may be left from earlier.
func checkOneSource(command *kong.Context) error {
	set := func(name string) bool {
		return slices.ContainsFunc(command.Flags(), func(f *kong.Flag) bool { return f.Name == name && !f.Target.IsZero() })
	}
	if !set("config") {
		return nil
	}
	typedConfig := false
	for _, step := range command.Path {
		switch f := step.Flag; {
		case f == nil:
		case f.Name == "config":
			typedConfig = true
		case f.Group != nil && f.Group.Key == withoutFile:
			return fmt.Errorf("--%s is for use without a config file; put the setting in the file, or leave out --config and CROSSTALK_CONFIG", f.Name)
		}
	}
	if !typedConfig && set("url") {
		return errors.New("both CROSSTALK_CONFIG and CROSSTALK_URL are set; unset one, or choose the file with --config")
	}
	return nil
}
