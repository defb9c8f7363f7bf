package endpoint

// completions is OpenAI's older API, which takes bare text and so has no shapes.
type completions struct{ chat }

func (completions) request(q question) (string, object) {
	body := object{"model": q.model, "prompt": promptSlot, "max_tokens": q.ReplyTokens}
	q.addStream(body)
	q.addTemperature(body)
	return "/completions", body
}
