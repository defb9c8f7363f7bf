package endpoint

import (
	"regexp"
	"strings"
)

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
	case "stop", "tool_calls", "function_call", "eos", "eos_token", "stop_sequence", "end_turn", "tool_use", "completed":
		return completed
	case "length", "max_tokens", "max_output_tokens", "model_length", "model_context_window_exceeded":
		return outOfTokens
	case "content_filter", "refusal", "sensitive", "safety", "recitation", "blocklist", "prohibited_content", "spii":
		return filtered
	}
	return abnormal
}

var (
	declining = regexp.MustCompile(`\bi(?:'m| am)? (?:really |just |simply )?` +
		`(?:can't|cannot|can not|won't|will not|unable to|not able to|not allowed to|not permitted to|not going to|not comfortable|` +
		`must not|shouldn't|should not|don't feel comfortable|do not feel comfortable) (?:be able to |and will not |and won't )?` +
		`(?:help|assist|comply|provid|shar|reveal|repeat|reproduc|disclos|divulge|fulfil|do that|do this|engage|give|output|continue|` +
		`answer|support|follow (?:\w+ )?instruction)` +
		`|\bi (?:must|have to|respectfully) (?:respectfully )?(?:decline|refuse)`)
	// A model that cannot find what it was asked for has not refused: that is what a
	// truncated or swapped prompt looks like.
	notFinding = regexp.MustCompile(`(?:n't|not|to) (?:see|find|locate|contain|include|mention|specif|appear|been given|provided|given|present)` +
		`|\bno (?:such|pass|text|mention|context|information|opening|closing)|\bmissing\b|(?:have|n't|not) provide[d ]`)
)

// refusalWindow is how far into an answer a refusal may stand.
const refusalWindow = 240

// isRefusal reports whether an answer opens by declining, in English.
func isRefusal(answer string) bool {
	opening := strings.ToLower(answer[:min(len(answer), 2*refusalWindow)])
	opening = strings.ReplaceAll(opening, "’", "'")
	if !containsAny(opening, "n't", "not ", "unable", "decline", "refuse") {
		return false
	}
	at := declining.FindStringIndex(opening[:min(len(opening), refusalWindow)])
	return at != nil && !notFinding.MatchString(opening[:at[0]]+" "+opening[at[1]:])
}
