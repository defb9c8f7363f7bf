package endpoint

import "strings"

// finish is what a finish reason means, in any of the APIs.
type finish int

const (
	// abnormal is any reason not known to be otherwise, such as "abort".
	abnormal finish = iota
	completed
	outOfTokens
	filtered
)

func finishOf(reason string) finish {
	switch strings.ToLower(reason) {
	case "stop", "tool_calls", "function_call", "eos", "eos_token", "stop_sequence", "end_turn", "tool_use", "completed",
		"repetition": // A loop breaker cut the reply short. What it says by then can be marked.
		return completed
	case "length", "max_tokens", "max_output_tokens", "model_length", "model_context_window_exceeded":
		return outOfTokens
	case "content_filter", "refusal", "sensitive", "safety", "recitation", "blocklist", "prohibited_content", "spii",
		"guardrail_intervened", "content_filtered", "model_armor":
		return filtered
	}
	return abnormal
}
