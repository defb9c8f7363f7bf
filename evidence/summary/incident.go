package summary

import (
	"time"

	"crosstalk/canary"
	"crosstalk/evidence/ledger"
)

// Incident is one incident as its events tell it, up to when the pack was made.
type Incident struct {
	ID       int64  `json:"id"`
	Kind     string `json:"kind"`
	Severity string `json:"severity"`
	Summary  string `json:"summary"`
	// Findings counts those of the period.
	Findings int         `json:"findings"`
	OpenedAt ledger.Time `json:"opened_at"`
	// Each step is the first of its kind, or nil.
	Notified     *Step  `json:"notified"`
	Acknowledged *Step  `json:"acknowledged"`
	Resolved     *Step  `json:"resolved"`
	Resolution   string `json:"resolution"`
	// Verified reports that it was resolved with a passed retest behind it.
	Verified bool    `json:"verified"`
	Timeline []Event `json:"timeline"`
}

// Step is when something was done about an incident, and by whom.
type Step struct {
	At ledger.Time `json:"at"`
	// Seconds count from the incident's opening, rounded up.
	Seconds int64 `json:"seconds"`
	// By names the person, or for a notification the receiver.
	By string `json:"by"`
}

// StoodIn reports whether the incident was unresolved at some time of the period.
func (i *Incident) StoodIn(scope Scope) bool {
	return i.OpenedAt < scope.End() && (i.Resolved == nil || i.Resolved.At >= scope.From)
}

// incidentsOf sorts events into incidents, and returns those that belong to none.
func incidentsOf(events []*ledger.Event, findings map[int64]int) ([]*Incident, []Event) {
	var incidents []*Incident
	byID := map[int64]*Incident{}
	// Replicas' clocks differ, so an opening need not sort first.
	for _, e := range events {
		if canary.EventType(e.Type) == canary.Opened && byID[e.IncidentID] == nil {
			i := &Incident{
				ID: e.IncidentID, Kind: e.Get("kind"), Severity: e.Get("severity"), Summary: e.Text, Findings: findings[e.IncidentID], OpenedAt: e.At,
			}
			incidents, byID[i.ID] = append(incidents, i), i
		}
	}
	var others []Event
	for _, e := range events {
		if i := byID[e.IncidentID]; i != nil {
			i.note(eventOf(e))
		} else {
			others = append(others, eventOf(e))
		}
	}
	return incidents, others
}

func (i *Incident) note(e Event) {
	i.Timeline = append(i.Timeline, e)
	first := func(step **Step, by string) {
		if *step == nil {
			*step = &Step{At: e.At, By: by, Seconds: int64((max(0, e.At.Sub(i.OpenedAt)) + time.Second - 1) / time.Second)}
		}
	}
	switch canary.EventType(e.Type) {
	case canary.Notified:
		first(&i.Notified, e.Detail["receiver"])
	case canary.Acknowledged:
		first(&i.Acknowledged, e.Actor)
	case canary.Resolved:
		first(&i.Resolved, e.Actor)
		i.Resolution, i.Verified = e.Detail["resolution"], e.Detail["verified"] == "true"
	}
}
