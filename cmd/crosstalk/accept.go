package main

import (
	"context"
	"errors"
	"net/url"
	"time"

	"crosstalk/store"
)

type acceptCommand struct {
	Target   string `arg:"" optional:"" help:"The target. Leave out to list the acceptances in force."`
	Kind     string `arg:"" optional:"" help:"The suspect kind, such as shared_cache."`
	Owner    string `help:"Who answers for the risk."`
	Reason   string `help:"Why it can be lived with, or is withdrawn."`
	Until    string `placeholder:"WHEN" help:"When it ends: 30d, 2027-03-01 or 2027-03-01T22:00Z."`
	Withdraw bool   `help:"End the acceptance now. What still stands opens an incident."`
	actingOnCall
}

func (cmd *acceptCommand) Run(ctx context.Context, c *console) error {
	path, form := "/targets/"+url.PathEscape(cmd.Target)+"/acceptances", url.Values{"kind": {cmd.Kind}, "reason": {cmd.Reason}}
	switch {
	case cmd.Withdraw && (cmd.Target == "" || cmd.Kind == "" || cmd.Owner+cmd.Until != ""):
		return errors.New("a withdrawal takes only: TARGET KIND --withdraw [--reason TEXT]")
	case cmd.Withdraw:
		path += "/withdraw"
	case cmd.Target+cmd.Kind+cmd.Owner+cmd.Reason+cmd.Until == "":
		return cmd.read(ctx, c, func(a api) error { return listAcceptances(ctx, c, a) })
	case cmd.Target == "" || cmd.Kind == "" || cmd.Owner == "" || cmd.Reason == "" || cmd.Until == "":
		return errors.New("an acceptance needs all of: TARGET KIND --owner NAME --reason TEXT --until WHEN")
	default:
		until, err := parseMoment("--until", cmd.Until, time.Now())
		if err != nil {
			return err
		}
		form.Set("owner", cmd.Owner)
		form.Set("until", until.Format(time.RFC3339Nano))
	}
	return cmd.act(ctx, c, func(a api) error { return a.tell(ctx, c, path, form) })
}

func listAcceptances(ctx context.Context, c *console, service api) error {
	var list struct{ Acceptances []store.Acceptance }
	if err := service.get(ctx, "/acceptances", nil, &list); err != nil {
		return err
	}
	if len(list.Acceptances) == 0 {
		return c.say("Nothing is accepted.")
	}
	rows := [][]string{{"TARGET", "KIND", "UNTIL", "OWNER", "REASON"}}
	for _, a := range list.Acceptances {
		rows = append(rows, []string{a.Target, string(a.Kind), utcStamp(a.Until), a.Owner, a.Reason})
	}
	return printColumns(c.out, rows)
}
