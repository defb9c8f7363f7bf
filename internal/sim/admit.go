package sim

import (
	"cmp"
	"net/http"
	"slices"
)

const (
	// inputMargin is how far SGLang's longest prompt falls short of its capacity.
	inputMargin = 6
	// keptHead is how many leading tokens Ollama keeps when it truncates.
	keptHead = 4
	// longestReply bounds every reply, whatever its allowance.
	longestReply = 16_384
)

// admit checks that req fits, and settles its allowance. Under
// AnswerAfterRejection it can both return a failure and leave req fit to run,
// which shows as req.standIn.
func (b *backend) admit(req *request) *failure {
	b.mu.Lock()
	req.faults = b.faults
	prefill, decode := b.prefillPool.tokens(), b.decodePool.tokens()
	b.mu.Unlock()

	if f := b.shield(req); f != nil {
		return f
	}
	room := min(b.cfg.Window, decode)
	limit := min(room, prefill) - inputMargin
	b.maskNames(req)
	b.consultMemory(req, limit-req.allowance)
	truncates := !req.intact && (req.faults.has(TruncateKeepHead) || req.faults.has(TruncateKeepTail))
	if truncates && len(req.prompt) >= limit {
		req.prompt, req.truncated = truncate(req.prompt, limit, req.faults), true
	}
	req.reserved = len(req.prompt)

	rejection := &failure{status: http.StatusBadRequest, prompt: len(req.prompt), limit: b.cfg.Window}
	// llama.cpp and Ollama cut the reply short where the others refuse.
	clamps := truncates || b.cfg.Engine == LlamaCpp || b.cfg.Engine == Ollama
	switch {
	case len(req.prompt) >= b.cfg.Window:
		rejection.kind = overWindow
	case !clamps && req.allowance > b.cfg.Window-len(req.prompt):
		rejection.kind, rejection.allowance = overWindow, req.allowance
	case len(req.prompt) < limit:
		rejection = nil
	case req.faults.has(Cloudflare) && len(req.prompt) < room:
		// Prefill rejects the prompt, but neither the client nor decode is told.
		req.standIn, rejection = true, nil
	default:
		rejection.kind, rejection.limit = overPool, limit
	}
	if rejection != nil && req.stream && req.faults.has(AnswerAfterRejection) {
		req.standIn, req.reserved = true, 1
	}
	req.allowance = min(cmp.Or(req.allowance, longestReply), longestReply, room-req.reserved)
	return rejection
}

func truncate(p prompt, limit int, faults faultSet) prompt {
	if faults.has(TruncateKeepHead) {
		// Leave a little room, so that something can still be generated.
		return p[:limit-min(limit/8, 64)]
	}
	return slices.Concat(p[:keptHead], p[len(p)-limit/2:])
}
