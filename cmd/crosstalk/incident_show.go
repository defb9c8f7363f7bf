package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"

	"crosstalk/canary"
	"crosstalk/store"
)

type incidentShowCommand struct {
	storage
	ID     int64  `arg:"" help:"The incident's id."`
	Format string `default:"text" enum:"text,json" help:"text or json."`
}

type shownIncident struct {
	canary.Incident
	Timeline   []canary.Event   `json:"timeline"`
	Deliveries []store.Delivery `json:"deliveries"`
}

func (cmd *incidentShowCommand) Run(ctx context.Context, c *console) error {
	return cmd.with(ctx, c, func(o onCall) error {
		incident, err := o.store.Incident(ctx, cmd.ID)
		if err != nil {
			return nameUnknownIncident(err, cmd.ID)
		}
		timeline, timelineErr := o.store.Timeline(ctx, cmd.ID)
		deliveries, err := o.store.Deliveries(ctx, cmd.ID)
		if err := errors.Join(timelineErr, err); err != nil {
			return err
		}
		shown := shownIncident{incident, timeline, append([]store.Delivery{}, deliveries...)}
		if cmd.Format == "json" {
			return json.NewEncoder(c.out).Encode(shown)
		}
		return shown.print(c.out)
	})
}

func (i shownIncident) print(w io.Writer) error {
	facts := [][]string{
		{"Incident", fmt.Sprintf("%d, %s on %s", i.ID, i.Kind, i.Target)},
		{"State", fmt.Sprintf("%s, %s", i.State(), i.Severity)},
		{"Summary", i.Summary},
		{"Findings", fmt.Sprintf("%d, the last at %s", i.Findings, utcStamp(i.LastFindingAt))},
	}
	if i.Conclusion != "" {
		facts = append(facts, []string{"Follow-up", i.Conclusion})
	}
	if i.Resolution != "" {
		facts = append(facts, []string{"Resolution", describeResolution(i.Incident)})
	}

	timeline := [][]string{{}, {"WHEN", "WHO", "WHAT"}}
	for _, e := range i.Timeline {
		timeline = append(timeline, []string{utcStamp(e.At), e.Actor, string(e.Type), e.Text})
	}

	deliveries := [][]string{{}, {"RECEIVER", "NOTICE", "STATE", "DUE", "ATTEMPTS", "LAST ERROR"}}
	for _, d := range i.Deliveries {
		deliveries = append(deliveries, []string{d.Receiver, string(d.Notice), string(d.State), utcStamp(d.DueAt), strconv.Itoa(d.Attempts), d.LastError})
	}
	if len(i.Deliveries) == 0 {
		deliveries[1] = []string{"No receiver takes this incident."}
	}
	return errors.Join(printColumns(w, facts), printColumns(w, timeline), printColumns(w, deliveries))
}
