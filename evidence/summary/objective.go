package summary

import (
	"cmp"
	"time"

	"crosstalk/canary"
)

// The objectives' names.
const (
	Coverage    = "coverage"
	Notify      = "notify"
	Acknowledge = "acknowledge"
	Resolve     = "resolve"
)

// Objective is the period held against the strictest value that was declared in it.
type Objective struct {
	Name string `json:"name"`
	// Share is the goal of coverage, and Seconds that of the others.
	Share   float64 `json:"share,omitempty"`
	Seconds float64 `json:"seconds,omitempty"`
	// Of counts the slots due, or the critical incidents opened in the period whose
	// step was taken or is overdue. Within counts those that were covered, or in time.
	Of     int `json:"of"`
	Within int `json:"within"`
	// ByResolution counts those of Within that nobody acknowledged, and that were resolved in time.
	ByResolution int `json:"by_resolution,omitempty"`
}

// Met reports whether the objective was measured, and kept.
func (o Objective) Met() bool {
	return o.Of > 0 && float64(o.Within)/float64(o.Of) >= cmp.Or(o.Share, 1)
}

func (l *Log) objectives() []Objective {
	t, scope := &l.target, l.scope
	var objectives []Objective
	var share float64
	var goals [3]time.Duration
	for _, c := range t.Configs {
		o := c.settings.Objectives
		share = max(share, o.Coverage)
		for i, goal := range []time.Duration{o.Notify, o.Acknowledge, o.Resolve} {
			if goal > 0 && (goals[i] == 0 || goal < goals[i]) {
				goals[i] = goal
			}
		}
	}
	if share > 0 {
		objectives = append(objectives, Objective{Name: Coverage, Share: share, Of: t.Due(), Within: t.Scheduled.Sighted})
	}
	for n, name := range []string{Notify, Acknowledge, Resolve} {
		if goals[n] == 0 {
			continue
		}
		o := Objective{Name: name, Seconds: goals[n].Seconds()}
		for _, i := range t.Incidents {
			if canary.Severity(i.Severity) != canary.Critical || !scope.Holds(i.OpenedAt) {
				continue
			}
			// Whoever resolves an incident has also taken it.
			step := [...]*Step{i.Notified, cmp.Or(i.Acknowledged, i.Resolved), i.Resolved}[n]
			if step != nil && step.At.Sub(i.OpenedAt) <= goals[n] {
				o.Of, o.Within = o.Of+1, o.Within+1
				if name == Acknowledge && i.Acknowledged == nil && l.assessed {
					o.ByResolution++
				}
			} else if step != nil || scope.Made.Sub(i.OpenedAt) > goals[n] {
				o.Of++
			}
		}
		objectives = append(objectives, o)
	}
	return objectives
}
