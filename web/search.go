package web

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"crosstalk/canary"
	"crosstalk/canary/marker"
	"crosstalk/store"
)

type searchQuery struct {
	Text string `json:"q" doc:"A request id, a probe id or a marker."`
}

// relation is what a probe has to do with the text searched for.
type relation string

const (
	hasRequestID   relation = "has_request_id"
	hasID          relation = "has_id"
	sentMarker     relation = "sent_marker"
	receivedMarker relation = "received_marker"
)

func (relation) choices() []string {
	return texts([]relation{hasRequestID, hasID, sentMarker, receivedMarker})
}

func (r relation) String() string {
	return map[relation]string{
		hasRequestID: "Has this request id", hasID: "Has this id", sentMarker: "Sent this marker", receivedMarker: "Got this marker back",
	}[r]
}

type match struct {
	ProbeID  marker.ID     `json:"probe_id"`
	Relation relation      `json:"relation"`
	Probe    *canary.Probe `json:"probe,omitempty" doc:"Absent once it has expired."`
}

type matchList struct {
	Matches []match `json:"matches" doc:"The latest 50 of each relation."`
}

// search tries the text as all three, since a request id may be a number too.
func search(c *call, q searchQuery) (l matchList, err error) {
	text := strings.Trim(q.Text, "\"'`“”<>()[]#.,;: ") // What comes along from a ticket or a chat.
	l.Matches = []match{}
	for _, id := range slices.Compact([]string{q.Text, text}) {
		if id == "" {
			continue
		}
		page, err := c.Store.SearchProbes(c.ctx, store.ProbeSearch{RequestID: id, Limit: defaultPageSize})
		if err != nil {
			return l, err
		}
		for _, p := range page.Probes {
			l.Matches = append(l.Matches, match{p.ID, hasRequestID, &p})
		}
	}
	var named []match
	if id, err := strconv.ParseInt(strings.TrimPrefix(strings.ToLower(text), "probe "), 10, 64); err == nil {
		named = append(named, match{ProbeID: marker.ID(id), Relation: hasID})
	}
	for _, s := range c.Store.MarkerKey().Scan(text) {
		named = append(named, match{ProbeID: s.ID, Relation: sentMarker})
		findings, err := c.Store.FindingsOfDonor(c.ctx, s.ID, defaultPageSize)
		if err != nil {
			return l, err
		}
		for _, f := range findings {
			named = append(named, match{ProbeID: f.ProbeID, Relation: receivedMarker})
		}
	}
	for _, m := range slices.Compact(named) {
		if m.Probe, err = c.probeIfKept(m.ProbeID); err != nil {
			return l, err
		}
		if m.Probe != nil || m.Relation != hasID {
			l.Matches = append(l.Matches, m)
		}
	}
	return l, nil
}

// probeIfKept returns nil for a probe that has expired.
func (c *call) probeIfKept(id marker.ID) (*canary.Probe, error) {
	p, err := c.Store.Probe(c.ctx, id)
	if errors.Is(err, store.ErrNotFound) {
		return nil, nil
	}
	return &p, err
}
