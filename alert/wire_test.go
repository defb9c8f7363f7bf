package alert

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"strings"
	"time"

	"crosstalk/canary"
)

// These are what receivers read, written apart from the types that send them.

type pagerDutyEvent struct {
	RoutingKey string `json:"routing_key"`
	Action     string `json:"event_action"`
	DedupKey   string `json:"dedup_key"`
	Payload    *struct{ Summary, Source, Severity string }
	Links      []struct{ Href, Text string }
}

type postableAlert struct {
	Labels, Annotations map[string]string
	EndsAt              time.Time
	GeneratorURL        string
}

type webhookEvent struct {
	Type string
	Data struct {
		GroupID   int64 `json:"group_id"`
		Finding   *canary.Finding
		Incidents []struct {
			canary.Incident
			Labels map[string]string
			URL    string
		}
	}
}

// signature is what a Standard Webhooks consumer with signingSecret expects.
func signature(id, timestamp, body string) string {
	key, _ := base64.StdEncoding.DecodeString(strings.TrimPrefix(signingSecret, "whsec_"))
	mac := hmac.New(sha256.New, key)
	mac.Write([]byte(id + "." + timestamp + "." + body))
	return "v1," + base64.StdEncoding.EncodeToString(mac.Sum(nil))
}
