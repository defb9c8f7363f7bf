package alert

import (
	"cmp"
	"context"
	"encoding/json"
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
	Links      []link            `json:"links,omitempty"`
}

type pagerDutyPayload struct {
	Summary   string            `json:"summary"`
	Source    string            `json:"source"`
	Severity  canary.Severity   `json:"severity"`
	Timestamp time.Time         `json:"timestamp"`
	Class     canary.Kind       `json:"class"`
	Details   map[string]string `json:"custom_details"`
}

// sendPagerDuty keeps one PagerDuty alert for each page, and for the incidents that
// join it. An acknowledged alert never rings again, so it is acknowledged only once
// all of them are taken, and resolved only once all are over.
func (d *Dispatcher) sendPagerDuty(ctx context.Context, r config.Receiver, p page) error {
	act := func(action string) pagerDutyEvent {
		return pagerDutyEvent{RoutingKey: string(r.Token), Action: action, DedupKey: "crosstalk/" + p.Opening}
	}
	// If a taken alert was closed in PagerDuty, news of it would page anew.
	news := len(p.News) > 0 || p.Notice == store.NoticeConcluded || p.Notice == store.NoticeUpdated
	if p.guidance != nil || news && len(p.Untaken) > 0 {
		e := act("trigger")
		e.Payload, e.Links = p.pagerDutyPayload(), p.links()
		if err := d.postEvent(ctx, r, e); err != nil {
			return err
		}
	}
	switch {
	case p.Notice == store.NoticeResolved && p.Unresolved == 0:
		return d.postEvent(ctx, r, act("resolve"))
	case len(p.Untaken) > 0:
		return nil
	// One that was taken while its page was muted has no other acknowledgement coming,
	// and resolving the last that was untaken leaves nothing to ring for.
	case p.Notice == store.NoticeAcknowledged, p.Unresolved > 0 && (p.Notice == store.NoticeOpened || p.Notice == store.NoticeResolved):
		return d.postEvent(ctx, r, act("acknowledge"))
	default:
		return nil
	}
}

func (p page) pagerDutyPayload() *pagerDutyPayload {
	x, source := p.Subjects[0], "crosstalk"
	if len(targetNames(p.Subjects)) == 1 {
		source = cmp.Or(x.Target, source)
	}
	// A trigger may be the one that opens the alert, so it is as severe as what still waits.
	severity := p.severity
	if len(p.Untaken) > 0 && p.Untaken[0].Severity == canary.Critical {
		severity = canary.Critical
	}
	payload := &pagerDutyPayload{
		Summary: clip(Printable(p.title+". "+p.body), 1024), Source: source, Severity: severity,
		Timestamp: x.OpenedAt.UTC().Truncate(time.Second), Class: p.kind, Details: p.details(),
	}
	payload.Details["what_happened"] = clip(p.body, 20_000)
	return payload
}

func (d *Dispatcher) postEvent(ctx context.Context, r config.Receiver, e pagerDutyEvent) error {
	body, err := json.Marshal(e)
	if err == nil {
		_, err = d.post(ctx, r.URLs[0], nil, body)
	}
	return err
}
