package main

import (
	"context"
	"errors"
	"fmt"

	"crosstalk/evidence"
	"crosstalk/internal/base/config"
	"crosstalk/store"
)

type keyCommand struct{ storage }

func (cmd keyCommand) Run(ctx context.Context, c *console) error {
	return cmd.withStore(ctx, c, func(_ *config.Config, s *store.Store) error {
		signer, err := s.Signer()
		if err == nil {
			_, err = fmt.Fprintln(c.out, signer.PublicKey())
		}
		return err
	})
}

type checkpointCommand struct{ storage }

func (cmd checkpointCommand) Run(ctx context.Context, c *console) error {
	return cmd.withStore(ctx, c, func(_ *config.Config, s *store.Store) error {
		signed, err := evidence.Checkpoints(ctx, s)
		_, writeErr := c.out.Write(signed)
		return errors.Join(err, writeErr)
	})
}
