package main

import (
	"context"
	"fmt"

	"crosstalk/evidence"
	"crosstalk/internal/base/config"
	"crosstalk/store"
)

// expireCommand needs a file: the default periods could delete what a config keeps.
type expireCommand struct {
	Config string `short:"c" required:"" env:"CROSSTALK_CONFIG" placeholder:"FILE" help:"The config file, which gives the periods."`
}

func (cmd expireCommand) Run(ctx context.Context, c *console) error {
	return storage{Config: cmd.Config}.withStore(ctx, c, func(cfg *config.Config, s *store.Store) error {
		n, err := evidence.Expire(ctx, s, cfg.Retention)
		if enterNow(ctx, c, s); err != nil {
			return err
		}
		_, err = fmt.Fprintf(c.out, "Expired: %d replies, %d probes, %d rounds, %d findings, %d events.\n", n.Replies, n.Probes, n.Rounds, n.Findings, n.Events)
		return err
	})
}
