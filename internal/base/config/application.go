package config

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"crosstalk/canary"
)

const (
	// applicationTokens is the longest prompt for an application that declares no context_tokens.
	applicationTokens = 2048
	// urlTokens is the longest that a prompt in a URL may be, since that is held whole.
	urlTokens = 16384
)

// applicationFields are the fields of a target that only api: http takes.
func applicationFields(app *canary.Application) []field {
	request := form[requestDraft]{requestForm.schema, func(n *node) requestDraft {
		r := requestForm.read(n)
		app.Request, app.Answer, app.PromptTokens, app.ReplyTokens = r.AppStep, r.answer, r.usage.prompt, r.usage.reply
		return r
	}}
	return []field{
		bind("request", new(requestDraft), request, "For api: http, how to ask the application, and where its reply has the answer."),
		bind("setup", &app.Setup, setupForm, "For api: http, requests that come before a probe, such as opening a conversation or uploading a document."),
		bind("fetch", &app.Fetch, fetchForm, "For api: http, requests that read back a conversation or a document, which another tenant then tries."),
		bind("cleanup", &app.Cleanup, cleanupForm, "For api: http, requests that remove what a probe made."),
	}
}

// finishApplication checks that each step has the values that it needs. It comes before finishURLs.
func finishApplication(n *node, t *targetDraft) {
	app := &t.application
	if t.API != canary.HTTP {
		for _, f := range applicationFields(app) {
			if given := n.get(f.name); given != nil && n.get("api").usable() && given.parent.key != "defaults" {
				given.fail("is only for an application; set api: http, or remove it")
			}
		}
		return
	}
	n.require("request", `say how to ask, as in request: {body: {question: "{{prompt}}"}, answer: text}`)
	t.Application, t.ContextTokens = app, cmp.Or(t.ContextTokens, applicationTokens)
	t.URL = app.Request.TakeURL(t.URL)
	if n.get("request") == nil || slices.ContainsFunc([]string{"url", "request", "setup"}, func(key string) bool { return !n.get(key).usable() }) {
		return
	}

	known := []string{canary.TenantValue, canary.KeyValue, canary.ModelValue, canary.ReplyTokensValue, canary.UUIDValue}
	if !slices.Contains(app.Kept(anyStep), canary.ConversationValue) {
		known = append(known, canary.ConversationValue)
	}
	for i, item := range n.get("setup").items() {
		checkValues(item, app.Setup[i], t, append(known, canary.DocumentValue))
		for _, name := range slices.Sorted(maps.Keys(app.Setup[i].Keep)) {
			if slices.Contains(known, name) || name == canary.PromptValue || name == canary.DocumentValue {
				item.at("keep").at(name).fail("is a name that is already taken; choose another, such as %s_id", name)
			}
			known = append(known, name)
		}
	}
	checkValues(n.get("request"), app.Request, t, append(known, canary.PromptValue))
	for key, steps := range map[string][]canary.AppStep{"fetch": app.Fetch, "cleanup": app.Cleanup} {
		for i, item := range n.get(key).items() {
			checkValues(item, steps[i], t, known)
		}
	}
	checkRequest(n, t)
	for i, item := range n.get("setup").items() {
		settleLogin(item, &app.Setup[i], app)
	}
	if app.Uploads() && !t.Remembers && n.get("remembers") != nil {
		n.at("remembers").fail("cannot be false with a {{document}}, which its owner's other probes may retrieve; remove it")
	}
	t.Remembers = t.Remembers || app.Uploads()
}

func anyStep(canary.AppStep) bool { return true }

func checkValues(n *node, step canary.AppStep, t *targetDraft, known []string) {
	for _, name := range step.Uses {
		switch {
		case !slices.Contains(known, name):
			n.fail("has a placeholder that it cannot take; use {{%s}}, or keep a value of that name in an earlier setup step", strings.Join(known, "}}, {{"))
		case name == canary.ModelValue && t.Model == "":
			n.fail("has {{model}}, and the target has no model; give it one")
		default:
			continue
		}
		return
	}
}

func checkRequest(n *node, t *targetDraft) {
	app := t.Application
	inPath := canary.AppStep{Uses: canary.Placeholders(t.URL)}
	switch inURL := canary.Placeholders(t.URL + string(app.Request.Query)); {
	case !n.get("request").usable():
	case !app.Request.Takes(canary.PromptValue):
		n.at("request").fail(`has no place for the prompt; write "{{prompt}}" where it goes, as in body: {question: "{{prompt}}"}`)
	case slices.Contains(inURL, canary.PromptValue) && t.ContextTokens > urlTokens:
		n.at("url").fail("cannot hold prompts of over %s tokens; send {{prompt}} in the body, or lower context_tokens", canary.FormatTokens(urlTokens))
	case app.ForDocument(inPath):
		n.at("url").fail("has a document's value in its path, and most probes have no document; move it to the query or the body")
	case len(app.Fetch) > 0 && !app.Uploads() && !app.Request.Takes(canary.ConversationValue):
		n.at("fetch").fail("would never run; give the request a {{conversation}}, or a setup step a {{document}}")
	}
}
