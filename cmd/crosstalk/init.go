package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"text/tabwriter"
	"time"

	"crosstalk/canary"
	"crosstalk/internal/app/setup"
	"crosstalk/internal/base/config"
)

type initCommand struct {
	Address       string   `arg:"" optional:"" name:"url" help:"The endpoint, such as http://127.0.0.1:8000."`
	URL           string   `env:"CROSSTALK_URL" help:"The same, as a flag."`
	Keys          []string `env:"CROSSTALK_KEYS" name:"key" aliases:"keys" help:"One API key for each of at least two tenants; repeat it, or separate them by commas. Other users of the machine can see flags, so prefer the variable."`
	Model         string   `env:"CROSSTALK_MODEL" help:"The model's name (default: the first for text that the endpoint lists)."`
	API           string   `env:"CROSSTALK_API" help:"The endpoint's API (default: the first that answers)."`
	ContextTokens string   `env:"CROSSTALK_CONTEXT_TOKENS" placeholder:"N" help:"The advertised window, such as 128k (default: ask the endpoint)."`
	Budget        string   `env:"CROSSTALK_BUDGET" help:"The most to spend in a day: tokens, such as 5M, or money, such as $5."`
	Price         string   `env:"CROSSTALK_PRICE" help:"The price of a million tokens, as in 0.60/2.20, to have the cost in money."`
	Out           string   `short:"o" aliases:"config" default:"crosstalk.yaml" help:"The config file to write."`
	Force         bool     `help:"Replace that file and its keys."`
}

func (c *initCommand) Run(ctx context.Context, con *console) error {
	address := cmp.Or(c.Address, c.URL)
	if address == "" {
		return errors.New("--url: is missing; run it like this: CROSSTALK_KEYS=KEY1,KEY2 crosstalk init http://127.0.0.1:8000")
	}
	if err := setup.Vacant(c.Out, c.Force); err != nil {
		return err
	}
	fmt.Fprintln(con.err, "Asking the endpoint what it is, and sending one small probe for each tenant.")
	found, err := setup.Find(ctx, config.Flags{
		URL: address, Keys: c.Keys, Model: c.Model, API: c.API, ContextTokens: c.ContextTokens, Budget: c.Budget, Price: c.Price,
	})
	if err != nil {
		return err
	}
	if err := found.Write(c.Out); err != nil {
		return err
	}
	return writeFound(con.out, found, c.Out)
}

func writeFound(out io.Writer, f *setup.Found, path string) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "\n  API\t%s, at %s\n  Model\t%s\n", f.Target.API, f.Target.URL, f.Target.Model)
	if others := f.OthersSummary(); others != "" {
		fmt.Fprintf(table, "  \t--model chooses another: %s\n", others)
	}
	fmt.Fprintf(table, "  Window\t%s tokens\n  Engine\t%s\n", canary.FormatTokens(f.Plan.Window), cmp.Or(f.EngineSummary(), "none that describes itself"))
	for _, p := range f.Probes {
		how := "answered, but not correctly,"
		if p.Right {
			how = "answered correctly"
		}
		fmt.Fprintf(table, "  %s\t%s in %s\n", p.Tenant, how, p.Duration.Round(time.Millisecond))
	}
	fmt.Fprintln(table)
	for _, warning := range f.Warnings {
		fmt.Fprintf(table, "Warning: %s\n\n", warning)
	}
	fmt.Fprintf(table, "Wrote %s, and the keys to %s.\n\n", path, setup.KeysDir(path))
	fmt.Fprintf(table, "For a first verdict, at %s:\n  crosstalk check --config %s\n", f.CheckCost(), path)
	fmt.Fprintf(table, "To go on checking, at %s:\n  crosstalk serve --config %s\n", f.DailyCost(), path)
	return table.Flush()
}
