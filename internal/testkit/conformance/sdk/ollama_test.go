package sdk

import (
	"errors"
	"net/http"
	"net/url"
	"testing"

	"github.com/ollama/ollama/api"

	"crosstalk/canary"
)

func TestOllama(t *testing.T) {
	vendor{api: canary.OllamaNative, repeat: repeatOllama, refusal: func(err error) int {
		e, _ := errors.AsType[api.StatusError](err)
		return e.StatusCode
	}}.check(t)
}

func repeatOllama(c call) (r result, err error) {
	base, err := url.Parse(c.address)
	if err != nil {
		return r, err
	}
	err = api.NewClient(base, http.DefaultClient).Chat(c.Context(), new(decode[api.ChatRequest](c)), func(response api.ChatResponse) error {
		r.answer += response.Message.Content
		for _, call := range response.Message.ToolCalls {
			r.answer += call.Function.Arguments.String()
		}
		if len(response.Logprobs) > 0 && r.alternatives == 0 {
			r.alternatives = len(response.Logprobs[0].TopLogprobs)
		}
		r.prompt, r.reply = int64(response.PromptEvalCount), int64(response.EvalCount)
		return nil
	})
	return r, err
}
