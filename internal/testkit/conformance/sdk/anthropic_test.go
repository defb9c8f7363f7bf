package sdk

import (
	"errors"
	"testing"

	"github.com/anthropics/anthropic-sdk-go"
	"github.com/anthropics/anthropic-sdk-go/option"
	"github.com/anthropics/anthropic-sdk-go/vertex"
	"golang.org/x/oauth2/google"

	"crosstalk/canary"
	"crosstalk/internal/testkit/conformance"
)

func TestAnthropic(t *testing.T) {
	vendor{api: canary.Anthropic, refusal: anthropicRefusal, repeat: func(c call) (result, error) {
		return repeatAnthropic(c, option.WithAPIKey(key))
	}}.check(t)
}

func TestClaudeOnVertex(t *testing.T) {
	vendor{api: canary.VertexAnthropic, refusal: anthropicRefusal, repeat: func(c call) (result, error) {
		return repeatAnthropic(c, vertex.WithCredentials(c.Context(), conformance.Location, conformance.Project, &google.Credentials{TokenSource: accessToken}))
	}}.check(t)
}

func anthropicRefusal(err error) int {
	if e, ok := errors.AsType[*anthropic.Error](err); ok {
		return e.StatusCode
	}
	return 0
}

func repeatAnthropic(c call, credentials option.RequestOption) (r result, err error) {
	// The address comes after the credentials, which bring Google's own.
	service := anthropic.NewMessageService(credentials, option.WithBaseURL(c.address), option.WithMaxRetries(0))
	params := decode[anthropic.MessageNewParams](c)
	params.Model = model // Vertex has it in the path.
	message := &anthropic.Message{}
	if c.Stream {
		stream := service.NewStreaming(c.Context(), params)
		for err == nil && stream.Next() {
			wantComplete(c.T, stream.Current().AsAny())
			err = message.Accumulate(stream.Current())
		}
		err = errors.Join(err, stream.Err())
	} else if message, err = service.New(c.Context(), params); err == nil {
		wantComplete(c.T, message)
	}
	if err != nil {
		return r, err
	}
	for _, block := range message.Content {
		r.answer += block.Text + string(block.Input)
	}
	usage := message.Usage
	r.prompt, r.reply = usage.InputTokens+usage.CacheCreationInputTokens+usage.CacheReadInputTokens, usage.OutputTokens
	return r, nil
}
