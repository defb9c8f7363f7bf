package canary

import "time"

// Incident is the findings of one kind on one target, as on-call sees them.
// At most one per target and kind is unresolved at a time.
type Incident struct {
	ID int64 `json:"id"`
	// GroupID is shared by the incidents that are taken for one fault. It is the ID of their first.
	GroupID  int64    `json:"group_id"`
	Target   string   `json:"target"`
	Kind     Kind     `json:"kind"`
	Severity Severity `json:"severity"`
	// Summary is that of the first finding.
	Summary  string `json:"summary"`
	Findings int    `json:"findings"`
	// Conclusion is what the follow-up found, once it has ended.
	Conclusion string `json:"conclusion,omitempty"`

	OpenedAt       time.Time `json:"opened_at"`
	LastFindingAt  time.Time `json:"last_finding_at"`
	NotifiedAt     time.Time `json:"notified_at,omitzero"`
	AcknowledgedAt time.Time `json:"acknowledged_at,omitzero"`
	AcknowledgedBy string    `json:"acknowledged_by,omitempty"`
	ResolvedAt     time.Time `json:"resolved_at,omitzero"`
	ResolvedBy     string    `json:"resolved_by,omitempty"`

	Resolution Resolution `json:"resolution,omitempty"`
	// Verified reports that a retest has passed since the last finding.
	Verified bool `json:"verified"`
}

// IncidentState is where an incident stands.
type IncidentState string

// The states of an incident.
const (
	IncidentOpen         IncidentState = "open"
	IncidentAcknowledged IncidentState = "acknowledged"
	IncidentResolved     IncidentState = "resolved"
)

// State is where i stands.
func (i Incident) State() IncidentState {
	switch {
	case !i.ResolvedAt.IsZero():
		return IncidentResolved
	case !i.AcknowledgedAt.IsZero():
		return IncidentAcknowledged
	default:
		return IncidentOpen
	}
}

// Severity says whether an incident is worth waking someone for.
type Severity string

// The severities.
const (
	Critical Severity = "critical"
	Warning  Severity = "warning"
)

// Resolution is why an incident was resolved.
type Resolution string

// A person picks one of the first three. Cleared is Crosstalk's own, for what the
// probes no longer show.
const (
	Fixed      Resolution = "fixed"
	FalseAlarm Resolution = "false_alarm"
	Accepted   Resolution = "accepted"
	Cleared    Resolution = "cleared"
)
