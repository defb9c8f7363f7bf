package main

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"crosstalk/canary"
	"crosstalk/internal/app/discovery"
	"crosstalk/internal/base/config"
	"crosstalk/store"
)

type probingCommands struct {
	Demo     demoCommand     `cmd:"" help:"Watch the service catch a simulated leak. Needs nothing else."`
	Init     initCommand     `cmd:"" help:"Write a first config from a URL and two keys."`
	Check    checkCommand    `cmd:"" help:"Run every enabled scenario once, and exit with the verdict."`
	Serve    serveCommand    `cmd:"" help:"Probe on a schedule, alert, and serve the UI."`
	Plan     planCommand     `cmd:"" help:"Print what a config will send and cost. Sends no probe."`
	Validate validateCommand `cmd:"" help:"Check a config file, offline."`
	Replay   replayCommand   `cmd:"" help:"Send a recorded probe again, or print its prompt."`
	Sim      simCommand      `cmd:"" help:"Serve a simulated endpoint that can be told to leak."`
}

// discoverTargets is pickTargets for a command that probes: templates give the models
// that their endpoints list now or, where that fails, those that a server has stored.
func discoverTargets(ctx context.Context, cfg *config.Config, s *store.Store, names []string) ([]canary.Target, error) {
	known, err := s.Listings(ctx)
	if err != nil {
		return nil, err
	}
	return pickTargets(discovery.Once(ctx, cfg, known), names)
}

// pickTargets returns the named targets of an expanded config, or all if none is
// named. A template's name stands for its targets.
func pickTargets(cfg *config.Config, names []string) ([]canary.Target, error) {
	names = discovery.Names(cfg, names)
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
