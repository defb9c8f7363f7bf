package sim

import "time"

const (
	outcomeOK           = "ok"
	outcomeStandIn      = "stand_in"
	outcomeTruncated    = "truncated"
	outcomeRejected     = "rejected"
	outcomeCancelled    = "cancelled"
	outcomeUnauthorized = "unauthorized"
	outcomeInvalid      = "invalid"
)

// A LogLine is what Config.Log gets for one request. It holds no text and no key.
type LogLine struct {
	Time            time.Time `json:"time"`   // When the request arrived.
	Tenant          int       `json:"tenant"` // By place in Config.Keys or first appearance; -1 for a bad key.
	Backend         string    `json:"backend"`
	RequestID       string    `json:"request_id"`
	ClientRequestID string    `json:"client_request_id"`
	PromptTokens    int       `json:"prompt_tokens"` // As sent, whatever usage said.
	// Outcome is ok, stand_in, truncated, rejected (too long), cancelled,
	// unauthorized or invalid.
	Outcome   string `json:"outcome"`
	Behaviour Fault  `json:"behaviour,omitempty"` // The one that struck the request.
}

// Stats counts requests to the model since the server was made. Background
// traffic and the capacity and control routes are left out.
type Stats struct {
	Requests int64 `json:"requests"`
	// PromptTokens is the size, as sent, of every prompt that was accepted,
	// including those cached, cancelled later or silently dropped.
	PromptTokens     int64 `json:"prompt_tokens"`
	CompletionTokens int64 `json:"completion_tokens"`
	Rejected         int64 `json:"rejected"` // As too long.
	Cancelled        int64 `json:"cancelled"`
	// Struck counts the requests that a behaviour struck, if the caller stayed
	// for the reply.
	Struck int64 `json:"struck"`
}

// Stats returns the counts so far.
func (s *Server) Stats() Stats {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.stats
}

func (s *Server) countAccepted(tokens int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stats.PromptTokens += int64(tokens)
}

func (x *exchange) record(outcome string) {
	s := x.s
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stats.CompletionTokens += int64(x.out.generated)
	switch outcome {
	case outcomeRejected:
		s.stats.Rejected++
	case outcomeCancelled:
		s.stats.Cancelled++
	}
	if x.req.struck != "" && outcome != outcomeCancelled {
		s.stats.Struck++
	}
	if s.cfg.Log == nil {
		return
	}
	line := LogLine{
		Time:            x.arrived.UTC(),
		Tenant:          x.req.tenant,
		RequestID:       x.requestID(),
		ClientRequestID: x.r.Header.Get("X-Client-Request-Id"),
		PromptTokens:    x.sent,
		Outcome:         outcome,
		Behaviour:       x.req.struck,
	}
	if x.backend != nil {
		line.Backend = x.backend.name
	}
	_, _ = s.cfg.Log.Write(append(encode(line), '\n')) // A broken log must not fail the request.
}
