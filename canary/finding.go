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

// Kind is a kind of finding. An incident gathers one kind on one target.
type Kind string

// The kinds.
const (
	CrossTenantLeak        Kind = "cross_tenant_leak"
	CrossRequestLeak       Kind = "cross_request_leak"
	WrongAnswer            Kind = "wrong_answer"
	UnsteadyAnswers        Kind = "unsteady_answers"
	MarkerFragment         Kind = "marker_fragment"
	OverLimitAccepted      Kind = "over_limit_accepted"
	AnsweredAfterRejection Kind = "answered_after_rejection"
	UsageMismatch          Kind = "usage_mismatch"
	TruncatedPrompt        Kind = "truncated_prompt"
	EarlyFirstToken        Kind = "early_first_token"
	CapacityMismatch       Kind = "capacity_mismatch"
	UnsafeVersion          Kind = "unsafe_version"
	SharedCache            Kind = "shared_cache"
	SharedReplyCache       Kind = "shared_reply_cache"
	// Blindness is the kind of the incident opened for a target that stays blind.
	Blindness Kind = "blind"
)

// Kinds lists the kinds, worst first.
func Kinds() []Kind {
	return []Kind{
		CrossTenantLeak, CrossRequestLeak, WrongAnswer, UnsteadyAnswers, MarkerFragment, OverLimitAccepted,
		AnsweredAfterRejection, UsageMismatch, TruncatedPrompt, EarlyFirstToken, CapacityMismatch, UnsafeVersion,
		SharedCache, SharedReplyCache, Blindness,
	}
}

// Verdict is the verdict that a finding of this kind gives its target.
func (k Kind) Verdict() Verdict {
	switch k {
	case CrossTenantLeak, CrossRequestLeak:
		return Leak
	case Blindness:
		return Blind
	default:
		return Suspect
	}
}

// Grave reports whether k stands until a person resolves it, and pages by
// default. The other kinds clear by themselves.
func (k Kind) Grave() bool { return k.Verdict() == Leak || k == WrongAnswer }

// ofAnswers reports whether wrong answers are a sign that k is still there.
func (k Kind) ofAnswers() bool { return k.Grave() || k == UnsteadyAnswers }
