package sdk

import (
	"encoding/json"
	"testing"

	"github.com/cloudflare/cloudflare-go/v6/ai"
	"github.com/cloudflare/cloudflare-go/v6/option"
	"github.com/cloudflare/cloudflare-go/v6/shared"

	"crosstalk/canary"
)

func TestWorkersAI(t *testing.T) {
	vendor{api: canary.WorkersAI, repeat: repeatWorkersAI}.check(t)
}

func repeatWorkersAI(c call) (result, error) {
	// This SDK's parameters cannot be read from JSON.
	ours := decode[struct {
		Messages []struct{ Role, Content string }
	}](c)
	var body ai.AIRunParamsBodyTextGeneration
	body.MaxTokens.Value, body.MaxTokens.Present = int64(c.ReplyTokens), true
	body.Temperature.Value, body.Temperature.Present = 0, true
	body.Messages.Present = true
	for _, m := range ours.Messages {
		var message ai.AIRunParamsBodyTextGenerationMessage
		message.Role.Value, message.Role.Present = m.Role, true
		message.Content.Value, message.Content.Present = shared.UnionString(m.Content), true
		body.Messages.Value = append(body.Messages.Value, message)
	}
	params := ai.AIRunParams{Body: body}
	params.AccountID.Value, params.AccountID.Present = "test", true

	// Left to itself, the SDK guesses among the replies of every kind of model.
	var envelope struct{ Result ai.AIRunResponseObject }
	var raw []byte
	service := ai.NewAIService(option.WithBaseURL(c.address+"/client/v4/"), option.WithAPIToken(key), option.WithMaxRetries(0))
	if _, err := service.Run(c.Context(), model, params, option.WithResponseBodyInto(&raw)); err != nil {
		return result{}, err
	}
	err := json.Unmarshal(raw, &envelope)
	r := envelope.Result
	return result{answer: r.Response, prompt: int64(r.Usage.PromptTokens), reply: int64(r.Usage.CompletionTokens)}, err
}
