package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"crosstalk/canary"
	"crosstalk/store"
)

type acceptCommand struct {
	onCallActor
	Target string      `arg:"" optional:"" help:"The target. Leave out to list the acceptances in force."`
	Kind   canary.Kind `arg:"" optional:"" help:"The suspect kind, such as shared_cache."`
	Owner  string      `help:"Who answers for the risk."`
	Reason string      `help:"Why it can be lived with."`
	Until  string      `placeholder:"WHEN" help:"When it ends: 30d, 2027-03-01 or 2027-03-01T22:00Z."`
}

func (cmd *acceptCommand) Run(ctx context.Context, c *console) error {
	if cmd.Target+cmd.Owner+cmd.Reason+cmd.Until == "" {
		return cmd.with(ctx, c, func(o onCall) error { return listAcceptances(ctx, c, o.store) })
	}
	if cmd.Kind == "" || cmd.Owner == "" || cmd.Reason == "" || cmd.Until == "" {
		return errors.New("an acceptance needs all of: TARGET KIND --owner NAME --reason TEXT --until WHEN")
	}
	now := time.Now()
	until, err := parseMoment("--until", cmd.Until, now)
	if err != nil {
		return err
	}
	return cmd.act(ctx, c, func(o onCall, actor string) (string, error) {
		a := store.Acceptance{Target: cmd.Target, Kind: cmd.Kind, Owner: cmd.Owner, Reason: cmd.Reason, Until: until}
		return fmt.Sprintf("%s is accepted on %s until %s.", a.Kind, a.Target, utcStamp(until)), o.store.Accept(ctx, a, actor, now)
	})
}

func listAcceptances(ctx context.Context, c *console, s *store.Store) error {
	acceptances, err := s.Acceptances(ctx, time.Now())
	if err != nil {
		return err
	}
	rows := [][]string{{"TARGET", "KIND", "UNTIL", "OWNER", "REASON"}}
	for _, a := range acceptances {
		rows = append(rows, []string{a.Target, string(a.Kind), utcStamp(a.Until), a.Owner, a.Reason})
	}
	if len(acceptances) == 0 {
		rows[0] = []string{"Nothing is accepted."}
	}
	return printColumns(c.out, rows)
}
