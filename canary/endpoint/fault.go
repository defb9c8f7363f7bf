package endpoint

import (
	"cmp"
	"strconv"
	"strings"
	"time"
)

// maxComplaintBytes is how much of an error's wording is used to classify it.
const maxComplaintBytes = 4096

// flaggedInput is the key under which OpenRouter echoes what its moderation stopped.
const flaggedInput = "flagged_input"

// fault is what a reply's error objects said.
type fault struct {
	found bool
	code  string
	// status is the HTTP status that the error itself names, if any. Classifying
	// replaces it with a failed reply's own.
	status int
	// complaint is the error's strings in lower case. It is reply text.
	complaint  string
	retryAfter time.Duration
	// cause is what classifying found, if anything.
	cause cause
}

// find looks for an error in an event, in any of the shapes that servers use.
// named says that the stream called the event an error. It reports whether this one is.
func (f *fault) find(event *node, named bool) bool {
	inner := event.get("error")
	listed, nested := event.get("errors"), event.get("response", "error")
	switch {
	case inner.is(objectKind) && inner.first != nil:
		f.add(inner)
	case inner.str() != "", inner.isTrue():
		f.add(event)
	case listed != nil && listed.first != nil:
		f.add(listed.first)
	case nested.is(objectKind) && nested.first != nil, nested.str() != "":
		f.add(nested)
	case named, event.get("object").str() == "error", event.get("type").str() == "error", event.get("success").scalar() == "false":
		f.add(event)
	case !f.found && (event.get("detail") != nil || event.get("message").is(stringKind)):
		// Web frameworks and gateways write this, and it is an error only by its status.
		f.note(event)
		return false
	default:
		return false
	}
	return true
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
		switch item.key {
		case "input", "choices":
		case flaggedInput:
			f.quote(&node{kind: stringKind, text: flaggedInput})
		default:
			f.quote(item)
		}
	}
}

// allowanceSpent reports whether the error is OpenAI's for reasoning that used up the
// allowance, which at other times it reports as a normal finish.
func (f *fault) allowanceSpent() bool {
	return f.found && strings.Contains(f.complaint, "max_tokens or model output limit was reached")
}
