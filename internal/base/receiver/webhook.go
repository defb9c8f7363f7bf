package receiver

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"crosstalk/canary"
)

// Webhook is any server that takes Standard Webhooks.
const Webhook TypeName = "webhook"

var webhookType = Type{
	Name: Webhook, send: sendWebhook,
	Fields: []Field{
		{Name: "url", Sets: SetsURL, Doc: "Where events are posted.", Missing: "give the address to post events to"},
		{
			Name: "signing_secret", Sets: SetsToken, Doc: "The Standard Webhooks secret, whsec_ and base64.", Missing: signingSecretRemedy,
			Check: func(secret string) error { _, err := signingKey(secret); return err },
		},
	},
}

const signingSecretRemedy = `make one with: echo "whsec_$(openssl rand -base64 32)"`

func signingKey(secret string) ([]byte, error) {
	encoded, prefixed := strings.CutPrefix(secret, "whsec_")
	key, err := base64.StdEncoding.DecodeString(encoded)
	if !prefixed || err != nil || len(key) < 24 || len(key) > 64 {
		return nil, errors.New("is not whsec_ followed by 24 to 64 bytes in base64; " + signingSecretRemedy)
	}
	return key, nil
}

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

func sendWebhook(ctx context.Context, r *Receiver, p Page) (string, error) {
	key, err := signingKey(string(r.Token))
	if err != nil {
		return "", &Failure{Text: "signing_secret " + err.Error()}
	}
	body, err := json.Marshal(p.webhookEvent())
	if err != nil {
		return "", err
	}
	id, timestamp, mac := "msg_"+p.Key, strconv.FormatInt(p.At.Unix(), 10), hmac.New(sha256.New, key)
	fmt.Fprintf(mac, "%s.%s.%s", id, timestamp, body)
	signature := "v1," + base64.StdEncoding.EncodeToString(mac.Sum(nil))
	_, err = r.post(ctx, r.URLs[0], http.Header{"Webhook-Id": {id}, "Webhook-Timestamp": {timestamp}, "Webhook-Signature": {signature}}, body)
	return "", err
}

func (p Page) webhookEvent() webhookEvent {
	first := p.Subjects[0]
	data := webhookData{
		Title: p.Title, Text: p.Body, Kind: first.Kind, Severity: first.Severity, GroupID: p.GroupID, Actor: p.Actor,
		Details: p.details(), URL: p.URL, RunbookURL: p.RunbookURL,
	}
	if len(p.Subjects) == 1 && first.First.Kind != "" {
		data.Finding = &first.First
	}
	for _, x := range p.Subjects {
		if x.ID != 0 {
			data.Incidents = append(data.Incidents, webhookIncident{x.Incident, x.Labels, x.Words.URL})
		}
	}
	return webhookEvent{Type: p.Event, Timestamp: p.CreatedAt.UTC(), Data: data}
}
