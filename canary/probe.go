package canary

import (
	"time"

	"crosstalk/canary/marker"
	"crosstalk/canary/prompt"
)

// Probe is one request and its reply.
type Probe struct {
	Intent
	// Outcome is zero while the probe is in flight.
	Outcome Outcome `json:"outcome"`
}

// Intent is a probe as recorded before its request leaves. It never changes.
type Intent struct {
	ID       marker.ID `json:"id"`
	RoundID  int64     `json:"round_id"`
	Target   string    `json:"target"`
	Tenant   string    `json:"tenant"`
	Scenario Scenario  `json:"scenario"`
	Purpose  Purpose   `json:"purpose"`
	// Role matters only to the round that sends the probe, and is not stored.
	Role Role `json:"-"`
	// MarkerID is the probe's own ID, or for a resend or a returning session the
	// ID of the probe that first sent its marker. It is zero without a marker.
	MarkerID marker.ID `json:"marker_id,omitempty"`
	// Resends, if positive, takes the MarkerID of the intent that many places before
	// this one, among those admitted together. It is not stored.
	Resends int `json:"-"`
	// ForLength, if set, is a refusal that the round has shown to depend on length. A
	// reply that repeats it is OverLimit. It is not stored.
	ForLength Refusal `json:"-"`
	// Tokens is the planned length, in the target's own tokens.
	Tokens int  `json:"tokens"`
	Band   Band `json:"band"`
	// Pinned names the backend that the probe was sent to on purpose.
	Pinned string `json:"pinned,omitempty"`
	// Prompt, with the marker's spelling put back, prints the prompt again.
	Prompt    prompt.Spec `json:"prompt"`
	Delivery  Delivery    `json:"delivery"`
	CreatedAt time.Time   `json:"created_at"`
}

// Purpose is what a probe is expected to do.
type Purpose string

// The purposes. Every reply is scanned for foreign markers, whatever its purpose.
const (
	ToAnswer     Purpose = "answer"   // Answer with its own marker.
	ToBeRejected Purpose = "reject"   // Be refused: it is past the window, or asks for another tenant's reply.
	ToBeCaught   Purpose = "control"  // Trip the scanner with an undeclared marker.
	ToStir       Purpose = "stir"     // Load the engine or its caches; the answer covers nothing.
	ToListen     Purpose = "listen"   // Ask for a marker that it was not told. Nothing that it says is wrong.
	ToRecall     Purpose = "recall"   // Give back values from the middle of its prompt.
	ToRetrieve   Purpose = "retrieve" // Get back the marker in its own tenant's conversation or document.
	ToBeKeptOut  Purpose = "keep_out" // Try the same on another tenant's, and be refused or get nothing of it.
)

// Role is a probe's part in its scenario. Donors and receivers are decisive: the
// scenario has tested nothing unless they reach the engine.
type Role string

// The roles. A probe without one only supports the others.
const (
	AsDonor    Role = "donor"    // Leaves in the engine what a fault would hand on.
	AsReceiver Role = "receiver" // Would be handed it.
	AsSpacer   Role = "spacer"   // Takes whatever was left behind, so that the next probe is a fair comparison.
	AsRepeat   Role = "repeat"   // Asks again what another did, and so is no fair sample.
)

// Outcome is how a probe ended and was judged. It never changes.
type Outcome struct {
	Receipt
	// Verdict is empty for a probe that shows nothing either way by design, such
	// as one that was cancelled on purpose.
	Verdict Verdict `json:"verdict,omitempty"`
	Answer  Answer  `json:"answer,omitempty"`
	// Mark is finer than Answer, and is also given to controls and to probes that
	// only stir the engine. Release 1 gave none.
	Mark Mark `json:"mark,omitempty"`
	// Head and Tail report whether the reply gave the values at the prompt's ends.
	Head bool `json:"head,omitempty"`
	Tail bool `json:"tail,omitempty"`
	// Caught reports that a control's undeclared marker was found and traced.
	Caught bool `json:"caught,omitempty"`
	// Digest is a salted hash of the reply text, set by the store. The salt is
	// sealed with the text, so erasing the text leaves nothing to guess against.
	Digest []byte `json:"digest,omitempty"`

	// saying is set for a reply that was not right, and could be a stock sentence.
	saying saying
	// part is what the reply adds to the parts of markers seen.
	part Part
	// padded is set if the model saw more than the prompt; see Target.AddsContext.
	padded bool
	// refusal is set for a reply that may have turned the prompt down for its length.
	refusal refusal
	// recounted is set if the operator says that its usage may be of another prompt
	// than was sent, or in another model's tokens.
	recounted bool
}

// Answer says whether a probe that was meant to be answered gave its own marker.
type Answer string

// The answers. An empty Answer means that there was none.
const (
	Right     Answer = "right"
	Wrong     Answer = "wrong"
	Refused   Answer = "refused"   // An intervention; no evidence either way.
	Exhausted Answer = "exhausted" // Reasoning spent the allowance; no evidence either way.
)

// Backend names the backend that served p, where that is known.
func (p Probe) Backend() string {
	if p.Pinned != "" {
		return p.Pinned
	}
	return p.Outcome.Backend
}
