package endpoint

import (
	"regexp"

	"crosstalk/canary"
)

var completionsFormat = format{
	api:          canary.OpenAICompletions,
	dialect:      postsJSON(completions{}),
	operation:    regexp.MustCompile(`/completions$`),
	completePath: openAIPath,
	models:       openAIModels,
}

// completions is OpenAI's older API, which takes bare text and so has no shapes.
type completions struct{ chat }

func (completions) request(q question) (string, object) {
	text := q.system()
	for _, t := range q.turns() {
		if text != "" {
			text += "\n\n"
		}
		text += t.text
	}
	body := object{"model": q.model, "prompt": text, "max_tokens": q.ReplyTokens}
	q.addStream(body)
	q.addTemperature(body)
	if q.Logprobs {
		body["logprobs"] = topLogprobs
	}
	q.addEndUser(body)
	q.addCallerID(body)
	return "/completions", body
}
