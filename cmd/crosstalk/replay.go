package main

import (
	"context"
	"errors"
	"fmt"
	"io"

	"crosstalk/canary"
	"crosstalk/canary/marker"
	"crosstalk/internal/app/round"
	"crosstalk/internal/base/config"
	"crosstalk/store"
)

type replayCommand struct {
	Probe int64 `arg:"" help:"The probe's id."`
	source
	outputFlags
	Print bool `help:"Print the prompt as it was sent, and send nothing. It holds the probe's marker, so sending it to a probed endpoint yourself can raise a leak."`
}

func (c *replayCommand) Run(ctx context.Context, con *console) error {
	if c.Print {
		return c.withStore(ctx, con, func(_ *config.Config, s *store.Store) error {
			probe, err := c.recorded(ctx, s)
			if err == nil {
				_, err = io.Copy(con.out, probe.Prompt.Reader())
			}
			return err
		})
	}
	cfg, err := c.load(con, config.Flags{})
	if err != nil {
		return err
	}
	s, err := con.openStore(ctx, cfg)
	if err != nil {
		return err
	}
	defer s.Close()
	probe, err := c.recorded(ctx, s)
	if err != nil {
		return err
	}
	targets, err := discoverTargets(ctx, cfg, s, []string{probe.Target})
	if err != nil {
		return err
	}
	return c.probeOnce(ctx, con, cfg, s, targets, func(r *round.Runner, p *round.Prober, _ func(int)) (*round.Report, error) {
		return r.Replay(ctx, p, probe.Intent)
	})
}

func (c *replayCommand) recorded(ctx context.Context, s *store.Store) (canary.Probe, error) {
	probe, err := s.Probe(ctx, marker.ID(c.Probe))
	if errors.Is(err, store.ErrNotFound) {
		err = fmt.Errorf("there is no probe %d in this database; it may have expired", c.Probe)
	}
	return probe, err
}
