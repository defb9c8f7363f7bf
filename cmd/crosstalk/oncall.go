package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"

	"crosstalk/alert"
	"crosstalk/internal/base/config"
	"crosstalk/store"
)

// onCallCommands work through a server, or on the database beside a server or without one.
type onCallCommands struct {
	Incident incidentCommands `cmd:"" help:"List, show, acknowledge, annotate, retest and resolve incidents."`
	Accept   acceptCommand    `cmd:"" help:"Accept a suspect kind on a target for a time, withdraw that, or list what is accepted."`
	Silence  silenceCommands  `cmd:"" help:"Mute alerts now or in a maintenance window. Recording goes on."`
	Pause    pauseCommand     `cmd:"" help:"Stop probing targets at once, probes in flight included."`
	Resume   resumeCommand    `cmd:"" help:"Probe paused targets again."`
	Drill    drillCommand     `cmd:"" help:"Send a labelled test page to the receivers. Exits 1 if any fails."`
}

// onCall is the service as a command sees it.
type onCall struct {
	cfg    *config.Config
	store  *store.Store
	alerts *alert.Dispatcher
}

// with runs fn on the config's store, routed as a server would route it.
func (f storage) with(ctx context.Context, c *console, fn func(onCall) error) error {
	return f.withStore(ctx, c, func(cfg *config.Config, s *store.Store) error {
		// A command prints its own results, so the dispatcher's log is not wanted.
		alerts := alert.New(s, (&console{err: io.Discard}).logger())
		alerts.Configure(cfg, cmp.Or(cfg.ExternalURL, "http://"+cfg.Listen))
		return fn(onCall{cfg, s, alerts})
	})
}

func (c *console) json(value any) error { return json.NewEncoder(c.out).Encode(value) }

// printColumns aligns rows. No cell can move the cursor or break a line.
func printColumns(w io.Writer, rows [][]string) error {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for i, cell := range row {
			row[i] = alert.Printable(cell)
		}
		fmt.Fprintln(table, strings.Join(row, "\t"))
	}
	err := table.Flush()
	for line := range strings.Lines(text.String()) {
		if err == nil {
			_, err = fmt.Fprintln(w, strings.TrimRight(line, " \n"))
		}
	}
	return err
}

func utcStamp(t time.Time) string {
	if t.IsZero() {
		return "-"
	}
	return t.UTC().Format("2006-01-02 15:04:05Z")
}

// parseMoment reads a time with its zone, a UTC day, or a length of time after start.
func parseMoment(flag, text string, start time.Time) (time.Time, error) {
	if t, err := config.ParseTime(text); err == nil {
		return t, nil
	}
	if d, err := config.ParseDuration(text); err == nil {
		return start.Add(d), nil
	}
	return time.Time{}, fmt.Errorf("%s %.60q is not a time; write a length such as 90m or 7d, a UTC day such as 2027-03-01, or a time with its zone such as 2027-03-01T22:00Z", flag, text)
}
