package canary

import (
	"time"

	"crosstalk/canary/marker"
	"crosstalk/canary/prompt"
)

// Request is what an endpoint client needs to send one probe.
type Request struct {
	// ProbeID is sent as X-Client-Request-Id, so that a provider can find the
	// probe in its own logs.
	ProbeID marker.ID
	Tenant  Tenant
	Backend *Backend // Nil leaves the choice to the balancer.
	Prompt  prompt.Spec
	Delivery
	// Began, if set, is called once, when a stream's first generated text arrives.
	// Reading waits for it to return.
	Began func()
	// Using, if set, is what an earlier probe's set-up made in an application. Its own
	// tenant goes on in it. Another sets up afresh, and takes only what Borrows names.
	Using *Made
	// Timeout, if set, takes the place of the target's.
	Timeout time.Duration
	// MayResend, if set, is asked before a rejected request is sent again. It may wait,
	// and the timeout then starts afresh. If it says no, the rejection is the reply.
	MayResend func(rejected Receipt) bool
}

// Delivery is how a prompt is sent.
type Delivery struct {
	Shape       Shape `json:"shape,omitempty"`
	Stream      bool  `json:"stream,omitempty"`
	ReplyTokens int   `json:"reply_tokens,omitempty"`
	// CancelAt and CancelAfter drop the connection on purpose.
	CancelAt    CancelPoint   `json:"cancel_at,omitempty"`
	CancelAfter time.Duration `json:"cancel_after,omitempty"`
	// NewConnection bypasses kept connections.
	NewConnection bool `json:"new_connection,omitempty"`
	// Cache asks for prompt caching where a provider makes it opt-in.
	Cache bool `json:"cache,omitempty"`
	// Logprobs asks for the first token's likeliest alternatives, where the API has them.
	Logprobs bool `json:"logprobs,omitempty"`

	// Alike, if set, makes the request agree with every other of the same value in
	// all that a gateway might key on, but for the key and the prompt: a system
	// prompt, the opening turns, the end user's name and a cache key.
	Alike string `json:"alike,omitempty"`
	// CallerID, if set, is sent wherever an engine takes a caller's id for the request.
	CallerID string `json:"caller_id,omitempty"`

	// Keep asks the Responses API to store the reply. Fetch reads a stored reply
	// by id and sends no prompt; ChainOn continues one. Both take only ids that
	// were given to our own tenants.
	Keep    bool   `json:"keep,omitempty"`
	Fetch   string `json:"fetch,omitempty"`
	ChainOn string `json:"chain_on,omitempty"`

	// These are for an application. There, Keep leaves it to the scenario to clean up,
	// and Fetch is the name of one of its fetch steps. Upload sends the prompt as a
	// document, and asks nothing. Borrows lists, with spaces between, the names of the
	// values that are another tenant's.
	Upload  bool   `json:"upload,omitempty"`
	Borrows string `json:"borrows,omitempty"`
}

// Shape says where, besides the user's message, a request carries its marker.
// An API that lacks a shape sends the plain one.
type Shape string

// The shapes. The first three place the prompt's Statement as well as the prompt.
const (
	Plain    Shape = ""
	InSystem Shape = "system" // In a system prompt.
	InTool   Shape = "tool"   // In a tool's description; the model is asked to answer by calling it.
	InSchema Shape = "schema" // In the description of a JSON schema for the answer.
	// These hold the prompt or its Statement, and end on a turn that has no marker and
	// is the same in all that are Alike.
	InHistory    Shape = "history"     // The prompt is an earlier turn.
	InSystemOnly Shape = "system_only" // The Statement is in the system prompt.
	InToolResult Shape = "tool_result" // The Statement is what a tool returned.
	InImage      Shape = "image"       // The Statement is drawn in an image.
)

// SendsPrompt reports whether a request of this shape holds the prompt, and not just
// its Statement.
func (s Shape) SendsPrompt() bool { return s != InSystemOnly && s != InToolResult && s != InImage }

// CancelPoint is a moment in a request's life.
type CancelPoint string

// The points at which a probe can be cancelled.
const (
	DuringUpload     CancelPoint = "upload"      // Half-way through the body.
	BeforeFirstToken CancelPoint = "first_token" // CancelAfter past the upload's end.
	MidStream        CancelPoint = "stream"      // After the first generated text.
)
