package main

import (
	"fmt"

	"crosstalk/internal/base/config"
	"crosstalk/internal/base/prose"
)

type validateCommand struct {
	Config    string `short:"c" required:"" env:"CROSSTALK_CONFIG" placeholder:"FILE" help:"The config file."`
	NoSecrets bool   `help:"Do not require the variables and files that hold secrets, as in a review pipeline."`
}

func (c *validateCommand) Run(con *console) error {
	load := config.Load
	if c.NoSecrets {
		load = config.LoadOffline
	}
	cfg, err := load(c.Config)
	if err != nil {
		return err
	}
	con.warn(cfg)
	targets, more := prose.Count(len(cfg.Targets), "target"), ""
	if len(cfg.Templates) > 0 {
		targets, more = targets+", "+prose.Count(len(cfg.Templates), "template"), " `crosstalk plan` asks for the templates' models."
	}
	fmt.Fprintf(con.out, "%s is valid: %s, %s.%s\n", c.Config, targets, prose.Count(len(cfg.Alerts), "alert receiver"), more)
	return nil
}
