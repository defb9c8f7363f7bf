package endpoint

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"crosstalk/canary"
	"crosstalk/internal/base/credential"
)

// Explain says in one sentence how a request ended and what to do about it. It
// holds no reply text, so it is safe in logs and alerts.
func Explain(r canary.Receipt) string {
	e := explanationOf(r)
	return strings.ToUpper(e.cause[:1]) + e.describe(r)[1:] + "."
}

type explanation struct{ cause, remedy string }

// describe gives the cause, the status and code, and the remedy, in lower case.
func (e explanation) describe(r canary.Receipt) string {
	var facts []string
	if r.HTTPStatus != 0 {
		facts = append(facts, fmt.Sprintf("HTTP %d", r.HTTPStatus))
	}
	if r.Code != "" {
		facts = append(facts, "code "+r.Code)
	}
	if r.Code == codeBadFinish && r.Finish != "" {
		facts = append(facts, "finish reason "+r.Finish)
	}
	text := e.cause
	if len(facts) > 0 {
		text += " (" + strings.Join(facts, ", ") + ")"
	}
	if e.remedy != "" {
		text += "; " + e.remedy
	}
	return text
}

func explanationOf(r canary.Receipt) explanation {
	if e, ok := setupExplanation(r); ok {
		return e
	}
	if lackedToken(r) {
		cause, remedy := credential.Explain(r.Code)
		return explanation{cause, remedy}
	}
	named := func(c cause) bool { return c.names(r.Code) && (r.Status == c.status || r.Status == canary.CutOff) }
	if i := slices.IndexFunc(causes, named); i >= 0 {
		return causes[i].explanation
	}
	if e, ok := byCode[r.Code]; ok && r.Status != canary.TooLarge && (r.HTTPStatus < 400 || r.Status == canary.Unreachable) {
		return e
	}
	if e, ok := byHTTPStatus[r.HTTPStatus]; ok && (r.Status == canary.Rejected || r.Status == canary.Unauthorized) {
		return e
	}
	if e, ok := byStatus[r.Status]; ok {
		return e
	}
	return explanation{cause: "the probe has no outcome yet"}
}

const (
	checkAddress = "check the target's url and api"
	checkEngine  = "look for the request in the engine's and the gateway's logs"
	checkRunaway = "check that the endpoint honours the output limit"
)

var byStatus = map[canary.Status]explanation{
	canary.Answered:     {cause: "the endpoint answered"},
	canary.OverLimit:    {"the prompt was rejected as too long", "if it was meant to fit, lower context_tokens or raise the engine's limit"},
	canary.CutOff:       {"the reply began but did not finish", checkEngine},
	canary.Cancelled:    {cause: "the probe was cancelled on purpose"},
	canary.Throttled:    {"the endpoint is rate-limiting or overloaded", "lower the target's caps or raise the account's limits"},
	canary.OutOfQuota:   {"the account's credit or allowance is spent", "top it up, or lower the target's budget"},
	canary.TooLarge:     {"the request was too large to reach the engine", "raise the gateway's body limit, or set exclude_above"},
	canary.Unauthorized: {"the key was refused", "check the tenant's key"},
	canary.Rejected:     {"the endpoint rejected the request", "check the target's model and api, and the tenant's body fields"},
	canary.ServerError:  {"the endpoint failed", checkEngine},
	canary.Malformed:    {"the reply is not in this API's format", checkAddress},
	canary.Unreachable:  {"the endpoint could not be reached", "check the target's url and the network"},
	canary.TimedOut:     {"the reply did not finish in time", "check the engine's load, or raise the target's timeout"},
	canary.Interrupted:  {cause: "the probe was stopped by a pause or a shutdown"},
	canary.Unsent:       {cause: "the probe's round ended before it was sent"},
	canary.Lost:         {"the process died before the probe's outcome was stored", "check why Crosstalk stopped"},
}

var byHTTPStatus = map[int]explanation{
	http.StatusForbidden:        {"the key was refused", "check that the tenant may use this model, and that no firewall blocks it"},
	http.StatusNotFound:         {"the endpoint knows no such path or model", "check the target's url, api and model"},
	http.StatusMethodNotAllowed: {"the endpoint takes no such request at this path", checkAddress},
	http.StatusRequestTimeout:   {"the endpoint gave up on the request", checkEngine},
	http.StatusFailedDependency: {"the engine failed while generating", checkEngine},
}

var byCode = map[string]explanation{
	codeDNS:         {"the host's name did not resolve", "check the target's url and this machine's DNS"},
	codeConnect:     {"no connection could be made", "check the target's url, and that the server is running"},
	codeTLS:         {"the TLS handshake failed", "check that the url's scheme is right, and the target's CA and client certificate"},
	codeProxy:       {"the proxy could not be used", "check the target's proxy and its credentials"},
	codeReset:       {"the connection was dropped", "check the server, and any gateway's timeouts and body limit"},
	codeNotHTTP:     {"the reply is not valid HTTP", "check the scheme and port in the target's url"},
	codeRedirect:    {"the endpoint sent a redirect, which is never followed", "set url to the final address, or get past the login with a header"},
	codeHTML:        {"the endpoint sent a web page", "check the target's url, and that no login stands in front of it"},
	codeEmpty:       {"the reply was empty", checkAddress},
	codeNotJSON:     {"the reply is not JSON", checkAddress},
	codeOtherAPI:    {"the reply is JSON, but holds no answer in this API's format", checkAddress},
	codeNoAnswer:    {"the reply has no text where request.answer says", "set that to the answer's path in a JSON reply, or leave it out for plain text"},
	codeEncoding:    {"the reply is not in the encoding it names", "check the gateway's compression"},
	codeBadJSON:     {"part of the reply was broken JSON", checkEngine},
	codeNoFinish:    {"the reply ended without a finish reason", checkEngine},
	codeBadFinish:   {"the engine ended the reply abnormally", checkEngine},
	codeBadRequest:  {"the request could not be built", "check that the target's api supports the scenario"},
	codeReplyLimit:  {fmt.Sprintf("the reply passed %d MiB and was cut off", maxReplyBytes>>20), checkRunaway},
	codeEventLimit:  {fmt.Sprintf("one line or event of the reply passed %d MiB and was cut off", maxEventBytes>>20), checkRunaway},
	codeTextLimit:   {fmt.Sprintf("the reply's text passed %d MiB and was cut off", maxTextBytes>>20), checkRunaway},
	codeHeaderLimit: {fmt.Sprintf("the reply's headers passed %d KiB", maxHeaderBytes>>10), "check the gateway"},
	codeJSONLimit:   {fmt.Sprintf("the reply's JSON passed %d levels or %d values and was cut off", maxDepth, maxValues), checkAddress},
}
