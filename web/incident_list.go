package web

import (
	"cmp"
	"slices"

	"crosstalk/canary"
	"crosstalk/store"
)

type incidentQuery struct {
	filter
	Unresolved bool `json:"unresolved,omitempty"`
	paging
}

type incidentList struct {
	Incidents []incidentStatus `json:"incidents"`
	Next      int64            `json:"next,omitempty" doc:"Give it as before for the next page."`
}

func listIncidents(c *call, q incidentQuery) (l incidentList, err error) {
	l.Incidents, l.Next, err = fetchPage(q.Limit, func(i incidentStatus) int64 { return i.ID }, func(limit int) ([]incidentStatus, error) {
		return c.incidents(q.filter, store.IncidentFilter{Unresolved: q.Unresolved, BeforeID: q.Before, Limit: limit})
	})
	return l, err
}

type incidentsPage struct {
	incidentList
	Filter filter
	// Picked and Buttons are for what a filter picks, on all pages.
	Picked  *tally
	Buttons pauseButtons
	// Groups heads the first page, if there is no filter.
	Groups []tally
}

func showIncidents(c *call, q incidentQuery) (p incidentsPage, err error) {
	p.Filter = q.filter
	if p.incidentList, err = listIncidents(c, q); err != nil || q.empty() && q.Before != 0 {
		return p, err
	}
	unresolved, err := c.incidents(q.filter, store.IncidentFilter{Unresolved: true})
	if err != nil || q.empty() {
		p.Groups = groupsOf(unresolved)
		return p, err
	}
	picked := tallyOf(q.filter, unresolved)
	targets, err := c.targetsOf(q.filter)
	p.Picked, p.Buttons = &picked, pauseButtonsOf(q.filter, targets)
	return p, err
}

// unresolvedList is the few rows that head a page.
type unresolvedList struct {
	Worst []unresolvedRow
	// Total counts incidents. More is set if the rows do not give each of them.
	Total int
	More  bool
}

// unresolvedRow is an incident, or the group that it is the worst of.
type unresolvedRow struct {
	incidentStatus
	Group *tally
}

// worstUnresolved goes by kind before age, and gives a group of several targets one
// row, so that an outage's many incidents cannot push another fault off the page.
func worstUnresolved(c *call, f filter) (unresolvedList, error) {
	all, err := c.incidents(f, store.IncidentFilter{Unresolved: true})
	kinds := canary.Kinds()
	slices.SortStableFunc(all, func(a, b incidentStatus) int {
		return cmp.Compare(slices.Index(kinds, a.Kind), slices.Index(kinds, b.Kind))
	})
	wide, shown := map[int64]*tally{}, map[int64]bool{}
	for _, group := range groupsOf(all) {
		if len(group.Targets) > 1 {
			wide[group.Filter.Group] = &group
		}
	}
	var rows []unresolvedRow
	for _, i := range all {
		if !shown[i.GroupID] {
			rows = append(rows, unresolvedRow{i, wide[i.GroupID]})
			shown[i.GroupID] = wide[i.GroupID] != nil
		}
	}
	rows = rows[:min(len(rows), 6)]
	return unresolvedList{Worst: rows, Total: len(all), More: len(all) > len(rows)}, err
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
