package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"crosstalk/store"
)

type holdCommand struct {
	onCallActor
	evidenceSubject
	Lift   bool   `help:"Lift the legal hold."`
	Reason string `placeholder:"TEXT" help:"Why, for the record."`
}

func (cmd holdCommand) Run(ctx context.Context, c *console) error {
	what := cmd.hold()
	if what == (store.Hold{}) {
		if cmd.Lift || cmd.Reason != "" {
			return errors.New("say what the legal hold is on, with --probe ID or --incident ID")
		}
		return cmd.with(ctx, c, func(o onCall) error { return listLegalHolds(ctx, c, o.store) })
	}
	return cmd.act(ctx, c, func(o onCall, actor string) (string, error) {
		if err := o.store.SetHold(ctx, what, !cmd.Lift, actor, cmd.Reason, time.Now()); err != nil {
			return "", err
		}
		if enterNow(ctx, c, o.store); cmd.Lift {
			return fmt.Sprintf("There is now no legal hold on %s.", what), nil
		}
		return fmt.Sprintf("There is a legal hold on %s. It does not expire and cannot be erased until that is lifted.", what), nil
	})
}

func listLegalHolds(ctx context.Context, c *console, s *store.Store) error {
	holds, err := s.Holds(ctx)
	if err == nil && len(holds) == 0 {
		fmt.Fprintln(c.out, "Nothing is under legal hold.")
	}
	for _, h := range holds {
		fmt.Fprintln(c.out, h)
	}
	return err
}
