package sdk

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/bedrockruntime"
	"github.com/aws/aws-sdk-go-v2/service/bedrockruntime/document"
	"github.com/aws/aws-sdk-go-v2/service/bedrockruntime/types"
	"github.com/aws/smithy-go/auth/bearer"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"crosstalk/canary"
)

func TestBedrock(t *testing.T) {
	vendor{api: canary.Bedrock, repeat: repeatBedrock, refusal: func(err error) int {
		if _, ok := errors.AsType[*types.ValidationException](err); !ok {
			return 0
		}
		e, _ := errors.AsType[*smithyhttp.ResponseError](err)
		return e.HTTPStatusCode()
	}}.check(t)
}

func repeatBedrock(c call) (result, error) {
	client := bedrockruntime.New(bedrockruntime.Options{
		Region: "us-east-1", BaseEndpoint: new(strings.Replace(c.address, "http:", "https:", 1)), HTTPClient: plainHTTP{}, RetryMaxAttempts: 1, AuthSchemePreference: []string{"httpBearerAuth"},
		BearerAuthTokenProvider: bearer.TokenProviderFunc(func(context.Context) (bearer.Token, error) { return bearer.Token{Value: key}, nil }),
	})
	in := converseInput(c)
	if c.Stream {
		return readConverseStream(c, client, in)
	}
	out, err := client.Converse(c.Context(), in)
	if err != nil {
		return result{}, err
	}
	var r result
	for _, block := range out.Output.(*types.ConverseOutputMemberMessage).Value.Content {
		switch block := block.(type) {
		case *types.ContentBlockMemberText:
			r.answer += block.Value
		case *types.ContentBlockMemberToolUse:
			input, _ := block.Value.Input.MarshalSmithyDocument()
			r.answer += string(input)
		case *types.ContentBlockMemberReasoningContent:
			wantKnown(c, block.Value)
		}
		wantKnown(c, block)
	}
	r.count(out.Usage)
	return r, nil
}

// plainHTTP reaches the test's server, though the SDK sends a key over HTTPS alone.
type plainHTTP struct{}

func (plainHTTP) Do(r *http.Request) (*http.Response, error) {
	r.URL.Scheme = "http"
	return http.DefaultClient.Do(r)
}

func readConverseStream(c call, client *bedrockruntime.Client, in *bedrockruntime.ConverseInput) (r result, err error) {
	out, err := client.ConverseStream(c.Context(), &bedrockruntime.ConverseStreamInput{
		ModelId: in.ModelId, System: in.System, Messages: in.Messages,
		InferenceConfig: in.InferenceConfig, ToolConfig: in.ToolConfig, OutputConfig: in.OutputConfig,
	})
	if err != nil {
		return r, err
	}
	stream := out.GetStream()
	defer stream.Close()
	for event := range stream.Events() {
		wantKnown(c, event)
		switch event := event.(type) {
		case *types.ConverseStreamOutputMemberContentBlockDelta:
			wantKnown(c, event.Value.Delta)
			switch delta := event.Value.Delta.(type) {
			case *types.ContentBlockDeltaMemberText:
				r.answer += delta.Value
			case *types.ContentBlockDeltaMemberToolUse:
				r.answer += *delta.Value.Input
			case *types.ContentBlockDeltaMemberReasoningContent:
				wantKnown(c, delta.Value)
			}
		case *types.ConverseStreamOutputMemberMetadata:
			r.count(event.Value.Usage)
		}
	}
	return r, stream.Err()
}

func wantKnown(c call, member any) {
	if _, unknown := member.(*types.UnknownUnionMember); unknown || member == nil {
		c.Errorf("the SDK does not know %+v", member)
	}
}

func (r *result) count(usage *types.TokenUsage) {
	r.prompt, r.reply = int64(*usage.TotalTokens-*usage.OutputTokens), int64(*usage.OutputTokens)
}

// converseBlock is a content block on the wire. The SDK's unions cannot be read from
// JSON, so they are put together here; the names that it then writes are its own.
type converseBlock struct {
	Text       *string
	CachePoint *types.CachePointBlock
	Image      *struct {
		Format types.ImageFormat
		Source struct{ Bytes []byte }
	}
	ToolUse, ToolResult *struct {
		ToolUseID, Name *string
		Input           map[string]any
		Content         []struct{ Text string }
	}
}

func (b converseBlock) member() types.ContentBlock {
	switch {
	case b.CachePoint != nil:
		return &types.ContentBlockMemberCachePoint{Value: *b.CachePoint}
	case b.Image != nil:
		return &types.ContentBlockMemberImage{Value: types.ImageBlock{Format: b.Image.Format, Source: &types.ImageSourceMemberBytes{Value: b.Image.Source.Bytes}}}
	case b.ToolUse != nil:
		return &types.ContentBlockMemberToolUse{Value: types.ToolUseBlock{ToolUseId: b.ToolUse.ToolUseID, Name: b.ToolUse.Name, Input: document.NewLazyDocument(b.ToolUse.Input)}}
	case b.ToolResult != nil:
		text := &types.ToolResultContentBlockMemberText{Value: b.ToolResult.Content[0].Text}
		return &types.ContentBlockMemberToolResult{Value: types.ToolResultBlock{ToolUseId: b.ToolResult.ToolUseID, Content: []types.ToolResultContentBlock{text}}}
	}
	return &types.ContentBlockMemberText{Value: *b.Text}
}

func converseInput(c call) *bedrockruntime.ConverseInput {
	body := decode[struct {
		System   []struct{ Text string }
		Messages []struct {
			Role    types.ConversationRole
			Content []converseBlock
		}
		InferenceConfig *types.InferenceConfiguration
		ToolConfig      struct {
			Tools []struct {
				ToolSpec struct {
					Name, Description *string
					InputSchema       struct{ JSON any }
				}
			}
		}
		OutputConfig *struct {
			TextFormat struct {
				Structure struct{ JSONSchema types.JsonSchemaDefinition }
			}
		}
	}](c)
	in := &bedrockruntime.ConverseInput{ModelId: new(model), InferenceConfig: body.InferenceConfig}
	for _, block := range body.System {
		in.System = append(in.System, &types.SystemContentBlockMemberText{Value: block.Text})
	}
	for _, m := range body.Messages {
		message := types.Message{Role: m.Role}
		for _, block := range m.Content {
			message.Content = append(message.Content, block.member())
		}
		in.Messages = append(in.Messages, message)
	}
	for _, tool := range body.ToolConfig.Tools {
		spec := tool.ToolSpec
		schema := &types.ToolInputSchemaMemberJson{Value: document.NewLazyDocument(spec.InputSchema.JSON)}
		in.ToolConfig = &types.ToolConfiguration{Tools: []types.Tool{
			&types.ToolMemberToolSpec{Value: types.ToolSpecification{Name: spec.Name, Description: spec.Description, InputSchema: schema}},
		}}
	}
	if body.OutputConfig != nil {
		structure := &types.OutputFormatStructureMemberJsonSchema{Value: body.OutputConfig.TextFormat.Structure.JSONSchema}
		in.OutputConfig = &types.OutputConfig{TextFormat: &types.OutputFormat{Type: types.OutputFormatTypeJsonSchema, Structure: structure}}
	}
	return in
}
