package canary

import (
	"time"

	"crosstalk/canary/marker"
)

// Finding is one thing wrong, with its evidence. It never changes, and holds no
// reply text.
type Finding struct {
	// The store sets these. IncidentID stays zero in `check`, and for an accepted kind.
	ID         int64 `json:"id,omitempty"`
	IncidentID int64 `json:"incident_id,omitempty"`

	Kind     Kind      `json:"kind"`
	Target   string    `json:"target"`
	At       time.Time `json:"at"`
	RoundID  int64     `json:"round_id,omitempty"`
	Scenario Scenario  `json:"scenario,omitempty"`
	Band     Band      `json:"band"`
	// Summary is a sentence for a person, in Crosstalk's own words.
	Summary string `json:"summary"`

	// These describe the receiver: the probe that showed it, if one did.
	ProbeID   marker.ID `json:"probe_id,omitempty"`
	Tenant    string    `json:"tenant,omitempty"`
	Tokens    int       `json:"tokens,omitempty"`
	RequestID string    `json:"request_id,omitempty"`
	Backend   string    `json:"backend,omitempty"`

	Donor *Donor `json:"donor,omitempty"`
}

// Donor is the probe whose marker turned up in another's reply.
type Donor struct {
	ProbeID marker.ID `json:"probe_id"`
	// The rest is empty if the donor's row has expired.
	Target string    `json:"target,omitempty"`
	Tenant string    `json:"tenant,omitempty"`
	At     time.Time `json:"at,omitzero"`
}
