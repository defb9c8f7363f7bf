package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"strconv"

	"crosstalk/canary"
	"crosstalk/store"
)

type incidentShowCommand struct {
	ID     int64  `arg:"" help:"The incident's id."`
	Format string `default:"text" enum:"text,json" help:"text or json."`
	serverOrStorage
}

type shownIncident struct {
	listedIncident
	Held       bool             `json:"held"`
	Twins      []listedIncident `json:"twins"`
	Timeline   []canary.Event   `json:"timeline"`
	Deliveries []store.Delivery `json:"deliveries"`
}

func (cmd *incidentShowCommand) Run(ctx context.Context, c *console) error {
	return cmd.read(ctx, c, func(a api) error {
		var shown shownIncident
		if err := a.get(ctx, fmt.Sprintf("/incidents/%d", cmd.ID), url.Values{"whole": {"true"}}, &shown); err != nil {
			return nameUnknownIncident(err, cmd.ID)
		}
		if cmd.Format == "json" {
			return c.json(shown)
		}
		return shown.print(c.out)
	})
}

func (i listedIncident) describeResolution() string {
	switch a := i.Acceptance; {
	case a != nil && a.WithdrawnBy != "":
		return fmt.Sprintf("risk accepted, owned by %s until %s withdrew it at %s", a.Owner, a.WithdrawnBy, utcStamp(a.WithdrawnAt))
	case a != nil:
		return fmt.Sprintf("risk accepted, owned by %s until %s", a.Owner, utcStamp(a.Until))
	case i.Resolution == canary.Accepted && i.ResolvedBy != canary.System:
		return "accepted this once; the next finding opens another incident"
	case i.Verified:
		return string(i.Resolution) + ", verified by a retest"
	default:
		return string(i.Resolution) + ", not verified by a retest"
	}
}

func (i shownIncident) print(w io.Writer) error {
	facts := [][]string{
		{"Incident", fmt.Sprintf("%d, %s on %s", i.ID, i.Kind, i.Target)},
		{"State", fmt.Sprintf("%s, %s", i.State(), i.Severity)},
		{"Group", strconv.FormatInt(i.GroupID, 10)},
		{"Summary", i.Summary},
		{"Findings", fmt.Sprintf("%d, the last at %s", i.Findings, utcStamp(i.LastFindingAt))},
	}
	if i.Conclusion != "" {
		facts = append(facts, []string{"Follow-up", i.Conclusion})
	}
	if i.Held {
		facts = append(facts, []string{"Hold", canary.HoldNote})
	}
	if i.Retest != nil {
		facts = append(facts, []string{"Retest", cmp.Or(i.Retest.Text, i.Retest.Result)})
	}
	for _, twin := range i.Twins {
		facts = append(facts, []string{"Twin", fmt.Sprintf("%d, %s, %s", twin.ID, twin.Kind, twin.State())})
	}
	if i.Resolution != "" {
		facts = append(facts, []string{"Resolution", i.describeResolution()})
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
