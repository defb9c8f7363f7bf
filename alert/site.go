package alert

import (
	"fmt"
	"slices"

	"crosstalk/canary"
	"crosstalk/internal/base/receiver"
	"crosstalk/store"
)

// site is the address of Crosstalk's pages, without a trailing slash.
type site string

func (s site) overview() string                { return string(s) + "/" }
func (s site) incident(id int64) string        { return fmt.Sprintf("%s/incidents/%d", s, id) }
func (s site) group(id int64) string           { return fmt.Sprintf("%s/incidents?group=%d", s, id) }
func (s site) runbook(kind canary.Kind) string { return fmt.Sprintf("%s/runbook#%s", s, kind) }

// pageOf is the page of the one incident, or of the one group, or else the overview.
func (s site) pageOf(subjects []store.Subject) string {
	switch {
	case len(subjects) == 1 && subjects[0].ID != 0:
		return s.incident(subjects[0].ID)
	case groupOf(subjects) != 0:
		return s.group(subjects[0].GroupID)
	default:
		return s.overview()
	}
}

// links lead to the worst incident, its group and its part of the runbook.
func (s site) links(subjects []store.Subject) []receiver.Link {
	x, links := subjects[0], []receiver.Link{{Href: s.overview(), Text: "Open Crosstalk"}}
	if groupOf(subjects) != 0 {
		links = []receiver.Link{
			{Href: s.incident(x.ID), Text: fmt.Sprintf("Incident %d", x.ID)},
			{Href: s.group(x.GroupID), Text: fmt.Sprintf("Group %d", x.GroupID)},
		}
	}
	return append(links, receiver.Link{Href: s.runbook(x.Kind), Text: "Runbook"})
}

// groupOf is the group that all the subjects are in, or zero.
func groupOf(subjects []store.Subject) int64 {
	id := subjects[0].GroupID
	if slices.ContainsFunc(subjects, func(x store.Subject) bool { return x.GroupID != id }) {
		return 0
	}
	return id
}
