package main

import (
	"context"
	"fmt"

	"crosstalk/evidence"
	"crosstalk/internal/config"
	"crosstalk/store"
)

type expireCommand struct{ onCallConfig }

func (cmd expireCommand) Run(ctx context.Context, c *console) error {
	return withStore(ctx, c, cmd.Config, func(cfg *config.Config, s *store.Store) error {
		n, err := evidence.Expire(ctx, s, cfg.Retention)
		if enterNow(ctx, c, s); err != nil {
			return err
		}
		_, err = fmt.Fprintf(c.out, "Expired: %d replies, %d probes, %d rounds, %d findings, %d events.\n", n.Replies, n.Probes, n.Rounds, n.Findings, n.Events)
		return err
	})
}
