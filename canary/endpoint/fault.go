package endpoint

import (
	"cmp"
	"net/http"
	"strconv"
	"strings"
	"time"

	"crosstalk/canary"
)

// maxComplaintBytes is how much of an error's wording is used to classify it.
const maxComplaintBytes = 4096

// fault is what a reply's error objects said.
type fault struct {
	found bool
	code  string
	// status is the HTTP status that the error itself names, if any.
	status int
	// complaint is the error's strings in lower case. It is reply text.
	complaint  string
	retryAfter time.Duration
}

// find looks for an error in an event, in any of the shapes that servers use.
// named says that the stream called the event an error.
func (f *fault) find(event *node, named bool) {
	inner := event.get("error")
	listed := event.get("errors")
	switch {
	case inner.is(objectKind) && inner.first != nil:
		f.add(inner)
	case inner.str() != "", inner.isTrue():
		f.add(event)
	case listed != nil && listed.first != nil:
		f.add(listed.first)
	case event.get("response", "error") != nil:
		f.add(event.get("response", "error"))
	case named, event.get("object").str() == "error", event.get("type").str() == "error", event.get("success").scalar() == "false":
		f.add(event)
	case !f.found && (event.get("detail") != nil || event.get("message").is(stringKind)):
		// Web frameworks and gateways write this, and it is an error only by its status.
		f.note(event)
	}
}

func (f *fault) add(e *node) {
	f.found = true
	f.note(e)
}

func (f *fault) note(e *node) {
	f.quote(e)
	number := ""
	for _, key := range [...]string{"code", "status", "error_type", "type", "http_status_code"} {
		word := e.get(key).scalar()
		if n, err := strconv.Atoi(word); err == nil && n >= 400 && n < 600 {
			f.status = cmp.Or(f.status, n)
			number = word
		} else if word != "error" && word != "None" && isIdentifier(word, maxCodeBytes) {
			f.code = cmp.Or(f.code, word)
		}
	}
	f.code = cmp.Or(f.code, number)
	for _, detail := range e.get("details").items() {
		if wait, err := time.ParseDuration(detail.get("retryDelay").str()); err == nil {
			f.retryAfter = wait
		}
	}
}

// quote adds n's strings to the complaint, but for the parts of our own request
// that validators echo and the text that a model wrote beside the error.
func (f *fault) quote(n *node) {
	if room := maxComplaintBytes - len(f.complaint); room > 0 && n.is(stringKind) {
		f.complaint += strings.ToLower(n.text[:min(len(n.text), room)]) + " "
	}
	for _, item := range n.items() {
		if item.key != "input" && item.key != "choices" {
			f.quote(item)
		}
	}
}

// overLimitWordings are how engines and providers say that a prompt is too long.
var overLimitWordings = []string{
	"context length", "context_length", "context window", "contextwindowexceeded", "context size", "context limit",
	"exceed_context_size", "exceeds the maximum allowed length", "maximum model length", "max_model_len",
	"prompt is too long", "prompt too long", "input is too long", "input too long", "maximum prompt length",
	"exceeds the maximum number of tokens allowed", "input tokens exceed", "must have less than", "`inputs` tokens",
	"reduce the length of the messages",
}

// classify names the failure. httpStatus is the reply's own, which may be 200.
// ok is false when neither it nor the error says more than that something broke.
func (f *fault) classify(httpStatus int) (status canary.Status, ok bool) {
	code := httpStatus
	if code < 400 {
		code = f.status
	}
	says := func(phrases ...string) bool { return containsAny(f.complaint, phrases...) }
	switch {
	case code == http.StatusPaymentRequired, f.code == "3036",
		says("insufficient_quota", "credit balance", "usage limit", "spend limit", "budget_exceeded", "budget has been exceeded", "billing_hard_limit"):
		return canary.OutOfQuota, true
	case code == http.StatusTooManyRequests, code == 529, f.code == "3040", says("rate_limit", "overloaded"):
		return canary.Throttled, true
	case code == http.StatusUnauthorized, code == http.StatusForbidden,
		says("api_key_invalid", "api key not valid", "invalid_api_key", "authentication_error", "no_db_connection"):
		return canary.Unauthorized, true
	case says("context size has been exceeded"):
		// llama.cpp's shared pool is full. That ends every request in it, whatever its length.
	case f.code == "5021", says(overLimitWordings...):
		return canary.OverLimit, true
	case code == http.StatusRequestEntityTooLarge, f.code == "3006", says("request size is too large", "request_too_large", "payload size exceeds"):
		return canary.TooLarge, true
	case code == http.StatusServiceUnavailable && f.found:
		return canary.Throttled, true // An engine's full queue; a proxy's 503 has no error object.
	}
	return "", false
}

// allowanceSpent reports whether the error is OpenAI's for reasoning that used up the
// allowance, which at other times it reports as a normal finish.
func (f *fault) allowanceSpent() bool {
	return f.found && strings.Contains(f.complaint, "max_tokens or model output limit was reached")
}

// filtered reports whether the error is a content filter's.
func (f *fault) filtered() bool {
	return isFilterCode(f.complaint) || strings.Contains(f.complaint, "content management policy")
}

func isFilterCode(code string) bool {
	return containsAny(strings.ToLower(code), "content_filter", "content_policy", "contentpolicyviolation", "invalid_prompt", "responsibleaipolicyviolation")
}
