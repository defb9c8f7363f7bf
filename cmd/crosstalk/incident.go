package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"crosstalk/canary"
	"crosstalk/store"
)

type incidentCommands struct {
	List    incidentListCommand    `cmd:"" help:"List unresolved incidents, newest first."`
	Show    incidentShowCommand    `cmd:"" help:"Show an incident with its timeline and deliveries."`
	Ack     incidentAckCommand     `cmd:"" help:"Acknowledge an incident, which stops its reminders."`
	Note    incidentNoteCommand    `cmd:"" help:"Add a note to an incident's timeline."`
	Resolve incidentResolveCommand `cmd:"" help:"Resolve an incident, and lift its hold on probing."`
	Retest  incidentRetestCommand  `cmd:"" help:"Repeat what failed until it would have shown again with 95% confidence."`
}

type incidentListCommand struct {
	storage
	All    bool        `help:"Include resolved incidents."`
	Target string      `help:"Only this target's."`
	Kind   canary.Kind `help:"Only this kind."`
	Limit  int         `default:"100" help:"The most to list; 0 lists all."`
	Format string      `default:"text" enum:"text,json" help:"text or json."`
}

func (cmd *incidentListCommand) Run(ctx context.Context, c *console) error {
	if err := store.CheckKind(cmd.Kind); cmd.Kind != "" && err != nil {
		return err
	}
	return cmd.with(ctx, c, func(o onCall) error {
		// A misspelt target must not read as one that has no incidents.
		if cmd.Target != "" {
			if _, err := o.store.State(ctx, cmd.Target); err != nil {
				return nameUnknownTarget(err, cmd.Target)
			}
		}
		if served, err := o.store.EverServed(ctx); err != nil {
			return err
		} else if !served {
			fmt.Fprintln(c.err, "warning: no server has used this database, and only serve opens incidents")
		}
		incidents, err := o.store.Incidents(ctx, store.IncidentFilter{Target: cmd.Target, Kind: cmd.Kind, Unresolved: !cmd.All, Limit: cmd.Limit})
		switch {
		case err != nil:
			return err
		case cmd.Format == "json":
			return json.NewEncoder(c.out).Encode(append([]canary.Incident{}, incidents...))
		case len(incidents) == 0 && cmd.All:
			return printColumns(c.out, [][]string{{"No incidents."}})
		case len(incidents) == 0:
			return printColumns(c.out, [][]string{{"No unresolved incidents."}})
		case len(incidents) == cmd.Limit:
			fmt.Fprintf(c.err, "These are the newest %d; raise --limit for any others.\n", cmd.Limit)
		}
		rows := [][]string{{"ID", "STATE", "SEVERITY", "TARGET", "KIND", "OPENED", "FINDINGS"}}
		for _, i := range incidents {
			rows = append(rows, []string{
				strconv.FormatInt(i.ID, 10), string(i.State()), string(i.Severity), i.Target, string(i.Kind), utcStamp(i.OpenedAt), strconv.Itoa(i.Findings),
			})
		}
		return printColumns(c.out, rows)
	})
}

// incidentAction is the arguments of a command that acts on one incident.
type incidentAction struct {
	onCallActor
	ID int64 `arg:"" help:"The incident's id."`
}

// do runs fn, and then prints done with the incident's id in it.
func (a incidentAction) do(ctx context.Context, c *console, done string, fn func(s *store.Store, actor string) error) error {
	return a.act(ctx, c, func(o onCall, actor string) (string, error) {
		return fmt.Sprintf(done, a.ID), nameUnknownIncident(fn(o.store, actor), a.ID)
	})
}

func nameUnknownIncident(err error, id int64) error {
	if errors.Is(err, store.ErrNotFound) {
		return fmt.Errorf("there is no incident %d; see crosstalk incident list --all", id)
	}
	return err
}

type incidentAckCommand struct{ incidentAction }

func (cmd *incidentAckCommand) Run(ctx context.Context, c *console) error {
	return cmd.do(ctx, c, "Incident %d is acknowledged.", func(s *store.Store, actor string) error {
		return s.Acknowledge(ctx, cmd.ID, actor, time.Now())
	})
}

type incidentNoteCommand struct {
	incidentAction
	Text []string `arg:"" help:"The note. Put no reply text in it."`
}

func (cmd *incidentNoteCommand) Run(ctx context.Context, c *console) error {
	return cmd.do(ctx, c, "Noted on incident %d.", func(s *store.Store, actor string) error {
		return s.Note(ctx, cmd.ID, actor, strings.Join(cmd.Text, " "), time.Now())
	})
}

type incidentResolveCommand struct {
	incidentAction
	Resolution string   `arg:"" help:"fixed, false_alarm or accepted."`
	Text       []string `arg:"" optional:"" help:"What was done. Receivers are sent it."`
}

func (cmd *incidentResolveCommand) Run(ctx context.Context, c *console) error {
	resolution := canary.Resolution(strings.NewReplacer("-", "_", " ", "_").Replace(cmd.Resolution))
	return cmd.act(ctx, c, func(o onCall, actor string) (string, error) {
		if err := o.store.Resolve(ctx, cmd.ID, actor, resolution, strings.Join(cmd.Text, " "), time.Now()); err != nil {
			return "", nameUnknownIncident(err, cmd.ID)
		}
		i, err := o.store.Incident(ctx, cmd.ID)
		return fmt.Sprintf("Incident %d is resolved: %s.", cmd.ID, describeResolution(i)), err
	})
}

func describeResolution(i canary.Incident) string {
	if i.Verified {
		return string(i.Resolution) + ", verified by a retest"
	}
	return string(i.Resolution) + ", not verified by a retest"
}

type incidentRetestCommand struct{ incidentAction }

func (cmd *incidentRetestCommand) Run(ctx context.Context, c *console) error {
	const done = "A retest is queued for the server to run. Follow it with: crosstalk incident show %d"
	return cmd.do(ctx, c, done, func(s *store.Store, actor string) error { return s.Retest(ctx, cmd.ID, actor, time.Now()) })
}
