package web

import (
	"crosstalk/canary"
	"crosstalk/store"
)

type eventQuery struct {
	Target string           `json:"target,omitempty"`
	Actor  string           `json:"actor,omitempty" doc:"A person's or a token's name, or crosstalk."`
	Type   canary.EventType `json:"type,omitempty"`
	period
	paging
}

type eventList struct {
	Events []canary.Event `json:"events"`
	Next   int64          `json:"next,omitempty" doc:"Give it as before for the next page."`
}

func listEvents(c *call, q eventQuery) (l eventList, err error) {
	if err := q.check(); err != nil {
		return l, err
	}
	l.Events, l.Next, err = fetchPage(q.Limit, func(e canary.Event) int64 { return e.ID }, func(limit int) ([]canary.Event, error) {
		return c.Store.SearchEvents(c.ctx, store.EventSearch{
			Target: q.Target, Actor: q.Actor, Type: q.Type, From: q.From, Until: q.Until, Before: q.Before, Limit: limit,
		})
	})
	return l, err
}
