package web

import (
	"cmp"
	"slices"

	"crosstalk/canary"
	"crosstalk/store"
)

// incidentStatus is an incident with its state spelt out.
type incidentStatus struct {
	canary.Incident
	State canary.IncidentState `json:"state" doc:"open, acknowledged or resolved."`
	// Silenced is set only in lists.
	Silenced bool `json:"silenced,omitempty" doc:"In a list: a silence mutes its alerts now."`
}

func (c *call) incidents(f store.IncidentFilter) ([]incidentStatus, error) {
	incidents, err := c.Store.Incidents(c.ctx, f)
	if err != nil {
		return nil, err
	}
	silenced, err := c.Store.SilencedIncidents(c.ctx, c.now)
	all := make([]incidentStatus, len(incidents))
	for i, incident := range incidents {
		all[i] = incidentStatus{incident, incident.State(), silenced[incident.ID]}
	}
	return all, err
}

type incidentQuery struct {
	Target     string      `json:"target,omitempty"`
	Kind       canary.Kind `json:"kind,omitempty"`
	Unresolved bool        `json:"unresolved,omitempty"`
	paging
}

type incidentList struct {
	Incidents []incidentStatus `json:"incidents"`
	Next      int64            `json:"next,omitempty" doc:"Give it as before for the next page."`
}

func listIncidents(c *call, q incidentQuery) (l incidentList, err error) {
	l.Incidents, l.Next, err = fetchPage(q.Limit, func(i incidentStatus) int64 { return i.ID }, func(limit int) ([]incidentStatus, error) {
		return c.incidents(store.IncidentFilter{Target: q.Target, Kind: q.Kind, Unresolved: q.Unresolved, BeforeID: q.Before, Limit: limit})
	})
	return l, err
}

// unresolvedList is the few incidents that head a page.
type unresolvedList struct {
	Worst []incidentStatus
	Total int
}

// worstUnresolved goes by kind before age, so that an outage's many blind
// incidents cannot push a leak off the page.
func worstUnresolved(c *call, target string) (unresolvedList, error) {
	all, err := c.incidents(store.IncidentFilter{Target: target, Unresolved: true})
	kinds := canary.Kinds()
	slices.SortStableFunc(all, func(a, b incidentStatus) int {
		return cmp.Compare(slices.Index(kinds, a.Kind), slices.Index(kinds, b.Kind))
	})
	return unresolvedList{Worst: all[:min(len(all), 6)], Total: len(all)}, err
}

type findingQuery struct {
	After int64 `json:"after,omitempty" doc:"The next of the page before."`
	Limit int   `json:"limit,omitempty" doc:"At most 500. Default: 50."`
}

type findingList struct {
	Findings []canary.Finding `json:"findings"`
	Next     int64            `json:"next,omitempty" doc:"Give it as after for the next page."`
}

func listFindings(c *call, q findingQuery) (l findingList, err error) {
	if _, err := c.Store.Incident(c.ctx, c.id); err != nil {
		return l, err
	}
	l.Findings, l.Next, err = fetchPage(q.Limit, func(f canary.Finding) int64 { return f.ID }, func(limit int) ([]canary.Finding, error) {
		return c.Store.FindingsOfIncident(c.ctx, c.id, q.After, limit)
	})
	return l, err
}
