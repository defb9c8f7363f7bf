package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"crosstalk/internal/base/config"
	"crosstalk/store"
)

type drillCommand struct {
	onCallActor
	Receiver []string `placeholder:"NAME" help:"Only this receiver. May be repeated. Default: all."`

	SlackWebhookURL string `group:"Without a file:" env:"CROSSTALK_SLACK_WEBHOOK_URL" placeholder:"URL" help:"Where alerts go."`
}

func (cmd *drillCommand) Run(ctx context.Context, c *console) error {
	cmd.slackWebhookURL = cmd.SlackWebhookURL
	failed := false
	err := cmd.act(ctx, c, func(o onCall, actor string) (string, error) {
		receivers, err := cmd.receivers(o.cfg)
		if err != nil {
			return "", err
		}
		fmt.Fprintf(c.err, "Sending a test page to %s.\n", strings.Join(receivers, ", "))
		results, err := o.alerts.Drill(ctx, receivers, actor)
		if err != nil {
			return "", err
		}
		rows := [][]string{{"RECEIVER", "RESULT", "TRIED BY"}}
		for _, r := range results {
			sender := "the server"
			if r.Local {
				sender = "this command"
			}
			failed = failed || r.State != store.DeliverySent
			rows = append(rows, []string{r.Receiver, string(r.State), sender, r.LastError})
		}
		return "", printColumns(c.out, rows)
	})
	if err == nil && failed {
		return exitCode(1)
	}
	return err
}

func (cmd *drillCommand) receivers(cfg *config.Config) ([]string, error) {
	var all []string
	for _, r := range cfg.Alerts {
		all = append(all, r.Name)
	}
	if len(all) == 0 && cmd.Config == "" {
		return nil, errors.New("there is no receiver to page; set CROSSTALK_SLACK_WEBHOOK_URL as for serve, or give --config")
	} else if len(all) == 0 {
		return nil, errors.New("the config has no receivers, so nobody would be paged; add one under alerts")
	}
	for _, name := range cmd.Receiver {
		if !slices.Contains(all, name) {
			return nil, fmt.Errorf("the config has no receiver named %.60q; it has %s", name, strings.Join(all, ", "))
		}
	}
	return slices.DeleteFunc(all, func(name string) bool { return len(cmd.Receiver) > 0 && !slices.Contains(cmd.Receiver, name) }), nil
}
