package endpoint

import (
	"cmp"
	"net/http"
	"strings"

	"crosstalk/canary"
	"crosstalk/internal/base/outbound"
)

// ending is how a request ended, in a Receipt's words. The zero value means that
// nothing got in the way.
type ending struct {
	status canary.Status
	code   string
}

// conclude says how the request ended. broke is why the body stopped early, if it did.
func (r *reading) conclude(resp *http.Response, broke ending) ending {
	if r.fault.allowanceSpent() {
		return ending{status: canary.Answered}
	}
	if resp.StatusCode < 200 || resp.StatusCode >= 300 {
		return r.concludeFailure(resp)
	}
	finished := r.known && !r.broken && r.limit == "" && r.dialect.finished(r)
	switch {
	case r.fault.found:
		e := r.fault.classify(resp.StatusCode)
		if e.status == "" || r.generated && e.status != canary.OverLimit {
			e.status = canary.CutOff
		}
		return ending{e.status, cmp.Or(e.code, codeError)}
	case r.blocked:
		return ending{canary.Rejected, codeBlocked}
	case r.finish != "" && finishOf(r.finish) == abnormal:
		return ending{canary.CutOff, codeBadFinish}
	case finished && (r.ended || broke.status == ""):
		return ending{status: canary.Answered}
	case finished && !r.streamed && broke.status == canary.Cancelled:
		return ending{status: canary.Answered}
	case broke.status != "" && broke.status != canary.CutOff:
		return broke
	case !r.known && (r.limit != "" || broke.status == "" || r.isHTML()):
		return ending{canary.Malformed, cmp.Or(r.limit, r.format())}
	case r.limit != "" || broke.status != "":
		return ending{canary.CutOff, cmp.Or(r.limit, broke.code)}
	case r.broken:
		return ending{canary.CutOff, codeBadJSON}
	}
	return ending{canary.CutOff, codeNoFinish}
}

func (r *reading) concludeFailure(resp *http.Response) ending {
	if r.isHTML() {
		r.fault.code = codeHTML // A page's wording says nothing about the engine.
	} else {
		r.fault.quote(&node{kind: stringKind, text: r.opening})
	}
	e := r.fault.classify(resp.StatusCode)
	switch {
	case resp.StatusCode < 300:
		return ending{canary.Malformed, codeNotHTTP}
	case resp.StatusCode < 400:
		return ending{canary.Malformed, codeRedirect}
	case resp.StatusCode == http.StatusProxyAuthRequired:
		return ending{canary.Unreachable, codeProxy}
	case e.status == canary.Throttled && resp.StatusCode == http.StatusTooManyRequests && resp.Header.Get("X-Should-Retry") == "false":
		e.status = canary.OutOfQuota
	case e.status != "":
	case resp.StatusCode == http.StatusServiceUnavailable && outbound.RetryAfter(resp.Header, maxRetryAfter) > 0:
		e.status = canary.Throttled
	case resp.StatusCode < 500:
		e.status = canary.Rejected
	default:
		e.status = canary.ServerError
	}
	return e
}

// empty reports whether a success ended cleanly, with nothing generated: no body, no
// event, or no token before the end.
func (r *reading) empty(receipt canary.Receipt) bool {
	clean := receipt.Status == canary.Answered || receipt.Code == codeEmpty || receipt.Code == codeNoFinish && r.ended
	return clean && receipt.HTTPStatus == http.StatusOK && !r.generated && !r.fault.found
}

func (r *reading) isHTML() bool { return strings.HasPrefix(strings.TrimSpace(r.opening), "<") }

// format says what a body was, given that it was not the API's.
func (r *reading) format() string {
	switch {
	case r.isHTML():
		return codeHTML
	case r.parsed:
		return codeOtherAPI
	case r.opening != "" || r.broken:
		return codeNotJSON
	}
	return codeEmpty
}
