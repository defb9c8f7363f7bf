package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"crosstalk/store"
)

type pauseArguments struct {
	onCallActor
	Target string `arg:"" help:"The target's name."`
	Reason string `help:"Why, for the record."`
}

type (
	pauseCommand  struct{ pauseArguments }
	resumeCommand struct{ pauseArguments }
)

func (cmd *pauseCommand) Run(ctx context.Context, c *console) error {
	return cmd.setPaused(ctx, c, true, "%s is paused. No leak there will be seen until it is resumed.")
}

func (cmd *resumeCommand) Run(ctx context.Context, c *console) error {
	return cmd.setPaused(ctx, c, false, "%s is resumed.")
}

func (a pauseArguments) setPaused(ctx context.Context, c *console, paused bool, done string) error {
	return a.act(ctx, c, func(o onCall, actor string) (string, error) {
		err := o.store.SetPaused(ctx, a.Target, paused, actor, a.Reason, time.Now())
		return fmt.Sprintf(done, a.Target), nameUnknownTarget(err, a.Target)
	})
}

func nameUnknownTarget(err error, target string) error {
	if errors.Is(err, store.ErrNotFound) {
		return fmt.Errorf("no target named %.60q has been probed; check its spelling against the config", target)
	}
	return err
}
