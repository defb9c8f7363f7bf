package web

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"crosstalk/canary"
	"crosstalk/store"
)

// incidentDetail is an incident with what on-call needs to judge it.
type incidentDetail struct {
	incidentStatus
	Timeline   []canary.Event   `json:"timeline" doc:"The latest 200 events, oldest first."`
	Deliveries []store.Delivery `json:"deliveries" doc:"The latest 50, oldest first."`
	Exposure   *store.Exposure  `json:"exposure,omitempty" doc:"Absent if no stored probe showed the fault."`
	FollowUps  []followUpStatus `json:"follow_ups" doc:"Those under way on the target."`
	Silences   []store.Silence  `json:"silences" doc:"Those that mute its alerts now."`
	LegalHold  bool             `json:"legal_hold"`
}

func (c *call) incident() (incidentStatus, error) {
	i, err := c.Store.Incident(c.ctx, c.id)
	return incidentStatus{Incident: i, State: i.State()}, err
}

func getIncident(c *call, _ nothing) (d incidentDetail, err error) {
	if d.incidentStatus, err = c.incident(); err != nil {
		return d, err
	}
	if d.Timeline, err = c.Store.TimelineWithSilences(c.ctx, d.ID, c.now); err != nil {
		return d, err
	}
	if d.Deliveries, err = c.Store.Deliveries(c.ctx, d.ID); err != nil {
		return d, err
	}
	if exposure, err := c.Store.Exposure(c.ctx, d.ID); err == nil {
		d.Exposure = &exposure
	} else if !errors.Is(err, store.ErrNotFound) {
		return d, err
	}
	state, err := c.Store.State(c.ctx, d.Target)
	if err != nil {
		return d, err
	}
	d.Timeline, d.Deliveries = last(d.Timeline, 200), last(d.Deliveries, 50)
	d.FollowUps = slices.DeleteFunc(followUpsOf(state), func(f followUpStatus) bool {
		// One follow-up serves all the grave kinds that one cause gives.
		related := f.Kind == d.Kind || f.Kind.Grave() && d.Kind.Grave()
		return !related || d.State == canary.IncidentResolved
	})
	if d.Silences, err = c.Store.SilencesOfIncident(c.ctx, d.ID, c.now); err != nil {
		return d, err
	}
	d.Silences = list(d.Silences)
	d.LegalHold, err = c.Store.Held(c.ctx, store.Hold{IncidentID: d.ID})
	return d, err
}

// Unsure is how long before the first bad probe the fault may have begun.
func (d incidentDetail) Unsure() time.Duration {
	return d.Exposure.FirstBad.CreatedAt.Sub(d.Exposure.LastClean.CreatedAt)
}

const findingsShown = 15

type incidentPage struct {
	incidentDetail
	List findingList
	// Example is the first probe that showed it, if that is still stored.
	Example *probeDetail
}

func showIncident(c *call, q findingQuery) (p incidentPage, err error) {
	if p.incidentDetail, err = getIncident(c, nothing{}); err != nil {
		return p, err
	}
	if p.List, err = listFindings(c, findingQuery{After: q.After, Limit: cmp.Or(q.Limit, findingsShown)}); err != nil {
		return p, err
	}
	i := slices.IndexFunc(p.List.Findings, func(f canary.Finding) bool { return f.ProbeID != 0 })
	if i < 0 {
		return p, nil
	}
	f := p.List.Findings[i]
	example, err := c.probe(f.ProbeID)
	if errors.Is(err, store.ErrNotFound) {
		return p, nil
	}
	// The reply may hold several markers, of which only some are this incident's.
	example.Donors = slices.DeleteFunc(example.Donors, func(d donorDetail) bool { return f.Donor == nil || d.ProbeID != f.Donor.ProbeID })
	p.Example = &example
	return p, err
}

// changedIncident is the result of an action on an incident.
func (c *call) changedIncident(err error) (incidentStatus, error) {
	if err != nil {
		return incidentStatus{}, err
	}
	return c.incident()
}

func acknowledge(c *call, _ nothing) (incidentStatus, error) {
	return c.changedIncident(c.Store.Acknowledge(c.ctx, c.id, c.user.Name, c.now))
}

func retest(c *call, _ nothing) (incidentStatus, error) {
	return c.changedIncident(c.Store.Retest(c.ctx, c.id, c.user.Name, c.now))
}

type noteInput struct {
	Text string `json:"text"`
}

func addNote(c *call, in noteInput) (incidentStatus, error) {
	return c.changedIncident(c.Store.Note(c.ctx, c.id, c.user.Name, in.Text, c.now))
}

// chosenResolution is one of the resolutions that a person may give.
type chosenResolution canary.Resolution

func (chosenResolution) choices() []string {
	return texts([]canary.Resolution{canary.Fixed, canary.FalseAlarm, canary.Accepted})
}

type resolveInput struct {
	Resolution chosenResolution `json:"resolution"`
	Text       string           `json:"text,omitempty"`
}

func resolve(c *call, in resolveInput) (incidentStatus, error) {
	return c.changedIncident(c.Store.Resolve(c.ctx, c.id, c.user.Name, canary.Resolution(in.Resolution), in.Text, c.now))
}
