package web

import (
	"errors"
	"time"

	"crosstalk/canary"
	"crosstalk/store"
)

// incidentStatus is an incident as it stands now.
type incidentStatus struct {
	canary.Incident
	State      canary.IncidentState `json:"state" doc:"open, acknowledged or resolved."`
	Silenced   bool                 `json:"silenced,omitempty" doc:"A silence mutes its alerts now."`
	Retest     *retestStatus        `json:"retest,omitempty" doc:"The latest, while the incident is unresolved."`
	Acceptance *store.AcceptedRisk  `json:"acceptance,omitempty" doc:"The accepted risk that ended it. One that was only resolved as accepted has none."`
}

// retestAsked stands for the result of a retest that has none yet.
const retestAsked canary.RetestResult = "asked"

type retestStatus struct {
	Result canary.RetestResult `json:"result" doc:"asked, passed, failed or inconclusive. A pass that a later finding has undone is failed."`
	At     time.Time           `json:"at"`
	Text   string              `json:"text,omitempty"`
}

func retestOf(i canary.Incident, e canary.Event) *retestStatus {
	switch result := canary.RetestResult(e.Detail["result"]); {
	case e.Type == canary.RetestAsked:
		return &retestStatus{retestAsked, e.At, ""}
	case result == canary.RetestPassed && !i.Verified:
		return &retestStatus{canary.RetestFailed, i.LastFindingAt, "A retest passed, but the fault has shown again since."}
	default:
		return &retestStatus{result, e.At, e.Text}
	}
}

func (c *call) statusesOf(incidents []canary.Incident) ([]incidentStatus, error) {
	if len(incidents) == 0 {
		return []incidentStatus{}, nil
	}
	silenced, err := c.Store.SilencedIncidents(c.ctx, c.now)
	if err != nil {
		return nil, err
	}
	retests, err := c.Store.LatestRetests(c.ctx)
	if err != nil {
		return nil, err
	}
	all := make([]incidentStatus, len(incidents))
	for n, i := range incidents {
		i.Conclusion = canary.WithoutHoldNote(i.Conclusion)
		all[n] = incidentStatus{Incident: i, State: i.State(), Silenced: silenced[i.ID]}
		if e, ok := retests[i.ID]; ok {
			all[n].Retest = retestOf(i, e)
		}
		if i.Resolution != canary.Accepted {
			continue
		}
		if risk, err := c.Store.RiskOf(c.ctx, i); err == nil {
			all[n].Acceptance = &risk
		} else if !errors.Is(err, store.ErrNotFound) {
			return nil, err
		}
	}
	return all, nil
}

// incident reads the incident of the path.
func (c *call) incident() (incidentStatus, error) {
	i, err := c.Store.Incident(c.ctx, c.id)
	if err != nil {
		return incidentStatus{}, err
	}
	all, err := c.statusesOf([]canary.Incident{i})
	if err != nil {
		return incidentStatus{}, err
	}
	return all[0], nil
}

// incidents lists what f picks within the bounds of page, newest first.
func (c *call) incidents(f filter, page store.IncidentFilter) ([]incidentStatus, error) {
	incidents, err := c.incidentsOf(f, page)
	if err != nil {
		return nil, err
	}
	return c.statusesOf(incidents)
}

// Retesting reports whether a retest has been asked for, and has no result yet.
func (i incidentStatus) Retesting() bool { return i.Retest != nil && i.Retest.Result == retestAsked }

// AcceptedOnce explains an incident that a person resolved as accepted without accepting its risk.
func (i incidentStatus) AcceptedOnce() string {
	if i.Resolution == canary.Accepted && i.Acceptance == nil && i.ResolvedBy != canary.System {
		return acceptedOnce
	}
	return ""
}

// Standing is its state in a few words.
func (i incidentStatus) Standing() string {
	switch {
	case i.Resolution == "":
		return string(i.State)
	case i.Acceptance != nil:
		return "resolved: risk accepted"
	case i.AcceptedOnce() != "":
		return "resolved: accepted this once"
	default:
		return "resolved: " + words(i.Resolution)
	}
}
