package web

import (
	"errors"
	"fmt"
	"html/template"
	"maps"
	"net/http"
	"net/url"
	"slices"

	"crosstalk/canary"
	"crosstalk/store"
)

// filter picks incidents, or targets. Each field that is given narrows it.
type filter struct {
	IDs     []int64           `json:"id,omitempty" narrows:"true" doc:"Only these incidents."`
	Group   int64             `json:"group,omitempty" narrows:"true" doc:"Only the incidents with this group_id."`
	Targets []string          `json:"target,omitempty" narrows:"true" doc:"Only these targets."`
	Kind    canary.Kind       `json:"kind,omitempty" narrows:"true" doc:"Only incidents of this kind."`
	Labels  map[string]string `json:"labels,omitempty" narrows:"true" doc:"Only targets with all of these. In a query or a form, repeat name=value."`
}

// mostNamed bounds the incidents, and the targets, that one request names.
const mostNamed = 1000

func (f filter) check() error {
	if len(f.IDs) > mostNamed || len(f.Targets) > mostNamed {
		return invalid("Name at most %d incidents or targets; for more, use a group or a label.", mostNamed)
	}
	for name, value := range f.Labels {
		if name == "" || value == "" { // It would match every target that lacks the label.
			return invalid("A label needs both a name and a value, as in env=prod.")
		}
	}
	return nil
}

// Values is f as a form sends it.
func (f filter) Values() url.Values {
	v := url.Values{}
	for _, id := range f.IDs {
		v.Add("id", fmt.Sprint(id))
	}
	if f.Group != 0 {
		v.Add("group", fmt.Sprint(f.Group))
	}
	for _, name := range f.Targets {
		v.Add("target", name)
	}
	if f.Kind != "" {
		v.Add("kind", string(f.Kind))
	}
	for _, name := range slices.Sorted(maps.Keys(f.Labels)) {
		v.Add("labels", name+"="+f.Labels[name])
	}
	return v
}

// Link is the query of a page that shows what f picks.
func (f filter) Link() template.URL { return template.URL(f.Values().Encode()) }

func (f filter) empty() bool { return len(f.Values()) == 0 }

// incidentsOf lists what f picks within the bounds of page, newest first.
func (c *call) incidentsOf(f filter, page store.IncidentFilter) ([]canary.Incident, error) {
	if err := f.check(); err != nil {
		return nil, err
	}
	page.GroupID, page.Kind = f.Group, f.Kind
	named := store.Selection{IDs: f.IDs, Targets: f.Targets}
	if len(f.Labels) > 0 {
		targets, err := c.listedTargets()
		named.Targets = nil
		for _, t := range targets {
			if f.picks(t.Config) {
				named.Targets = append(named.Targets, t.Config.Name)
			}
		}
		if err != nil || len(named.Targets) == 0 {
			return nil, err
		}
	}
	return c.Store.SelectIncidents(c.ctx, page, named)
}

// picks reports whether t has the name and the labels that f asks for.
func (f filter) picks(t canary.Target) bool {
	return t.HasLabels(f.Labels) && (len(f.Targets) == 0 || slices.Contains(f.Targets, t.Name))
}

// targetsOf lists the targets that f picks, by name. An id, a group or a kind picks
// those of its incidents. A target that is not served counts only if it is named.
func (c *call) targetsOf(f filter) ([]store.TargetSummary, error) {
	if err := f.check(); err != nil {
		return nil, err
	}
	all, err := c.Store.TargetSummaries(c.ctx, c.now)
	if err != nil {
		return nil, err
	}
	for _, name := range f.Targets {
		if !slices.ContainsFunc(all, func(t store.TargetSummary) bool { return t.Config.Name == name }) {
			t, err := c.Store.TargetSummary(c.ctx, name, c.now)
			if err == nil {
				all = append(all, t)
			} else if !errors.Is(err, store.ErrNotFound) {
				return nil, err
			}
		}
	}
	picks := f.picks
	// A group's targets can be resumed after its incidents are resolved.
	if named := len(f.IDs) > 0 || f.Group != 0; named || f.Kind != "" {
		incidents, err := c.incidentsOf(f, store.IncidentFilter{Unresolved: !named})
		if err != nil {
			return nil, err
		}
		names := targetNames(incidents)
		picks = func(t canary.Target) bool { return slices.Contains(names, t.Name) }
	}
	return slices.DeleteFunc(all, func(t store.TargetSummary) bool { return !picks(t.Config) }), nil
}

// targetNames lists the targets of incidents, each once, in order of name.
func targetNames(incidents []canary.Incident) []string {
	names := make([]string, len(incidents))
	for i, incident := range incidents {
		names[i] = incident.Target
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// selection is what an action on many is for. It is never empty.
type selection struct {
	filter
	All bool `json:"all,omitempty" doc:"Everything. It goes with no other field of the selection."`
}

// checkSelection refuses what is most likely a slip, before anything is changed.
func (c *call) checkSelection(s selection) error {
	switch {
	case s.All && !s.empty():
		return invalid("Give all, or a narrower selection, but not both.")
	case !s.All && s.empty():
		return invalid("Nothing is selected. Give an id, a group, a target, a kind or a label, or set all.")
	}
	if err := c.checkTargets(s.Targets...); err != nil || len(s.IDs) == 0 {
		return err
	}
	found, err := c.incidentsOf(filter{IDs: s.IDs}, store.IncidentFilter{})
	if err != nil {
		return err
	}
	for _, id := range s.IDs {
		if !slices.ContainsFunc(found, func(i canary.Incident) bool { return i.ID == id }) {
			return refuse(http.StatusNotFound, "There is no incident %d, so nothing was done.", id)
		}
	}
	return nil
}

// checkTargets refuses a name that no target on record has.
func (c *call) checkTargets(names ...string) error {
	known, err := c.Store.TargetNames(c.ctx)
	if err != nil {
		return err
	}
	for _, name := range names {
		if !slices.Contains(known, name) {
			return refuse(http.StatusNotFound, "No target named %.60q has been probed; check its spelling against the config.", name)
		}
	}
	return nil
}

// selectIncidents lists what s picks, oldest first. A resolved incident counts only if it is named.
func (c *call) selectIncidents(s selection) ([]canary.Incident, error) {
	if err := c.checkSelection(s); err != nil {
		return nil, err
	}
	incidents, err := c.incidentsOf(s.filter, store.IncidentFilter{Unresolved: len(s.IDs) == 0})
	if err == nil && len(incidents) == 0 {
		err = refuse(http.StatusNotFound, "No unresolved incident matches, so nothing was done.")
	}
	slices.Reverse(incidents)
	return incidents, err
}

func (c *call) selectTargets(s selection) ([]store.TargetSummary, error) {
	if err := c.checkSelection(s); err != nil {
		return nil, err
	}
	targets, err := c.targetsOf(s.filter)
	if err == nil && len(targets) == 0 {
		err = refuse(http.StatusNotFound, "No target matches, so nothing was done.")
	}
	return targets, err
}
