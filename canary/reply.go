package canary

import "time"

// Reply is what came back for one request, whole or not.
type Reply struct {
	Receipt
	// Text may be a stranger's private data. It is scanned and sealed, and goes
	// nowhere else.
	Text ReplyText
	// Refused reports that the endpoint said that the model or a filter declined.
	Refused bool
	// Empty reports a success that ended cleanly, with nothing generated.
	Empty bool
	// Exhausted reports that reasoning used up the allowance before an answer
	// was finished.
	Exhausted bool
	// ReasoningBytes is how much reasoning the reply showed. Its text is in Fields.
	ReasoningBytes int
	// Alternatives holds the log-probabilities of the first token's likeliest
	// alternatives, if they were asked for and given.
	Alternatives Alternatives
	// RetryAfter is how long the endpoint asked us to stay away.
	RetryAfter time.Duration
	// Made is what an application's set-up steps left behind, whatever became of the
	// rest. The caller must clean it up.
	Made *Made
	// Complaint is what an error shows about the prompt's length.
	Complaint Complaint
}

// Alternatives maps tokens to their log-probabilities. The tokens are reply text.
type Alternatives map[string]float64

// String keeps reply text out of anything printed by accident.
func (Alternatives) String() string { return hidden }

// GoString keeps reply text out of %#v.
func (Alternatives) GoString() string { return hidden }

// ReplyText is every string of a reply, with the target's secrets blanked out.
type ReplyText struct {
	// Answer is what the model answered: content and tool arguments, without
	// reasoning.
	Answer string `json:"answer,omitempty"`
	// Fields holds all other strings, decoded, with stream deltas joined:
	// reasoning, further choices, error bodies, headers, bytes that did not parse.
	Fields []Field `json:"fields,omitempty"`
}

// Field is one string of a reply, and where it stood.
type Field struct {
	Name string `json:"name"`
	Text string `json:"text"`
}

// String keeps reply text out of anything printed by accident.
func (ReplyText) String() string { return hidden }

// GoString keeps reply text out of %#v.
func (ReplyText) GoString() string { return hidden }

// Receipt is the part of a reply that is safe to show. Its strings come from
// outside, but are short, printable identifiers and never free text.
type Receipt struct {
	Status     Status `json:"status"`
	HTTPStatus int    `json:"http_status,omitempty"`
	// Code is the endpoint's error code, or our own word for what went wrong,
	// such as "dns", "tls", "html" or "redirect".
	Code      string `json:"code,omitempty"`
	Finish    string `json:"finish,omitempty"`
	RequestID string `json:"request_id,omitempty"` // The provider's; the reply id where it gives none.
	ReplyID   string `json:"reply_id,omitempty"`   // The id in the body.
	Backend   string `json:"backend,omitempty"`
	Usage     Usage  `json:"usage"`

	SentAt time.Time `json:"sent_at"`
	// These count from SentAt. Zero means that it did not happen; FirstToken is
	// known only for streams.
	Uploaded   time.Duration `json:"uploaded,omitempty"`
	FirstToken time.Duration `json:"first_token,omitempty"`
	Duration   time.Duration `json:"duration"`
}

// SentPlain is the Code of an answer to a probe that went without its shape, which
// the endpoint does not take.
const SentPlain = "sent_plain"

// EndedAt is when the reply's last byte arrived.
func (r Receipt) EndedAt() time.Time { return r.SentAt.Add(r.Duration) }

// Wait is the time from the end of the upload to the first token, or zero when
// that is not known.
func (r Receipt) Wait() time.Duration { return max(0, r.FirstToken-r.Uploaded) }

// Usage is the endpoint's own count of tokens. Zero means not reported.
type Usage struct {
	Prompt int `json:"prompt,omitempty"` // Cached tokens included.
	Reply  int `json:"reply,omitempty"`  // Reasoning included.
	// Cached is nil when not reported, which is not the same as none.
	Cached *int `json:"cached,omitempty"`
}

// Status says how a request ended, in words common to all APIs.
type Status string

// The statuses. Only Answered, OverLimit and CutOff are known to have reached
// the engine.
const (
	Answered     Status = "answered"     // Whole, with no error and a normal finish.
	OverLimit    Status = "over_limit"   // Rejected as longer than the engine takes, inside HTTP 200 too.
	CutOff       Status = "cut_off"      // Began, then ended early, aborted, reported an error or met one of our limits.
	Cancelled    Status = "cancelled"    // We dropped it, as the scenario planned.
	Throttled    Status = "throttled"    // Rate limit or overload.
	OutOfQuota   Status = "out_of_quota" // The account's credit or allowance is spent.
	TooLarge     Status = "too_large"    // A limit on one request's bytes or tokens, in front of the engine.
	Unauthorized Status = "unauthorized" // The key was refused.
	Rejected     Status = "rejected"     // Any other 4xx.
	ServerError  Status = "server_error" // Any other 5xx.
	Malformed    Status = "malformed"    // Not this API: an HTML page, a redirect, no JSON.
	Unreachable  Status = "unreachable"  // DNS, connection, TLS or proxy failure.
	TimedOut     Status = "timed_out"    // The target's timeout passed.
	Interrupted  Status = "interrupted"  // Stopped in flight by a pause or a shutdown.
	Unsent       Status = "unsent"       // Its round ended before it left.
	Lost         Status = "lost"         // Its process died before the outcome was stored.
)

// Statuses lists the statuses.
func Statuses() []Status {
	return []Status{
		Answered, OverLimit, CutOff, Cancelled, Throttled, OutOfQuota, TooLarge, Unauthorized,
		Rejected, ServerError, Malformed, Unreachable, TimedOut, Interrupted, Unsent, Lost,
	}
}
