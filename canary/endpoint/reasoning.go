package endpoint

import (
	"regexp"
	"strings"
)

// think notes a piece of reasoning, which the sweep then keeps.
func (r *reading) think(n *node) { r.noteThought(n.str()) }

func (r *reading) noteThought(s string) {
	r.reasoningBytes += len(s)
	r.generated = r.generated || s != ""
}

// splitThought allows for chat templates that write the opening tag themselves.
func splitThought(content string) (thought, answer string) {
	if before, after, closed := strings.Cut(content, "</think>"); closed {
		return before + "</think>", strings.TrimSpace(after)
	}
	if strings.HasPrefix(strings.TrimSpace(content), "<think>") {
		return content, ""
	}
	return "", content
}

// exhausted reports whether the allowance ran out with most of it gone on
// reasoning. An empty reply without a sign of reasoning is not excused.
func (r *reading) exhausted(answer string) bool {
	switch {
	case r.fault.allowanceSpent():
		return true
	case !r.ranOut(answer):
		return false
	case r.reasoningTokens > 0:
		return answer == "" || 2*r.reasoningTokens >= r.usage.Reply
	case r.reasoningBytes > 0:
		return r.reasoningBytes > len(answer)
	}
	return opensAsReasoning(answer)
}

// ranOut reports whether the reply ended for want of tokens. Workers AI's "response"
// format has no finish reason, and at times no usage either.
func (r *reading) ranOut(answer string) bool {
	if r.finish != "" {
		return finishOf(r.finish) == outOfTokens
	}
	return r.ended && (r.usage.Reply >= r.allowance || r.usage.Reply == 0 && answer == "")
}

var reasoningOpening = regexp.MustCompile(`^[\W\d]*(?:(?:okay|ok|alright|hmm|so|first)\W+)*` +
	`(?:the user|we need to|we are (?:asked|given)|i need to|let me|let's|analy[sz]e the|(?:here's a )?thinking process)\b`)

// opensAsReasoning reports whether content starts as reasoning does, in English.
// Where the chat template writes the opening tag and the server has no reasoning
// parser, nothing else marks reasoning that was cut off before its closing tag.
func opensAsReasoning(content string) bool {
	return reasoningOpening.MatchString(strings.ToLower(content[:min(len(content), 80)]))
}
