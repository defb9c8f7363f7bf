package endpoint

import (
	"net/http"
	"slices"

	"crosstalk/canary"
)

// cause is one reason for which endpoints turn a request down. It is known by any
// of its codes, words or HTTP statuses.
type cause struct {
	status canary.Status
	// codes are providers' error codes, and words are phrases of an error in lower case.
	codes, words []string
	http         []int
	// also lists phrases of which one must stand beside the words, and under the HTTP
	// statuses that the words need. They are for words that mean other things elsewhere.
	also  []string
	under []int
	// code is our own word for it. It is given if the provider's code does not name
	// the cause, so that a stored Receipt can be explained.
	code string
	// explanation is empty if the status's own says enough.
	explanation
	// ofPool is set for an engine's word that its memory is too small for the prompt.
	ofPool bool
}

var filterAdvice = explanation{"a content filter blocked the prompt", "exempt the test accounts from the filter or prompt shield, or relax it for them"}

// causes is read in order, and the first that fits holds. What an error says comes
// before its HTTP status, which providers choose freely. The exceptions are 401 and
// 429: an error that quotes the limits of a model does not make them about length.
var causes = []cause{
	{
		status: canary.OutOfQuota, code: "daily_allowance",
		codes: []string{"3036", "4006"}, words: []string{"daily free allocation"},
		explanation: explanation{"the account's free allowance for the day is spent", "it is renewed at 00:00 UTC; move the account to a paid plan, or lower the target's budget"},
	},
	{
		status: canary.OutOfQuota, http: []int{http.StatusPaymentRequired},
		words: []string{
			"insufficient_quota", "credit balance", "insufficient credits", "usage limit", "spend limit", "key limit exceeded",
			"budget_exceeded", "budget has been exceeded", "billing_hard_limit",
		},
	},
	{
		// Waiting does not help, so this is no Throttled.
		status: canary.TooLarge, code: "over_token_rate",
		words: []string{"request too large"}, also: []string{"rate_limit", "tokens per"},
		explanation: explanation{
			"the prompt alone is more than the account's token rate limit, so it can never get through",
			"raise that limit for the test accounts, or set exclude_above below it",
		},
	},
	{
		status: canary.Throttled, code: "project_quota",
		words: []string{"quota exceeded for", "exceeded the provisioned throughput"},
		explanation: explanation{
			"the project's quota for this model is used up, and may be zero",
			"raise it for this model and region, or lower the target's caps",
		},
	},
	{
		status: canary.Throttled, http: []int{http.StatusTooManyRequests, 529}, codes: []string{"3040"},
		words: []string{"rate_limit", "overloaded", "throttlingexception", "too many tokens, please wait"},
	},
	{
		status: canary.Unauthorized, http: []int{http.StatusUnauthorized},
		words: []string{"api_key_invalid", "api key not valid", "invalid_api_key", "authentication_error", "no_db_connection"},
	},
	{
		status: canary.Rejected, code: codeBlocked, explanation: filterAdvice,
		codes: []string{"content_filter", "content_policy_violation", "ResponsibleAIPolicyViolation"},
		words: []string{"content_filter", "content_policy", "policyviolation", "content management policy", flaggedInput},
	},
	{
		status: canary.Rejected, code: codeBlocked, explanation: filterAdvice,
		words: []string{"moderation", "was flagged", "guardrail", "prompt injection"}, under: []int{http.StatusBadRequest, http.StatusForbidden},
	},
	{
		// llama.cpp's shared pool is full. That ends every request in it, whatever its length.
		status: canary.ServerError, words: []string{"context size has been exceeded"},
	},
	{
		// SGLang's prefill and decode workers.
		status: canary.OverLimit, ofPool: true,
		words: []string{"exceeds the maximum number of tokens:", "kv memory budget", "kv byte budget", "too many swa kv tokens"},
	},
	{
		status: canary.OverLimit, codes: []string{"5021"},
		words: []string{
			"context length", "context_length", "context window", "contextwindowexceeded", "context size", "context limit",
			"exceed_context_size", "exceeds the maximum allowed length", "maximum model length", "max_model_len",
			"prompt is too long", "prompt too long", "input is too long", "input too long", "maximum prompt length", "maximum input length",
			"exceeds the maximum number of tokens allowed", "input tokens exceed", "must have less than", "`inputs` tokens",
			"reduce the length of the messages",
		},
	},
	{
		// OpenAI's filter, though some gateways give this code for length.
		status: canary.Rejected, code: codeBlocked, explanation: filterAdvice,
		codes: []string{"invalid_prompt"}, words: []string{"invalid_prompt"},
	},
	{
		status: canary.TooLarge, codes: []string{"3006"},
		words: []string{"request size", "request_too_large", "payload size", "payload too large", "entity too large", "body too large"},
	},
}

// fits reports whether c is what f says. httpStatus is the reply's, or the one that
// an error inside a success names.
func (c cause) fits(f *fault, httpStatus int) bool {
	said := containsAny(f.complaint, c.words...) && (c.also == nil || containsAny(f.complaint, c.also...)) &&
		(c.under == nil || slices.Contains(c.under, httpStatus))
	return said || slices.Contains(c.codes, f.code) || slices.Contains(c.http, httpStatus)
}

// names reports whether a Receipt's code stands for c.
func (c cause) names(code string) bool {
	return c.code != "" && (code == c.code || slices.Contains(c.codes, code))
}

// classify names the failure. httpStatus is the reply's own, which may be 200. The
// status is empty when neither it nor the error says more than that something broke.
func (f *fault) classify(httpStatus int) ending {
	if httpStatus >= 400 {
		f.status = httpStatus
	}
	if i := slices.IndexFunc(causes, func(c cause) bool { return c.fits(f, f.status) }); i >= 0 {
		if f.cause = causes[i]; f.cause.code != "" && !f.cause.names(f.code) {
			return ending{f.cause.status, f.cause.code}
		}
		return ending{f.cause.status, f.code}
	}
	switch {
	case f.status == http.StatusForbidden:
		return ending{canary.Unauthorized, f.code}
	case f.status == http.StatusRequestEntityTooLarge:
		return ending{canary.TooLarge, f.code}
	case f.status == http.StatusServiceUnavailable && f.found:
		return ending{canary.Throttled, f.code} // An engine's full queue; a proxy's 503 has no error object.
	}
	return ending{code: f.code}
}

// filtered reports whether the error, once classified, is a content filter's.
func (f *fault) filtered() bool { return f.cause.code == codeBlocked }

// Filtered reports whether a content filter turned the request down.
func Filtered(r canary.Receipt) bool {
	return r.Status == canary.Rejected && slices.ContainsFunc(causes, func(c cause) bool { return c.code == codeBlocked && c.names(r.Code) })
}
