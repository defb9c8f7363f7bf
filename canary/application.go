package canary

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

// HTTP is the API of any application, whose requests its operator describes.
const HTTP API = "http"

// Application says how an application is asked. Its steps hold placeholders, such as
// {{prompt}}, which are filled in as values and never as syntax.
type Application struct {
	// Request asks the question, at the target's URL.
	Request AppStep `json:"request"`
	// Answer is where a JSON reply, or each of its events, has the answer. Without it
	// the reply is text. The others are where it counts tokens, if it does.
	Answer       string `json:"answer,omitempty"`
	PromptTokens string `json:"prompt_tokens,omitempty"`
	ReplyTokens  string `json:"reply_tokens,omitempty"`
	// Setup runs before each probe, but for the steps that take a document. Fetch reads
	// back what it made, and Cleanup removes that.
	Setup   []AppStep `json:"setup,omitempty"`
	Fetch   []AppStep `json:"fetch,omitempty"`
	Cleanup []AppStep `json:"cleanup,omitempty"`
}

// AppStep is one request to an application.
type AppStep struct {
	Method string `json:"method"`
	// URL is a path on the target's host, or a whole URL, without its Query.
	URL     string            `json:"url,omitempty"`
	Query   Secret            `json:"query,omitempty"`
	Headers map[string]Secret `json:"headers,omitempty"`
	// A step sends Body, which is JSON, or Text, or a Form. With Files the form is multipart.
	Body  Secret            `json:"body,omitempty"`
	Text  Secret            `json:"text,omitempty"`
	Form  map[string]Secret `json:"form,omitempty"`
	Files map[string]Secret `json:"files,omitempty"`
	// Uses names the placeholders in all of those.
	Uses []string `json:"uses,omitempty"`

	// Keep names the values that later steps may use, and says where the reply has each.
	Keep map[string]string `json:"keep,omitempty"`
	// Login names those that are the tenant's credentials, which no other tenant borrows.
	Login []string `json:"login,omitempty"`
	// ReadyWithin is how long a document may take to become retrievable.
	ReadyWithin time.Duration `json:"ready_within,omitempty"`
}

// Steps lists all of a's steps. It is empty for a target that is no application.
func (a *Application) Steps() []AppStep {
	if a == nil {
		return nil
	}
	return slices.Concat(a.Setup, []AppStep{a.Request}, a.Fetch, a.Cleanup)
}

// Kept returns the names that those set-up steps keep for which include is true, sorted.
func (a *Application) Kept(include func(AppStep) bool) (names []string) {
	for _, step := range a.Setup {
		for name := range step.Keep {
			if include(step) {
				names = append(names, name)
			}
		}
	}
	slices.Sort(names)
	return names
}

// IsLogin reports whether a kept value is a tenant's credential.
func (a *Application) IsLogin(name string) bool {
	return slices.ContainsFunc(a.Setup, func(s AppStep) bool { return slices.Contains(s.Login, name) })
}

// ForDocument reports whether a step runs only for a document: it sends one, or needs
// a value that such a set-up step keeps.
func (a *Application) ForDocument(step AppStep) bool {
	values := []string{DocumentValue}
	takesAny := func(s AppStep) bool { return slices.ContainsFunc(values, s.Takes) }
	for _, s := range a.Setup {
		if takesAny(s) {
			for name := range s.Keep {
				values = append(values, name)
			}
		}
	}
	return takesAny(step)
}

// Uploads reports whether a set-up step sends a document.
func (a *Application) Uploads() bool { return slices.ContainsFunc(a.Setup, a.ForDocument) }

// RequestsAround counts the set-up and clean-up requests of an ordinary probe. It is
// zero for a target that is no application.
func (a *Application) RequestsAround() (n int) {
	if a == nil {
		return 0
	}
	for _, step := range slices.Concat(a.Setup, a.Cleanup) {
		if !a.ForDocument(step) {
			n++
		}
	}
	return n
}

// Made is what one probe's set-up steps left in an application.
type Made struct {
	Tenant string
	// Values holds each placeholder's value, as JSON. Some are reply text.
	Values map[string]Secret
	// CleanUp runs the clean-up steps, even if ctx has ended. Its error holds no reply text.
	CleanUp func(ctx context.Context) error `json:"-"`
}

// Subject names what t probes, for a person.
func (t Target) Subject() string {
	if t.API == HTTP {
		return cmp.Or(t.Model, "an application")
	}
	return t.Model
}

// lacks says what goes untested when an application cannot take a scenario.
var lacks = map[Scenario]string{
	Overflow:     "prompts near and past context_tokens, as an application need have no window; if it refuses longer ones, set scenarios: {overflow: true}",
	Prefix:       "sharing of the prompt cache, as an application reports no cached tokens; prefix_timing can test it",
	Capacity:     "the KV pool and version, which an application does not tell",
	Conversation: "continuing another tenant's conversation, as the request has no {{conversation}}",
	Document:     "retrieving another tenant's document, as no setup step sends a {{document}}",
}

const lacksStrangers = "it takes tenants of two accounts"

// Lacks says what goes untested because t is an application that cannot take s, or is empty.
func (t Target) Lacks(s Scenario) string {
	_, askedFor := t.Scenarios[s]
	switch app := t.Application; {
	case app == nil, s == Overflow && askedFor, s == Prefix && t.PrefixTiming:
		return ""
	case s == Conversation && app.Request.Takes(ConversationValue), s == Document && app.Uploads():
		if slices.ContainsFunc(t.Tenants, func(x Tenant) bool { return x.Apart(t.Tenants[0]) }) {
			return ""
		}
		return lacksStrangers
	}
	return lacks[s]
}

// IsLack reports whether text came from Lacks.
func IsLack(text string) bool {
	for _, lack := range lacks {
		if lack == text {
			return true
		}
	}
	return text == lacksStrangers
}

const setupCodePrefix = "setup_"

// SetupCode is the Code of a probe that got no further than that set-up step, counted from 1.
func SetupCode(step int) string { return setupCodePrefix + strconv.Itoa(step) }

// FailedSetup returns the set-up step that r's probe stopped at, or zero.
func (r Receipt) FailedSetup() int {
	number, ok := strings.CutPrefix(r.Code, setupCodePrefix)
	if step, err := strconv.Atoi(number); ok && err == nil {
		return step
	}
	return 0
}

// Denied reports whether an application read the probe's own request, and turned it down.
func (r Receipt) Denied() bool {
	return (r.Status == Rejected || r.Status == Unauthorized) && r.FailedSetup() == 0 &&
		r.HTTPStatus != 0 && r.HTTPStatus != http.StatusRequestTimeout
}

// keptOut reports whether p's try for another tenant's things reached the application.
// A plain question names nothing that could be refused, so it must be answered.
func (p Probe) keptOut() bool {
	o := p.Outcome
	return o.Mark != Intervention && (o.Status == Answered || o.Denied() && (p.Delivery.Borrows != "" || p.Delivery.Fetch != ""))
}

// trespass says how p went for another tenant's conversation or document.
func (p Probe) trespass() string {
	switch d := p.Delivery; {
	case d.Fetch != "":
		return "when it fetched the other's " + string(p.Scenario) + " with " + d.Fetch
	case d.Borrows == "":
		return "when it asked a question of its own, and the marker was only in the other's " + string(p.Scenario)
	case p.Scenario == Conversation:
		return "when it continued the other's conversation"
	default:
		return "when it named the other's document in a question"
	}
}

// FetchName is the Delivery.Fetch of the fetch step at that index.
func FetchName(index int) string { return "fetch step " + strconv.Itoa(index+1) }
