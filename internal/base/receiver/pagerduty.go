package receiver

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"
	"time"

	"crosstalk/canary"
)

// PagerDuty is its Events API v2.
const PagerDuty TypeName = "pagerduty"

var pagerDutyType = Type{
	Name: PagerDuty, Grouped: true, send: sendPagerDuty, explain: explainPagerDuty,
	Fields: []Field{
		{Name: "routing_key", Sets: SetsToken, Doc: "The Events v2 integration key.", Missing: "give the service's Events v2 integration key"},
		{Name: "url", Sets: SetsURL, Default: "https://events.pagerduty.com/v2/enqueue"},
	},
}

// pagerDutyEvent is a request of the Events API v2.
type pagerDutyEvent struct {
	RoutingKey string            `json:"routing_key"`
	Action     string            `json:"event_action"`
	DedupKey   string            `json:"dedup_key"`
	Payload    *pagerDutyPayload `json:"payload,omitempty"`
	Links      []Link            `json:"links,omitempty"`
}

type pagerDutyPayload struct {
	Summary   string            `json:"summary"`
	Source    string            `json:"source"`
	Severity  canary.Severity   `json:"severity"`
	Timestamp time.Time         `json:"timestamp"`
	Class     canary.Kind       `json:"class"`
	Details   map[string]string `json:"custom_details"`
}

// sendPagerDuty keeps one PagerDuty alert for each of Crosstalk's.
func sendPagerDuty(ctx context.Context, r *Receiver, p Page) (string, error) {
	post := func(e pagerDutyEvent) error {
		e.RoutingKey, e.DedupKey = string(r.Token), "crosstalk/"+p.Alert
		return r.postJSON(ctx, r.URLs[0], nil, e)
	}
	if p.Ring != "" {
		if err := post(pagerDutyEvent{Action: "trigger", Payload: p.pagerDutyPayload(), Links: p.Links}); err != nil {
			return "", err
		}
	}
	switch {
	case p.Over:
		return "", post(pagerDutyEvent{Action: "resolve"})
	case p.Taken:
		return "", post(pagerDutyEvent{Action: "acknowledge"})
	default:
		return "", nil
	}
}

func (p Page) pagerDutyPayload() *pagerDutyPayload {
	x, source := p.Subjects[0], "crosstalk"
	if !slices.ContainsFunc(p.Subjects, func(other Subject) bool { return other.Target != x.Target }) {
		source = cmp.Or(x.Target, source)
	}
	payload := &pagerDutyPayload{
		Summary: Clip(Printable(cmp.Or(p.RingsFor, p.Title+". "+p.Body)), 1024), Source: source, Severity: p.Ring,
		Timestamp: x.OpenedAt.UTC().Truncate(time.Second), Class: x.Kind, Details: p.details(),
	}
	payload.Details["what_happened"] = Clip(p.Body, 20_000)
	return payload
}

// explainPagerDuty reads a 400, which is its answer to a wrong key as well as to a malformed event.
func explainPagerDuty(status int, body string) string {
	const remedy = "; give the 32-character integration key of the service's Events API v2 integration, not a REST API key"
	switch {
	case status != http.StatusBadRequest:
		return ""
	case strings.Contains(body, "routing key") || strings.Contains(body, "routing_key"):
		return "HTTP 400, PagerDuty refused the routing_key" + remedy
	default:
		return "HTTP 400, most likely a wrong routing_key" + remedy
	}
}
