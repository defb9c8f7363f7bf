package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"crosstalk/canary"
	"crosstalk/store"
)

type silenceCommands struct {
	Add  silenceAddCommand  `cmd:"" help:"Mute the alerts that match. What is still unresolved at the end is sent then."`
	List silenceListCommand `cmd:"" help:"List the silences in force or yet to start."`
	End  silenceEndCommand  `cmd:"" help:"End a silence early, or call off a maintenance window."`
}

type silenceAddCommand struct {
	onCallActor
	Target string            `help:"Only this target."`
	Kind   canary.Kind       `help:"Only this kind."`
	Label  map[string]string `placeholder:"NAME=VALUE" help:"Only targets with this label. May be repeated."`
	All    bool              `help:"Every alert of every target, leaks included."`
	From   string            `placeholder:"WHEN" help:"When a maintenance window starts: 3h or 2027-03-01T22:00Z. Default: now."`
	Until  string            `required:"" placeholder:"WHEN" help:"When it ends: a time, or a length from its start such as 2h."`
	Reason string            `required:"" help:"Why."`
}

func (cmd *silenceAddCommand) Run(ctx context.Context, c *console) error {
	if narrowed := cmd.Target != "" || cmd.Kind != "" || len(cmd.Label) > 0; narrowed == cmd.All {
		return errors.New("say what to silence: either --all, or any of --target, --kind and --label")
	}
	now := time.Now()
	from := now
	if cmd.From != "" {
		var err error
		if from, err = parseMoment("--from", cmd.From, now); err != nil {
			return err
		}
	}
	until, err := parseMoment("--until", cmd.Until, from)
	if err != nil {
		return err
	}
	return cmd.act(ctx, c, func(o onCall, actor string) (string, error) {
		if len(cmd.Label) > 0 && !slices.ContainsFunc(o.cfg.Targets, func(t canary.Target) bool { return t.HasLabels(cmd.Label) }) {
			fmt.Fprintln(c.err, "warning: no target of this config has those labels, so the silence may mute nothing")
		}
		m, err := o.store.AddSilence(ctx, store.Silence{
			Target: cmd.Target, Kind: cmd.Kind, Labels: cmd.Label, From: from, Until: until, Author: actor, Reason: cmd.Reason,
		}, now)
		return fmt.Sprintf("Silence %d mutes %s from %s until %s.", m.ID, m.Scope(), utcStamp(m.From), utcStamp(m.Until)), err
	})
}

type silenceListCommand struct{ storage }

func (cmd *silenceListCommand) Run(ctx context.Context, c *console) error {
	return cmd.with(ctx, c, func(o onCall) error {
		silences, err := o.store.Silences(ctx, time.Now())
		if err != nil {
			return err
		}
		rows := [][]string{{"ID", "MUTES", "FROM", "UNTIL", "AUTHOR", "REASON"}}
		for _, m := range silences {
			rows = append(rows, []string{strconv.FormatInt(m.ID, 10), m.Scope(), utcStamp(m.From), utcStamp(m.Until), m.Author, m.Reason})
		}
		if len(silences) == 0 {
			rows[0] = []string{"No silences."}
		}
		return printColumns(c.out, rows)
	})
}

type silenceEndCommand struct {
	onCallActor
	ID int64 `arg:"" help:"The silence's id."`
}

func (cmd *silenceEndCommand) Run(ctx context.Context, c *console) error {
	return cmd.act(ctx, c, func(o onCall, actor string) (string, error) {
		err := o.store.EndSilence(ctx, cmd.ID, actor, time.Now())
		if errors.Is(err, store.ErrNotFound) {
			err = fmt.Errorf("there is no silence %d; see crosstalk silence list", cmd.ID)
		}
		return fmt.Sprintf("Silence %d has ended.", cmd.ID), err
	})
}
