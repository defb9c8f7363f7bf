package web

import "crosstalk/canary"

type eventList struct {
	Events []canary.Event `json:"events"`
	Next   int64          `json:"next,omitempty" doc:"Give it as before for the next page."`
}

func listEvents(c *call, q paging) (l eventList, err error) {
	l.Events, l.Next, err = fetchPage(q.Limit, func(e canary.Event) int64 { return e.ID }, func(limit int) ([]canary.Event, error) {
		return c.Store.AuditTrail(c.ctx, q.Before, limit)
	})
	return l, err
}
