package main

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strconv"
	"strings"
)

// narrowing is the flags that pick incidents, and through them targets. One that is given
// empty, as by a shell variable that is not set, is sent on for the service to refuse.
type narrowing struct {
	Group *string  `placeholder:"ID" help:"Only this group."`
	Kind  *string  `placeholder:"KIND" help:"Only incidents of this kind."`
	Label []string `sep:"none" placeholder:"NAME=VALUE" help:"Only targets with this label. May be repeated."`
}

func (n narrowing) values(targets []string) url.Values {
	v := url.Values{"labels": n.Label, "target": splitCommas(targets)}
	for name, value := range map[string]*string{"group": n.Group, "kind": n.Kind} {
		if value != nil {
			v.Set(name, *value)
		}
	}
	return v
}

func splitCommas(lists []string) (all []string) {
	for _, list := range lists {
		all = append(all, strings.Split(list, ",")...)
	}
	return all
}

// manyFlags is the flags of a command that acts on many at once.
type manyFlags struct {
	narrowing
	All    bool   `help:"All of them. An empty selection is refused."`
	Format string `default:"text" enum:"text,json" help:"text or json."`
	actingOnCall
}

// manyReceipt is the service's answer to an action on many.
type manyReceipt struct {
	Changed  bool   `json:"changed"`
	Complete bool   `json:"complete"`
	Message  string `json:"message"`
	Left     string `json:"left,omitempty"`
	Items    []struct {
		Incident int64  `json:"incident,omitempty"`
		Target   string `json:"target"`
		Kind     string `json:"kind,omitempty"`
		Result   string `json:"result"`
		Message  string `json:"message"`
	} `json:"items"`
}

// partlyDone is the status of an action on many that some of them refused.
const partlyDone = 1

// actOnMany sends a selection with the rest of its form, and prints each result.
func (f manyFlags) actOnMany(ctx context.Context, c *console, path string, form url.Values) error {
	if f.All {
		form.Set("all", "true")
	}
	return f.act(ctx, c, func(a api) error {
		var m manyReceipt
		if err := a.post(ctx, path, form, &m); err != nil {
			return err
		}
		err := m.print(c, f.Format)
		switch {
		case err != nil || m.Complete:
			return err
		case m.Changed:
			return exitCode(partlyDone)
		default:
			return exitCode(couldNotRun)
		}
	})
}

func (m manyReceipt) print(c *console, format string) error {
	switch {
	case format == "json":
		return c.json(m)
	case len(m.Items) == 1 && !m.Complete:
		return errors.New(clause(m.Items[0].Message))
	case len(m.Items) == 1:
		return c.say(strings.TrimSpace(m.Items[0].Message + " " + m.Left))
	}
	var rows [][]string
	for _, x := range m.Items {
		row := []string{x.Result, x.Target, x.Kind, x.Message}
		if x.Incident == 0 {
			row = []string{x.Result, x.Message}
		}
		rows = append(rows, row)
	}
	return errors.Join(printColumns(c.out, rows), c.say(strings.TrimSpace(m.Message+" "+m.Left)))
}

// incidentSelection is the flags of a command that acts on incidents.
type incidentSelection struct {
	Target []string `sep:"none" placeholder:"NAME" help:"Only this target's. May be repeated."`
	manyFlags
}

func (s incidentSelection) form(ids []string) (url.Values, error) {
	form := s.values(s.Target)
	form["id"] = splitCommas(ids)
	for _, id := range form["id"] {
		if _, err := strconv.ParseUint(id, 10, 62); err != nil {
			return nil, fmt.Errorf("%.60q is not an incident's id; see crosstalk incident list", id)
		}
	}
	return form, nil
}

func (s incidentSelection) actOnIncidents(ctx context.Context, c *console, path string, ids []string) error {
	form, err := s.form(ids)
	if err != nil {
		return err
	}
	return s.actOnMany(ctx, c, path, form)
}
