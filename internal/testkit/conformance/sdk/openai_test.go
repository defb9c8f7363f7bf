package sdk

import (
	"encoding/json"
	"errors"
	"testing"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/azure"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/responses"

	"crosstalk/canary"
	"crosstalk/internal/testkit/conformance"
)

func openAIOptions(c call) []option.RequestOption {
	return []option.RequestOption{option.WithBaseURL(c.address + "/v1"), option.WithAPIKey(key), option.WithMaxRetries(0)}
}

func openAIRefusal(err error) int {
	if e, ok := errors.AsType[*openai.Error](err); ok && e.Code == "context_length_exceeded" {
		return e.StatusCode
	}
	return 0
}

func TestOpenAIChat(t *testing.T) {
	vendor{api: canary.OpenAIChat, refusal: openAIRefusal, repeat: func(c call) (result, error) {
		return repeatChat(c, openai.NewChatCompletionService(openAIOptions(c)...))
	}}.check(t)
}

func TestAzure(t *testing.T) {
	vendor{api: canary.AzureOpenAI, refusal: openAIRefusal, repeat: func(c call) (result, error) {
		return repeatChat(c, openai.NewChatCompletionService(
			azure.WithEndpoint(c.address, conformance.AzureVersion), azure.WithAPIKey(key), azure.WithUnsafeAllowHTTP(), option.WithMaxRetries(0)))
	}}.check(t)
}

func repeatChat(c call, service openai.ChatCompletionService) (result, error) {
	params := decode[openai.ChatCompletionNewParams](c)
	var whole openai.ChatCompletionAccumulator
	if c.Stream {
		stream := service.NewStreaming(c.Context(), params)
		for stream.Next() {
			wantComplete(c.T, stream.Current())
			if !whole.AddChunk(stream.Current()) {
				c.Error("a chunk does not belong to its stream")
			}
		}
		if err := stream.Err(); err != nil {
			return result{}, err
		}
	} else {
		completion, err := service.New(c.Context(), params)
		if err != nil {
			return result{}, err
		}
		wantComplete(c.T, completion)
		whole.ChatCompletion = *completion
	}
	message := whole.Choices[0].Message
	r := result{answer: message.Content, prompt: whole.Usage.PromptTokens, reply: whole.Usage.CompletionTokens}
	if tokens := whole.Choices[0].Logprobs.Content; len(tokens) > 0 {
		r.alternatives = len(tokens[0].TopLogprobs)
	}
	for _, call := range message.ToolCalls {
		r.answer += call.Function.Arguments
	}
	return r, nil
}

func TestOpenAICompletions(t *testing.T) {
	vendor{api: canary.OpenAICompletions, refusal: openAIRefusal, repeat: func(c call) (r result, err error) {
		service, params := openai.NewCompletionService(openAIOptions(c)...), decode[openai.CompletionNewParams](c)
		add := func(completion openai.Completion) {
			wantComplete(c.T, completion)
			for _, choice := range completion.Choices {
				r.answer += choice.Text
				if tokens := choice.Logprobs.TopLogprobs; len(tokens) > 0 && r.alternatives == 0 {
					r.alternatives = len(tokens[0])
				}
			}
			r.prompt, r.reply = completion.Usage.PromptTokens, completion.Usage.CompletionTokens
		}
		if !c.Stream {
			completion, err := service.New(c.Context(), params)
			if err == nil {
				add(*completion)
			}
			return r, err
		}
		stream := service.NewStreaming(c.Context(), params)
		for stream.Next() {
			add(stream.Current())
		}
		return r, stream.Err()
	}}.check(t)
}

func TestOpenAIResponses(t *testing.T) {
	vendor{api: canary.OpenAIResponses, refusal: openAIRefusal, repeat: func(c call) (r result, err error) {
		service, params := responses.NewResponseService(openAIOptions(c)...), responsesParams(c)
		add := func(response responses.Response) {
			wantComplete(c.T, response)
			r = result{answer: response.OutputText(), prompt: response.Usage.InputTokens, reply: response.Usage.OutputTokens}
			for _, item := range response.Output {
				wantComplete(c.T, item.AsAny())
				if len(item.Content) > 0 && len(item.Content[0].Logprobs) > 0 {
					r.alternatives = len(item.Content[0].Logprobs[0].TopLogprobs)
				}
				if call, ok := item.AsAny().(responses.ResponseFunctionToolCall); ok {
					r.answer += call.Arguments
				}
			}
		}
		if !c.Stream {
			response, err := service.New(c.Context(), params)
			if err == nil {
				add(*response)
			}
			return r, err
		}
		stream := service.NewStreaming(c.Context(), params)
		for stream.Next() {
			event := stream.Current().AsAny()
			if event == nil {
				c.Fatalf("unknown event %q", stream.Current().Type)
			}
			wantComplete(c.T, event)
			if completed, ok := event.(responses.ResponseCompletedEvent); ok {
				add(completed.Response)
			}
		}
		return r, stream.Err()
	}}.check(t)
}

// responsesParams reads a list of inputs item by item, since the SDK cannot read its own union of them.
func responsesParams(c call) responses.ResponseNewParams {
	params := decode[responses.ResponseNewParams](c)
	if params.Input.OfString.Valid() {
		return params
	}
	for _, raw := range decode[struct{ Input []json.RawMessage }](c).Input {
		one, item := call{T: c.T, body: raw}, responses.ResponseInputItemUnionParam{}
		switch decode[struct{ Type string }](one).Type {
		case "function_call":
			item.OfFunctionCall = new(decode[responses.ResponseFunctionToolCallParam](one))
		case "function_call_output":
			item.OfFunctionCallOutput = new(decode[responses.ResponseInputItemFunctionCallOutputParam](one))
		default:
			item.OfMessage = new(decode[responses.EasyInputMessageParam](one))
		}
		params.Input.OfInputItemList = append(params.Input.OfInputItemList, item)
	}
	return params
}
