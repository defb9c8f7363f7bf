package config

import (
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"crosstalk/canary"
)

// The addresses that receivers use unless given another.
const (
	slackAPI     = "https://slack.com/api/"
	pagerDutyAPI = "https://events.pagerduty.com/v2/enqueue"
)

var (
	receiverTypes    = []ReceiverType{Slack, PagerDuty, Alertmanager, Webhook}
	receiverTypeForm = oneOf(receiverTypes...)
	severityForm     = oneOf(canary.Critical, canary.Warning)

	receiversForm = distinctNames(listOf(form[Receiver]{receiverSchema(), readReceiver}), func(r Receiver) string { return r.Name })

	oneURLForm = form[[]canary.Secret]{secretURLForm.schema, func(n *node) []canary.Secret {
		return []canary.Secret{secretURLForm.read(n)}
	}}
	tokenForm = checked(keyForm, func(n *node, token canary.Secret) {
		if token == "" {
			n.fail("is empty; give it a value")
		}
	})
)

// receiverFields depend on r.Type.
func receiverFields(r *Receiver) []field {
	var own []field
	switch r.Type {
	case Slack:
		own = []field{
			bind("webhook_url", &r.URLs, oneURLForm, "An incoming webhook.").secret(),
			bind("bot_token", &r.Token, tokenForm, "A bot token, in place of a webhook. Updates then go into the alert's thread.").secret(),
			bind("channel", &r.Channel, textForm, "The channel that the bot posts to."),
			bind("api_url", &r.URLs, oneURLForm, "Slack's API, for a bot token. Default: "+slackAPI).secret(),
		}
	case PagerDuty:
		own = []field{
			bind("routing_key", &r.Token, tokenForm, "The Events v2 integration key.").secret().required("give the service's Events v2 integration key"),
			bind("url", &r.URLs, oneURLForm, "Default: "+pagerDutyAPI).secret(),
		}
	case Alertmanager:
		own = []field{
			bind("url", &r.URLs, listOf(secretURLForm), "Alertmanager's base address, or a list with each replica's.").secret().required("give Alertmanager's address, such as http://alertmanager:9093"),
			bind("bearer_token", &r.Token, tokenForm, "Sent in the Authorization header.").secret(),
		}
	case Webhook:
		own = []field{
			bind("url", &r.URLs, oneURLForm, "Where events are posted.").secret().required("give the address to post events to"),
			bind("signing_secret", &r.Token, signingSecretForm, "The Standard Webhooks secret, whsec_ and base64.").secret().required(signingSecretRemedy),
		}
	}
	return append([]field{
		bind("type", &r.Type, receiverTypeForm, "The kind of receiver.").required("use slack, pagerduty, alertmanager or webhook"),
		bind("name", &r.Name, nameForm, "Names the receiver on incident pages. Default: its type, numbered if that repeats."),
		bind("severities", &r.Severities, listOf(severityForm), "Sends only incidents of these severities. Default: all."),
		bind("labels", &r.Labels, labelsForm, "Sends only incidents of targets that have all these labels."),
	}, own...)
}

func receiverSchema() schema {
	var variants []schema
	for _, t := range receiverTypes {
		variant := sectionSchema(receiverFields(&Receiver{Type: t}))
		variant["properties"].(schema)["type"] = schema{"const": t, "description": "The kind of receiver."}
		variants = append(variants, variant)
	}
	return typed("object").with("oneOf", variants)
}

func readReceiver(n *node) (r Receiver) {
	given := n.get("type")
	if given == nil {
		n.fail("type is missing; start the receiver with type: slack, pagerduty, alertmanager or webhook")
		return r
	}
	if r.Type = receiverTypeForm.read(given); r.Type == "" {
		return r
	}
	n.readFields(receiverFields(&r))
	switch {
	case r.Type == Slack:
		finishSlack(n, &r)
	case r.Type == PagerDuty && r.URLs == nil:
		r.URLs = []canary.Secret{pagerDutyAPI}
	case n.usable() && r.URLs == nil:
		n.at("url").fail("is empty; list at least one address")
	}
	return r
}

func finishSlack(n *node, r *Receiver) {
	if n.get("bot_token") != nil || n.misspelt("bot_token") {
		if webhook := n.get("webhook_url"); webhook != nil {
			webhook.fail("cannot be used with bot_token; keep one of the two")
			return
		}
		n.require("channel", `name the one that the bot posts to, in quotes, as in "#oncall"`)
		if r.URLs == nil {
			r.URLs = []canary.Secret{slackAPI}
		}
		return
	}
	n.require("webhook_url", "give one, or a bot_token and a channel")
	for _, key := range []string{"channel", "api_url"} {
		if c := n.get(key); c != nil {
			c.fail("needs bot_token, since a webhook has its own channel and address; remove it, or use a bot token")
		}
	}
}

const signingSecretRemedy = `make one with: echo "whsec_$(openssl rand -base64 32)"`

var signingSecretForm = single(typed("string"), func(text string) (canary.Secret, error) {
	encoded, prefixed := strings.CutPrefix(text, "whsec_")
	if key, err := base64.StdEncoding.DecodeString(encoded); !prefixed || err != nil || len(key) < 24 || len(key) > 64 {
		return "", errors.New("is not whsec_ followed by 24 to 64 bytes in base64; " + signingSecretRemedy)
	}
	return canary.Secret(text), nil
})

// finishReceivers names the unnamed, and points out routes that nothing takes.
func finishReceivers(root *node, c *configDraft) {
	taken := map[string]bool{}
	for _, r := range c.Alerts {
		taken[strings.ToLower(r.Name)] = true
	}
	numbers := map[ReceiverType]int{}
	for i, n := range root.get("alerts").items() {
		r := &c.Alerts[i]
		for r.Name == "" && r.Type != "" {
			numbers[r.Type]++
			if name := strings.TrimSuffix(fmt.Sprintf("%s-%d", r.Type, numbers[r.Type]), "-1"); !taken[name] {
				r.Name = name
			}
		}
		if len(r.Labels) > 0 && !slices.ContainsFunc(c.Targets, func(t canary.Target) bool { return t.HasLabels(r.Labels) }) {
			n.at("labels").warn("match no target, so this receiver gets no incident; check them against the targets' labels")
		}
	}
}

var defaultAlerting = Alerting{RemindEvery: 30 * time.Minute}

var alertingForm = section(defaultAlerting, func(a *Alerting) []field {
	return []field{
		bind("severity", &a.Severity, keyed(canary.Kinds(), severityForm, "The severity of this kind of incident."), "Overrides the severity of kinds of incident."),
		bind("remind_every", &a.RemindEvery, durationForm, "How often a critical alert repeats until it is acknowledged. Default: 30m."),
		bind("group_by", &a.GroupBy, groupByForm, "What targets must share for their incidents to form a group: any of endpoint, pool and label:NAME. Default: [endpoint, pool]."),
		bind("group_within", &a.GroupWithin, durationForm, "How soon after one of a group's incidents the next must open to join it. Default: 30m."),
		bind("heartbeat_url", &a.HeartbeatURL, secretURLForm, "A dead-man's switch, pinged after completed rounds.").secret(),
	}
}, nil)
