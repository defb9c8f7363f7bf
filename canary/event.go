package canary

import "time"

// Event records something done or noticed, by whom and when: the incident
// timeline, the audit trail and the marks on a chart's time axis. It never
// changes, and holds no reply text and no secret.
type Event struct {
	ID   int64     `json:"id"`
	At   time.Time `json:"at"`
	Type EventType `json:"type"`
	// Target is empty for what concerns the whole installation.
	Target     string `json:"target,omitempty"`
	IncidentID int64  `json:"incident_id,omitempty"`
	// Actor is a person's or a token's name, or System.
	Actor string `json:"actor"`
	// Text is a sentence, or what the person wrote.
	Text string `json:"text,omitempty"`
	// Detail holds the facts that programs read. Each type lists its keys.
	Detail map[string]string `json:"detail,omitempty"`
}

// System is the actor of what Crosstalk does by itself.
const System = "crosstalk"

// EventType says what an event records.
type EventType string

// Events about a target.
const (
	ConfigChanged EventType = "config_changed" // snapshot_id, via, changes
	TargetRemoved EventType = "target_removed" // via
	EngineChanged EventType = "engine_changed"
	EdgeMoved     EventType = "edge_moved"
	Deployed      EventType = "deployed" // rollout
	Paused        EventType = "paused"
	Resumed       EventType = "resumed"
	// LeakedOut is in a donor's log when its marker came back on another target.
	LeakedOut EventType = "leaked_out" // finding_id, probe_id
	// Between these two, most short slots were skipped because rounds outlasted them.
	ProbingThinned  EventType = "probing_thinned"
	ProbingRestored EventType = "probing_restored"
)

// Events about the whole installation.
const (
	ClockSteppedBack EventType = "clock_stepped_back" // from
	SecretsChanged   EventType = "secrets_changed"    // via, changes
)

// Events about an incident.
const (
	Opened       EventType = "opened"   // kind, severity
	Notified     EventType = "notified" // receiver
	Acknowledged EventType = "acknowledged"
	Noted        EventType = "noted"
	Concluded    EventType = "concluded" // Text is the follow-up's conclusion.
	RetestAsked  EventType = "retest_asked"
	Retested     EventType = "retested" // result: passed, failed or inconclusive
	Resolved     EventType = "resolved" // resolution, verified
)

// Events about alerting.
const (
	Silenced     EventType = "silenced"      // silence_id, from, until
	SilenceEnded EventType = "silence_ended" // silence_id
	RiskAccepted EventType = "risk_accepted" // kind, owner, until
	Drilled      EventType = "drilled"       // drill_id, receiver, result
	// AcceptanceWithdrawn ends an acceptance before its time.
	AcceptanceWithdrawn EventType = "acceptance_withdrawn" // kind
)

// Events about evidence.
const (
	Revealed   EventType = "revealed" // probe_id
	Erased     EventType = "erased"   // probe_id, or none for a whole incident
	HoldPlaced EventType = "hold_placed"
	HoldLifted EventType = "hold_lifted"
	Expired    EventType = "expired"
	KeyRotated EventType = "key_rotated"
	KeysReset  EventType = "keys_reset"
)

// EventTypes lists every type of event.
func EventTypes() []EventType {
	return []EventType{
		ConfigChanged, TargetRemoved, EngineChanged, EdgeMoved, Deployed, Paused, Resumed, LeakedOut, ProbingThinned, ProbingRestored,
		ClockSteppedBack, SecretsChanged,
		Opened, Notified, Acknowledged, Noted, Concluded, RetestAsked, Retested, Resolved,
		Silenced, SilenceEnded, RiskAccepted, Drilled, AcceptanceWithdrawn,
		Revealed, Erased, HoldPlaced, HoldLifted, Expired, KeyRotated, KeysReset,
	}
}
