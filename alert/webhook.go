package alert

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"crosstalk/canary"
	"crosstalk/internal/config"
	"crosstalk/store"
)

// webhookEvent is a Standard Webhooks payload.
type webhookEvent struct {
	Type      string      `json:"type"`
	Timestamp time.Time   `json:"timestamp"`
	Data      webhookData `json:"data"`
}

type webhookData struct {
	Title    string          `json:"title"`
	Text     string          `json:"text"`
	Kind     canary.Kind     `json:"kind"`
	Severity canary.Severity `json:"severity"`
	// GroupID is absent if the incidents are of several groups.
	GroupID    int64             `json:"group_id,omitempty"`
	Actor      string            `json:"actor,omitempty"`
	Details    map[string]string `json:"details,omitempty"`
	URL        string            `json:"url"`
	RunbookURL string            `json:"runbook_url"`
	Incidents  []webhookIncident `json:"incidents,omitempty"`
	// Finding is the first one, unless the event is about several incidents.
	Finding *canary.Finding `json:"finding,omitempty"`
}

type webhookIncident struct {
	canary.Incident
	Labels map[string]string `json:"labels,omitempty"`
	URL    string            `json:"url"`
}

func (d *Dispatcher) sendWebhook(ctx context.Context, r config.Receiver, p page) error {
	body, err := json.Marshal(p.webhookEvent())
	if err != nil {
		return err
	}
	id, timestamp := "msg_"+p.Key, strconv.FormatInt(d.now().Unix(), 10)
	signature, err := sign(r.Token, id, timestamp, body)
	if err != nil {
		return err
	}
	_, err = d.post(ctx, r.URLs[0], http.Header{"Webhook-Id": {id}, "Webhook-Timestamp": {timestamp}, "Webhook-Signature": {signature}}, body)
	return err
}

func (p page) webhookEvent() webhookEvent {
	e := webhookEvent{Type: "incident." + string(p.Notice), Timestamp: p.CreatedAt.UTC(), Data: webhookData{
		Title: p.title, Text: p.body, Kind: p.kind, Severity: p.severity, GroupID: p.group(), Actor: p.Actor,
		Details: p.details(), URL: p.link(), RunbookURL: p.runbook(),
	}}
	first := p.Subjects[0]
	if len(p.Subjects) == 1 && first.First.Kind != "" {
		e.Data.Finding = &first.First
	}
	switch {
	case p.kind == drill:
		e.Type = "drill"
	case p.kind == databaseDown && p.Notice == store.NoticeResolved:
		e.Type = "database.up"
	case p.kind == databaseDown:
		e.Type = "database.down"
	case first.ID == 0:
		e.Type = "finding.unrecorded"
	default:
		for _, x := range p.Subjects {
			e.Data.Incidents = append(e.Data.Incidents, webhookIncident{x.Incident, x.Labels, p.linkTo(x)})
		}
	}
	return e
}

// sign returns the webhook-signature header for those exact bytes.
func sign(secret canary.Secret, id, timestamp string, body []byte) (string, error) {
	key, err := base64.StdEncoding.DecodeString(strings.TrimPrefix(string(secret), "whsec_"))
	if err != nil {
		return "", &failure{text: "signing_secret is not whsec_ followed by base64"}
	}
	mac := hmac.New(sha256.New, key)
	fmt.Fprintf(mac, "%s.%s.%s", id, timestamp, body)
	return "v1," + base64.StdEncoding.EncodeToString(mac.Sum(nil)), nil
}
