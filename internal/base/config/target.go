package config

import (
	"slices"
	"time"

	"crosstalk/canary"
	"crosstalk/canary/endpoint"
)

// targetDraft is a target and the settings that are folded into it once read.
type targetDraft struct {
	canary.Target
	headers, body map[string]canary.Secret
	limit         limit
	price         price
	application   canary.Application
}

var targetForm = section(targetDraft{Target: canary.Target{
	API:          canary.OpenAIChat,
	Schedule:     "@every 5m",
	DeepSchedule: "@daily",
	Caps:         defaultCaps,
	Timeout:      15 * time.Minute,
	Engine:       canary.EngineAuto,
}}, targetFields, finishTarget)

var (
	apiForm    = oneOf(endpoint.APIs()...)
	engineForm = oneOf(canary.EngineAuto, canary.EngineOff, canary.SGLang, canary.VLLM, canary.LlamaCpp, canary.Ollama, canary.TGI)
	queryForm  = mapOf(parseText, lineSecretForm)

	replyTokensForm = count(1, 1_000_000)
	engineURLsForm  = listOf(baseURLForm)
	returnAfterForm = checked(listOf(durationForm), func(n *node, waits []time.Duration) {
		if len(waits) == 0 {
			n.fail("is empty; list at least one wait, or switch the scenario off with scenarios: {return: false}")
		}
	})
)

// targetFields are also the fields of defaults, so none is marked required.
func targetFields(t *targetDraft) []field {
	return append([]field{
		bind("name", &t.Name, nameForm, "Names the target in pages, alerts and evidence. History follows the name."),
		bind("url", &t.URL, endpointForm, "The API's base address, or the full path of its completion route."),
		bind("api", &t.API, apiForm, "The dialect that the endpoint speaks. Default: openai-chat."),
		bind("model", &t.Model, textForm, "The model, as the endpoint names it."),
		bind("discover", &t.Discover, discoverForm, "In place of model: makes this a template, with a target for each model that the endpoint lists."),
		bind("context_tokens", &t.ContextTokens, windowForm, "The advertised window. 128k is 128,000 and 128Ki is 131,072. Default: ask the endpoint."),
		bind("labels", &t.Labels, labelsForm, "Labels that route alerts."),
		bind("tenants", &t.Tenants, tenantsForm, "At least two synthetic accounts."),
		bind("headers", &t.headers, headersForm, "Request headers of every tenant.").secret(),
		bind("body", &t.body, bodyForm, "Top-level request fields of every tenant.").secret(),
		bind("query", &t.Query, queryForm, "Parameters added to every request's URL.").secret(),

		bind("schedule", &t.Schedule, scheduleForm, "When short rounds run. Default: @every 5m."),
		bind("deep_schedule", &t.DeepSchedule, scheduleForm, "When rounds up to and past the window run. Default: @daily."),
		bind("scenarios", &t.Scenarios, scenariosForm, "Switches scenarios off, or gives them their own schedules."),
		bind("intrusive", &t.Intrusive, switchForm, "Allows scenarios that squeeze the pool. Default: false."),
		bind("exclude_above", &t.ExcludeAbove, tokensForm, "Leaves longer prompts out, and lists them as untested."),
		bind("return_after", &t.ReturnAfter, returnAfterForm, "When a planted session is come back to. Default: [5m, 3h]."),
		bind("shared_cache_accepted", &t.SharedCacheAccepted, switchForm, "Declares that tenants may share the prompt cache. Default: false."),
		bind("reroutes_long_prompts", &t.ReroutesLongPrompts, switchForm, "Declares that prompts too long for the model go to a larger one, and are answered. Default: false."),
		bind("compresses_prompts", &t.CompressesPrompts, switchForm, "Declares that a gateway shortens prompts, and reports the smaller count. Default: false."),
		bind("acceptances", &t.Acceptances, acceptancesForm, "Suspect kinds to live with for a time. They are recorded, but left out of the verdict."),
		bind("remembers", &t.Remembers, switchForm, "Declares that a tenant may see its own earlier prompts, so that only another tenant's are a leak. Default: false."),
		bind("vision", &t.Vision, switchForm, "Declares that the model reads images, which adds a few image probes to the lookalike scenario. Default: false."),
		bind("prefix_timing", &t.PrefixTiming, switchForm, "Adds the timing test to the prefix scenario. Default: false."),

		bind("budget", &t.limit, limitForm, "The most to spend per UTC day, as in 5M or $5. Default: what the schedules need, plus a reserve."),
		bind("price", &t.price, priceForm, "What a million tokens cost. A budget in money needs it."),
		bind("timeout", &t.Timeout, durationForm, "The longest that one probe may take. Default: 15m."),
		bind("reply_tokens", &t.ReplyTokens, replyTokensForm, "The output allowance. Default: small, and growing for a model that reasons."),
		bind("alert_after", &t.AlertAfter, durationForm, "How long suspect or blind lasts before it alerts. Default: three short intervals, at most 15m."),

		bind("backend_header", &t.BackendHeader, headerNameForm, "The reply header that identifies the backend."),
		bind("backends", &t.Backends, backendsForm, "Workers to pin probes to."),
		bind("engine", &t.Engine, engineForm, "The serving software to read capacity from. Default: auto."),
		bind("engine_urls", &t.EngineURLs, engineURLsForm, "Workers to read capacity from directly."),
		bind("engine_key", &t.EngineKey, keyForm, "A router's or an engine's own key, for reading capacity where the tenants' keys are refused.").secret(),
		bind("simulated", &t.Simulated, switchForm, "Labels the target's evidence as supporting no control. Default: false."),
		bind("objectives", &t.Objectives, objectivesForm, "What evidence packs hold the monitoring to."),
		bind("pool", &t.Caps.Pool, nameForm, "The entry of pools whose caps this target shares, in place of caps of its own."),
	}, slices.Concat(transportFields(&t.Transport, "the endpoint"), capFields(&t.Caps), applicationFields(&t.application))...)
}

func finishTarget(n *node, t *targetDraft) {
	n.require("name", "give the target one, such as prod")
	n.require("url", "give the API's address, such as http://127.0.0.1:8000/v1")
	if endpoint.NeedsModel(t.API) {
		if finishDiscover(n, t); t.Discover == nil && n.get("discover").usable() && !n.misspelt("discover") {
			n.require("model", "give the model's name, as the endpoint knows it")
		}
	}
	n.require("tenants", "list at least two, each with a name and a key")
	if t.ReturnAfter == nil {
		t.ReturnAfter = []time.Duration{5 * time.Minute, 3 * time.Hour}
	}
	if t.ContextTokens > 0 && t.ReplyTokens >= t.ContextTokens && n.get("context_tokens").usable() {
		n.at("reply_tokens").fail("leaves no room for a prompt; make it smaller than context_tokens")
	}
	if t.Engine == canary.EngineOff && len(t.EngineURLs) > 0 {
		n.at("engine_urls").fail("would never be read, because engine is off; remove one of the two")
	}
	finishApplication(n, t)
	finishURLs(n, t)
	finishTenants(n, t)
	finishScenarios(n, t)
	finishBudget(n, t)
}

// finishURLs cuts the target's and its backends' URLs down to the API's base.
func finishURLs(n *node, t *targetDraft) {
	cut := func(given *node, address *string) map[string]canary.Secret {
		if given == nil || !given.usable() || !n.get("api").usable() || t.Application != nil {
			return nil
		}
		base, query, err := endpoint.BaseURL(t.API, *address)
		if err != nil {
			given.fail("%v", err)
		}
		*address = base
		secrets := map[string]canary.Secret{}
		for name, value := range query {
			secrets[name] = canary.Secret(value)
		}
		return secrets
	}
	t.Query = overlaid(cut(n.get("url"), &t.URL), t.Query)
	for i, item := range n.get("backends").items() {
		cut(item.get("url"), &t.Backends[i].URL)
	}
}

var backendsForm = distinctNames(listOf(section(canary.Backend{}, backendFields, finishBackend)), func(b canary.Backend) string { return b.Name })

func backendFields(b *canary.Backend) []field {
	return []field{
		bind("name", &b.Name, textForm, "Names the backend in findings. Use its value of backend_header.").required("give the backend one, such as worker-1"),
		bind("url", &b.URL, baseURLForm, "The backend's own address."),
		bind("headers", &b.Headers, headersForm, "Headers that make the balancer choose this backend.").secret(),
	}
}

func finishBackend(n *node, b *canary.Backend) {
	if n.usable() && b.URL == "" && len(b.Headers) == 0 {
		n.fail("has nothing to pin probes with; give it a url or headers")
	}
}

var objectivesForm = section(canary.Objectives{}, func(o *canary.Objectives) []field {
	return []field{
		bind("coverage", &o.Coverage, shareForm, "The share of scheduled rounds that must be able to see a leak, as in 99%."),
		bind("notify", &o.Notify, durationForm, "The longest time to notify of an incident."),
		bind("acknowledge", &o.Acknowledge, durationForm, "The longest time to acknowledge one."),
		bind("resolve", &o.Resolve, durationForm, "The longest time to resolve one."),
	}
}, nil)
