package sdk

import (
	"errors"
	"testing"

	"github.com/anthropics/anthropic-sdk-go"
	"github.com/anthropics/anthropic-sdk-go/option"

	"crosstalk/canary"
)

func TestAnthropic(t *testing.T) {
	vendor{api: canary.Anthropic, repeat: repeatAnthropic, refusal: func(err error) int {
		if e, ok := errors.AsType[*anthropic.Error](err); ok {
			return e.StatusCode
		}
		return 0
	}}.check(t)
}

func repeatAnthropic(c call) (r result, err error) {
	service := anthropic.NewMessageService(option.WithBaseURL(c.address), option.WithAPIKey(key), option.WithMaxRetries(0))
	params := decode[anthropic.MessageNewParams](c)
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
