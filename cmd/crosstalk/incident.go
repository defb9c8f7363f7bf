package main

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"crosstalk/canary"
)

type incidentCommands struct {
	List    incidentListCommand    `cmd:"" help:"List unresolved incidents, newest first."`
	Show    incidentShowCommand    `cmd:"" help:"Show an incident with its timeline and deliveries."`
	Ack     incidentAckCommand     `cmd:"" help:"Acknowledge incidents, which stops their reminders."`
	Note    incidentNoteCommand    `cmd:"" help:"Add a note to an incident's timeline."`
	Resolve incidentResolveCommand `cmd:"" help:"Resolve incidents, and lift their holds on probing."`
	Retest  incidentRetestCommand  `cmd:"" help:"Repeat what failed until it would have shown again with 95% confidence."`
}

func nameUnknownIncident(err error, id int64) error {
	if notFound(err) {
		return fmt.Errorf("there is no incident %d; see crosstalk incident list --all", id)
	}
	return err
}

// incidentsByID is the arguments of a command that needs no more than its incidents.
type incidentsByID struct {
	IDs []string `arg:"" optional:"" sep:"none" name:"id" help:"The incidents' ids. The flags pick incidents too."`
	incidentSelection
}

type (
	incidentAckCommand    struct{ incidentsByID }
	incidentRetestCommand struct{ incidentsByID }
)

func (cmd *incidentAckCommand) Run(ctx context.Context, c *console) error {
	return cmd.actOnIncidents(ctx, c, "/incidents/acknowledge", cmd.IDs)
}

func (cmd *incidentRetestCommand) Run(ctx context.Context, c *console) error {
	err := cmd.actOnIncidents(ctx, c, "/incidents/retest", cmd.IDs)
	if err == nil {
		fmt.Fprintln(c.err, "The server runs it. Follow it with: crosstalk incident list")
	}
	return err
}

type incidentNoteCommand struct {
	actingOnCall
	ID   int64    `arg:"" help:"The incident's id."`
	Text []string `arg:"" help:"The note. Put no reply text in it."`
}

func (cmd *incidentNoteCommand) Run(ctx context.Context, c *console) error {
	return cmd.act(ctx, c, func(a api) error {
		err := a.tell(ctx, c, fmt.Sprintf("/incidents/%d/notes", cmd.ID), url.Values{"text": {strings.Join(cmd.Text, " ")}})
		return nameUnknownIncident(err, cmd.ID)
	})
}

type incidentResolveCommand struct {
	Words []string `arg:"" sep:"none" name:"[id ...] resolution [text]" help:"The incidents' ids, unless the flags pick them; then fixed, false_alarm or accepted; then what was done, which receivers are sent."`
	Owner string   `help:"With accepted and --until: who answers for the risk. Without them, the next finding opens another incident."`
	Until string   `placeholder:"WHEN" help:"When the acceptance ends: 30d or 2027-03-01."`
	incidentSelection
}

func (cmd *incidentResolveCommand) Run(ctx context.Context, c *console) error {
	at := slices.IndexFunc(cmd.Words, func(word string) bool { return strings.Trim(word, "0123456789,") != "" })
	if at < 0 {
		return errors.New("give the resolution too: fixed, false_alarm or accepted")
	}
	resolution := canary.Resolution(strings.NewReplacer("-", "_", " ", "_").Replace(cmd.Words[at]))
	if !slices.Contains([]canary.Resolution{canary.Fixed, canary.FalseAlarm, canary.Accepted}, resolution) {
		return fmt.Errorf("%.60q is not a resolution; use fixed, false_alarm or accepted", cmd.Words[at])
	}
	form, err := cmd.form(cmd.Words[:at])
	if err != nil {
		return err
	}
	form.Set("resolution", string(resolution))
	form.Set("text", strings.Join(cmd.Words[at+1:], " "))
	form.Set("owner", cmd.Owner)
	if cmd.Until != "" {
		until, err := parseMoment("--until", cmd.Until, time.Now())
		if err != nil {
			return err
		}
		form.Set("until", until.Format(time.RFC3339Nano))
	}
	return cmd.actOnMany(ctx, c, "/incidents/resolve", form)
}
