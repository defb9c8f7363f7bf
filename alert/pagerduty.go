package alert

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"time"

	"crosstalk/canary"
	"crosstalk/internal/config"
	"crosstalk/store"
)

// pagerDutyEvent is a request of the Events API v2.
type pagerDutyEvent struct {
	RoutingKey string            `json:"routing_key"`
	Action     string            `json:"event_action"`
	DedupKey   string            `json:"dedup_key"`
	Payload    *pagerDutyPayload `json:"payload,omitempty"`
	Links      []pagerDutyLink   `json:"links,omitempty"`
}

type pagerDutyPayload struct {
	Summary   string            `json:"summary"`
	Source    string            `json:"source"`
	Severity  canary.Severity   `json:"severity"`
	Timestamp time.Time         `json:"timestamp"`
	Class     canary.Kind       `json:"class"`
	Details   map[string]string `json:"custom_details"`
}

type pagerDutyLink struct {
	Href string `json:"href"`
	Text string `json:"text"`
}

// sendPagerDuty keeps one PagerDuty alert for each opening message.
func (d *Dispatcher) sendPagerDuty(ctx context.Context, r config.Receiver, p page) error {
	e := pagerDutyEvent{RoutingKey: string(r.Token), Action: "trigger", DedupKey: "crosstalk/" + p.Opening}
	x := p.Subjects[0]
	switch {
	case p.Notice == store.NoticeResolved && p.Unresolved > 0:
		return nil // The alert stands for others too.
	case p.Notice == store.NoticeResolved:
		e.Action = "resolve"
	case p.Notice == store.NoticeAcknowledged:
		e.Action = "acknowledge"
	case p.guidance == nil && x.State() != canary.IncidentOpen:
		return nil // If its alert was closed in PagerDuty, an update would page anew.
	default:
		source := "crosstalk"
		if len(p.Subjects) == 1 {
			source = cmp.Or(x.Target, source)
		}
		e.Payload = &pagerDutyPayload{
			Summary: clip(Printable(p.title+". "+p.body), 1024), Source: source, Severity: p.severity,
			Timestamp: x.OpenedAt.UTC().Truncate(time.Second), Class: p.kind, Details: p.details(),
		}
		e.Payload.Details["what_happened"] = clip(p.body, 20_000)
		e.Links = []pagerDutyLink{{p.link(), "Open in Crosstalk"}, {p.runbook(), "Runbook"}}
	}
	err := d.postEvent(ctx, r, e)
	// One that was taken while its alert was muted or not yet due has no other
	// acknowledgement coming, and would ring on.
	untaken := func(x store.Subject) bool { return x.State() != canary.IncidentAcknowledged }
	if err == nil && p.Notice == store.NoticeOpened && !slices.ContainsFunc(p.Subjects, untaken) {
		err = d.postEvent(ctx, r, pagerDutyEvent{RoutingKey: e.RoutingKey, Action: "acknowledge", DedupKey: e.DedupKey})
	}
	return err
}

func (d *Dispatcher) postEvent(ctx context.Context, r config.Receiver, e pagerDutyEvent) error {
	body, err := json.Marshal(e)
	if err == nil {
		_, err = d.post(ctx, r.URLs[0], nil, body)
	}
	return err
}
