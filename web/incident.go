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
	Held       bool             `json:"held" doc:"Probing of what failed waits for a retest to pass."`
	Twins      []incidentStatus `json:"twins" doc:"The target's other unresolved incidents that the same fault commonly gives."`
}

type incidentDetailQuery struct {
	Whole bool `json:"whole,omitempty" doc:"Give every event and delivery, not only the latest."`
}

func getIncident(c *call, q incidentDetailQuery) (d incidentDetail, err error) {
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
	if d.Deliveries = list(d.Deliveries); !q.Whole {
		d.Timeline, d.Deliveries = last(d.Timeline, 200), last(d.Deliveries, 50)
	}
	d.Held = d.State != canary.IncidentResolved && state.HoldsFor(d.Kind)
	twins, err := c.Store.Twins(c.ctx, d.Incident)
	if err != nil {
		return d, err
	}
	if d.Twins, err = c.statusesOf(twins); err != nil {
		return d, err
	}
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
	// Group sums up the unresolved incidents of its group.
	Group tally
}

// HoldNote says what Held means.
func (incidentPage) HoldNote() string { return canary.HoldNote }

// WithTwins picks the incident and its twins.
func (p incidentPage) WithTwins() filter {
	f := filter{}
	if p.State != canary.IncidentResolved {
		f.IDs = []int64{p.ID}
	}
	for _, twin := range p.Twins {
		f.IDs = append(f.IDs, twin.ID)
	}
	return f
}

func showIncident(c *call, q findingQuery) (p incidentPage, err error) {
	if p.incidentDetail, err = getIncident(c, incidentDetailQuery{}); err != nil {
		return p, err
	}
	if p.List, err = listFindings(c, findingQuery{After: q.After, Limit: cmp.Or(q.Limit, findingsShown)}); err != nil {
		return p, err
	}
	if p.Group, err = c.tally(filter{Group: p.GroupID}); err != nil {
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
