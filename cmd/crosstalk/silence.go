package main

import (
	"context"
	"errors"
	"fmt"
	"net/url"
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
	Target string            `help:"Only this target."`
	Kind   canary.Kind       `help:"Only this kind."`
	Label  map[string]string `placeholder:"NAME=VALUE" help:"Only targets with this label. May be repeated."`
	All    bool              `help:"Every alert of every target, leaks included."`
	From   string            `placeholder:"WHEN" help:"When a maintenance window starts: 3h or 2027-03-01T22:00Z. Default: now."`
	Until  string            `required:"" placeholder:"WHEN" help:"When it ends: a time, or a length from its start such as 2h."`
	Reason string            `required:"" help:"Why."`
	actingOnCall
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
	form := url.Values{
		"target": {cmd.Target}, "kind": {string(cmd.Kind)}, "all": {strconv.FormatBool(cmd.All)}, "reason": {cmd.Reason},
		"from": {from.Format(time.RFC3339Nano)}, "until": {until.Format(time.RFC3339Nano)},
	}
	for name, value := range cmd.Label {
		form.Add("labels", name+"="+value)
	}
	return cmd.act(ctx, c, func(a api) error {
		var made struct {
			Message string
			Targets int
		}
		if err := a.post(ctx, "/silences", form, &made); err != nil {
			return err
		}
		if len(cmd.Label) > 0 && made.Targets == 0 {
			fmt.Fprintln(c.err, "warning: no target of this config has those labels, so the silence may mute nothing")
		}
		return c.say(made.Message)
	})
}

type silenceListCommand struct{ serverOrStorage }

func (cmd *silenceListCommand) Run(ctx context.Context, c *console) error {
	return cmd.read(ctx, c, func(a api) error {
		var list struct{ Silences []store.Silence }
		if err := a.get(ctx, "/silences", nil, &list); err != nil {
			return err
		}
		if len(list.Silences) == 0 {
			return c.say("No silences.")
		}
		rows := [][]string{{"ID", "MUTES", "FROM", "UNTIL", "AUTHOR", "REASON"}}
		for _, m := range list.Silences {
			rows = append(rows, []string{strconv.FormatInt(m.ID, 10), m.Scope(), utcStamp(m.From), utcStamp(m.Until), m.Author, m.Reason})
		}
		return printColumns(c.out, rows)
	})
}

type silenceEndCommand struct {
	ID int64 `arg:"" help:"The silence's id."`
	actingOnCall
}

func (cmd *silenceEndCommand) Run(ctx context.Context, c *console) error {
	return cmd.act(ctx, c, func(a api) error {
		err := a.tell(ctx, c, fmt.Sprintf("/silences/%d/end", cmd.ID), nil)
		if notFound(err) {
			return fmt.Errorf("there is no silence %d; see crosstalk silence list", cmd.ID)
		}
		return err
	})
}
