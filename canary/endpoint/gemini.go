package endpoint

import (
	"net/http"
	"net/url"
	"strings"

	"crosstalk/canary"
)

// gemini is Google's generateContent API.
type gemini struct{}

func (gemini) authorize(h http.Header, tenant canary.Tenant) {
	if tenant.Key != "" {
		h.Set("X-Goog-Api-Key", string(tenant.Key))
	}
}

func (gemini) request(q question) (string, object) {
	config := object{"maxOutputTokens": q.ReplyTokens}
	q.addTemperature(config)
	body := object{
		"contents":         []object{{"role": "user", "parts": []object{{"text": promptSlot}}}},
		"generationConfig": config,
	}
	switch q.Shape {
	case canary.InSystem:
		body["systemInstruction"] = object{"role": "user", "parts": []object{{"text": q.Prompt.Statement()}}}
	case canary.InTool:
		body["tools"] = []object{{"functionDeclarations": []object{q.tool("parametersJsonSchema")}}}
		body["toolConfig"] = object{"functionCallingConfig": object{"mode": "ANY"}}
	case canary.InSchema:
		config["responseMimeType"], config["responseJsonSchema"] = "application/json", q.schema()
	}
	if q.Stream {
		return geminiModel(q.model) + ":streamGenerateContent?alt=sse", body
	}
	return geminiModel(q.model) + ":generateContent", body
}

func geminiModel(model string) string {
	return "/models/" + url.PathEscape(strings.TrimPrefix(model, "models/"))
}

func (gemini) read(event *node, r *reading) {
	r.identify(event.get("responseId"))
	usage := event.get("usageMetadata")
	thoughts := usage.get("thoughtsTokenCount").count()
	r.countTokens(
		usage.get("promptTokenCount").count(),
		usage.get("candidatesTokenCount").count()+thoughts,
		thoughts,
		usage.get("cachedContentTokenCount"),
	)
	if reason := event.get("promptFeedback", "blockReason").str(); reason != "" {
		r.known, r.blocked = true, true
		r.finishWith(reason)
	}
	for position, candidate := range event.get("candidates").items() {
		if indexOf(candidate, position) != 0 {
			continue
		}
		r.known = true
		for _, part := range candidate.get("content", "parts").items() {
			if part.get("thought").isTrue() {
				r.think(part.get("text"))
			} else {
				r.say(part.get("text"))
			}
			r.call(len(r.order), part.get("functionCall", "args"))
		}
		r.finishWith(candidate.get("finishReason").str())
	}
}

func (gemini) finished(r *reading) bool { return r.finish != "" }
