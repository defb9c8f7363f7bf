package main

import (
	"context"
	"errors"
	"fmt"
	"io"

	"crosstalk/canary/marker"
	"crosstalk/internal/config"
	"crosstalk/internal/round"
	"crosstalk/store"
)

type replayCommand struct {
	Probe int64 `arg:"" help:"The probe's id."`
	source
	outputFlags
	Print bool `help:"Print the prompt as it was sent, and send nothing. It holds the probe's marker, so sending it to a probed endpoint yourself can raise a leak."`
}

func (c *replayCommand) Run(ctx context.Context, con *console) error {
	cfg, err := c.load(con, config.Flags{})
	if err != nil {
		return err
	}
	s, err := con.openStore(ctx, cfg)
	if err != nil {
		return err
	}
	defer s.Close()
	probe, err := s.Probe(ctx, marker.ID(c.Probe))
	if errors.Is(err, store.ErrNotFound) {
		return fmt.Errorf("there is no probe %d in this database; it may have expired", c.Probe)
	} else if err != nil {
		return err
	}
	if c.Print {
		_, err := io.Copy(con.out, probe.Prompt.Reader())
		return err
	}
	targets, err := pickTargets(cfg, []string{probe.Target})
	if err != nil {
		return err
	}
	return c.probeOnce(ctx, con, cfg, s, targets, func(r *round.Runner, p *round.Prober, _ func(int)) (*round.Report, error) {
		return r.Replay(ctx, p, probe.Intent)
	})
}
