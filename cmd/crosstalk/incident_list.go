package main

import (
	"context"
	"fmt"
	"net/url"
	"strconv"

	"crosstalk/canary"
	"crosstalk/store"
)

type incidentListCommand struct {
	All    bool     `help:"Include resolved incidents."`
	Target []string `sep:"none" placeholder:"NAME" help:"Only this target's. May be repeated."`
	narrowing
	Limit  int    `default:"100" help:"The most to list; 0 lists all."`
	Format string `default:"text" enum:"text,json" help:"text or json."`
	serverOrStorage
}

// listedIncident is an incident as the service gives it.
type listedIncident struct {
	canary.Incident
	Silenced bool `json:"silenced,omitempty"`
	Retest   *struct {
		Result string `json:"result"`
		Text   string `json:"text,omitempty"`
	} `json:"retest,omitempty"`
	Acceptance *store.AcceptedRisk `json:"acceptance,omitempty"`
}

func (cmd *incidentListCommand) Run(ctx context.Context, c *console) error {
	return cmd.read(ctx, c, func(a api) error {
		// A misspelt target must not read as one that has no incidents.
		for _, name := range splitCommas(cmd.Target) {
			if name == "" {
				continue
			}
			if err := a.get(ctx, "/targets/"+url.PathEscape(name), nil, &struct{}{}); notFound(err) {
				return fmt.Errorf("no target named %.60q has been probed; check its spelling against the config", name)
			} else if err != nil {
				return err
			}
		}
		if a.neverServed {
			fmt.Fprintln(c.err, "warning: no server has used this database, and only serve opens incidents")
		}
		incidents, more, err := cmd.fetch(ctx, a)
		if more {
			fmt.Fprintf(c.err, "These are the newest %d; raise --limit for the others.\n", cmd.Limit)
		}
		switch {
		case err != nil:
			return err
		case cmd.Format == "json":
			return c.json(incidents)
		case len(incidents) == 0 && len(cmd.values(nil).Encode()) > 0:
			return c.say("No incident matches.")
		case len(incidents) == 0 && cmd.All:
			return c.say("No incidents.")
		case len(incidents) == 0:
			return c.say("No unresolved incidents.")
		}
		return printColumns(c.out, incidentRows(incidents))
	})
}

// fetch follows the service's pages up to the limit.
func (cmd *incidentListCommand) fetch(ctx context.Context, a api) (all []listedIncident, more bool, err error) {
	const largestPage = 500
	query := cmd.values(cmd.Target)
	query.Set("unresolved", strconv.FormatBool(!cmd.All))
	for all = []listedIncident{}; cmd.Limit <= 0 || len(all) < cmd.Limit; {
		size := largestPage
		if cmd.Limit > 0 {
			size = min(size, cmd.Limit-len(all))
		}
		query.Set("limit", strconv.Itoa(size))
		var page struct {
			Incidents []listedIncident
			Next      int64
		}
		err := a.get(ctx, "/incidents", query, &page)
		if all = append(all, page.Incidents...); err != nil || page.Next == 0 {
			return all, false, err
		}
		query.Set("before", strconv.FormatInt(page.Next, 10))
	}
	return all, true, nil
}

func incidentRows(incidents []listedIncident) [][]string {
	rows := [][]string{{"ID", "STATE", "SEVERITY", "TARGET", "KIND", "OPENED", "FINDINGS", "GROUP", "RETEST"}}
	for _, i := range incidents {
		retest := "-"
		if i.Retest != nil {
			retest = i.Retest.Result
		}
		rows = append(rows, []string{
			strconv.FormatInt(i.ID, 10), string(i.State()), string(i.Severity), i.Target, string(i.Kind), utcStamp(i.OpenedAt),
			strconv.Itoa(i.Findings), strconv.FormatInt(i.GroupID, 10), retest,
		})
	}
	return rows
}
