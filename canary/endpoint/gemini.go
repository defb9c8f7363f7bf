package endpoint

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"crosstalk/canary"
)

var geminiFormat = format{
	api:          canary.Gemini,
	dialect:      postsJSON(gemini{}),
	operation:    regexp.MustCompile(`/models/[^/]+:(generateContent|streamGenerateContent)$`),
	completePath: func(path string, _ map[string]string) string { return cmp.Or(path, "/v1beta") },
	settleQuery:  geminiQuery,
	keyHeaders:   []string{"X-Goog-Api-Key"},
	putKey:       func(h http.Header, key string) { h.Set("X-Goog-Api-Key", key) },
	home:         regexp.MustCompile(`//generativelanguage\.googleapis\.com/[^/]+$`),
	window:       geminiWindow,
	vendorOnly:   true,
	models:       geminiModels,
}

func geminiQuery(_ string, query map[string]string) error {
	if _, ok := query["key"]; ok {
		return errors.New("the URL holds a key, which all tenants would share; give each tenant its own key instead")
	}
	delete(query, "alt") // Set per request.
	return nil
}

func geminiWindow(ctx context.Context, p *place) (int, error) {
	pg := p.read(ctx, p.base, geminiModel(p.client.target.Model))
	return windowOr(pg.json.get("inputTokenLimit").count(), pg)
}

// gemini is Google's generateContent API.
type gemini struct{ textFrames }

func (gemini) request(q question) (string, object) {
	config := object{"maxOutputTokens": q.ReplyTokens}
	q.addTemperature(config)
	if q.Logprobs {
		config["responseLogprobs"], config["logprobs"] = true, topLogprobs
	}
	body := object{"contents": q.appendTurns(nil, geminiContent), "generationConfig": config}
	if system := q.system(); system != "" {
		body["systemInstruction"] = geminiContent(turn{role: user, text: system})
	}
	switch q.Shape {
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

func geminiContent(t turn) any {
	parts := []object{{"text": t.text}}
	switch {
	case t.role == toolCall:
		parts = []object{{"functionCall": object{"name": noteTool}}}
	case t.role == toolResult:
		parts = []object{{"functionResponse": object{"name": noteTool, "response": object{"output": t.text}}}}
	case t.image != "":
		parts = []object{{"inlineData": object{"mimeType": imageType, "data": t.image}}, parts[0]}
	}
	if t.role == assistant || t.role == toolCall {
		return object{"role": "model", "parts": parts}
	}
	return object{"role": user, "parts": parts}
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
		r.weighTokens(candidate.get("logprobsResult", "topCandidates"), "candidates")
		r.finishWith(candidate.get("finishReason").str())
	}
}

func (gemini) finished(r *reading) bool { return r.finish != "" }
