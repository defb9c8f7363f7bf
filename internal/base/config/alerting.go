package config

import (
	"time"

	"crosstalk/canary"
)

var defaultAlerting = Alerting{RemindEvery: 30 * time.Minute}

var alertingForm = section(defaultAlerting, func(a *Alerting) []field {
	return []field{
		bind("severity", &a.Severity, keyed(canary.Kinds(), severityForm, "The severity of this kind of incident."), "Overrides the severity of kinds of incident."),
		bind("remind_every", &a.RemindEvery, durationForm, "How often a critical alert repeats until it is acknowledged. Default: 30m."),
		bind("group_by", &a.GroupBy, groupByForm, "What targets must share for their incidents to form a group: any of endpoint, pool and label:NAME. Default: [endpoint, pool]."),
		bind("group_within", &a.GroupWithin, durationForm, "How soon after one of a group's incidents the next must open to join it. Default: 30m."),
		bind("heartbeat_url", &a.HeartbeatURL, secretURLForm, "A dead-man's switch, pinged after completed rounds. Short for heartbeat with a url alone.").secret(),
		{name: "heartbeat", doc: "A dead-man's switch, and the way to it.", schema: heartbeatForm.schema, read: func(n *node) {
			if short := n.parent.get("heartbeat_url"); short != nil {
				short.fail("cannot be used with heartbeat; move it there, as url")
			}
			h := heartbeatForm.read(n)
			a.HeartbeatURL, a.HeartbeatTransport = h.url, h.transport
		}},
	}
}, nil)

type heartbeat struct {
	url       canary.Secret
	transport canary.Transport
}

var heartbeatForm = section(heartbeat{}, func(h *heartbeat) []field {
	url := bind("url", &h.url, secretURLForm, "Pinged after completed rounds.").secret().required("give the address to ping")
	return append([]field{url}, transportFields(&h.transport, "it")...)
}, nil)
