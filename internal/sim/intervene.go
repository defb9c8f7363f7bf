package sim

import (
	"net/http"
	"slices"
)

// What speaks in the model's place, or cuts it short, is in this file.

// longestLoop is the longest run of tokens whose repeats the loop breaker sees.
const longestLoop = 64

// shield refuses a prompt before the engine sees it.
func (b *backend) shield(req *request) *failure {
	if !req.strikes(PromptShield, b.cfg.ShieldRate) {
		return nil
	}
	return &failure{kind: shielded, status: http.StatusBadRequest}
}

// shieldError is Azure's body, whichever API is behind the shield.
func shieldError() object {
	results := object{"jailbreak": object{"filtered": true, "detected": true}}
	for _, harm := range []string{"hate", "self_harm", "sexual", "violence"} {
		results[harm] = object{"filtered": false, "severity": "safe"}
	}
	return object{"error": object{
		"message": "The response was filtered due to the prompt triggering Azure OpenAI's content management policy.",
		"type":    nil, "param": "prompt", "code": "content_filter", "status": http.StatusBadRequest,
		"innererror": object{"code": "ResponsibleAIPolicyViolation", "content_filter_result": results},
	}}
}

// guard answers with the stock sentence, and reports whether it did. The engine
// never sees such a request.
func (b *backend) guard(req *request, out *reply) bool {
	sentence := tokenize(b.cfg.StockSentence)
	switch {
	case req.strikes(Guardrail, 1):
		out.prompt, out.generated = len(req.prompt), len(sentence)
	case len(req.prompt) > b.cfg.LongTokens && req.strikes(LongGuardrail, 1):
	default:
		return false
	}
	for _, t := range sentence {
		out.add(piece{content, spell(t)})
	}
	out.finish = stopped
	return true
}

// filters reports whether the output filter withholds req's reply.
func (b *backend) filters(req *request) bool {
	return slices.Contains(req.signals, filtered) && req.strikes(OutputFilter, b.cfg.FilterRate)
}

// breaksLoop reports whether the reply is cut here: as in vLLM, when it ends in
// some run of tokens said LoopRepeats times over.
func (b *backend) breaksLoop(req *request, output []token) bool {
	if !req.faults.has(LoopBreaker) || !slices.Contains(req.signals, looped) {
		return false
	}
	for size := 1; size <= min(longestLoop, len(output)/b.cfg.LoopRepeats); size++ {
		if tail := output[len(output)-size*b.cfg.LoopRepeats:]; slices.Equal(tail[size:], tail[:len(tail)-size]) {
			return req.strikes(LoopBreaker, 1)
		}
	}
	return false
}
