package sdk

import (
	"encoding/json"
	"errors"
	"testing"

	"golang.org/x/oauth2"
	"google.golang.org/genai"

	"crosstalk/canary"
	"crosstalk/internal/testkit/conformance"
)

func TestGemini(t *testing.T) {
	vendor{api: canary.Gemini, refusal: geminiRefusal, repeat: func(c call) (result, error) {
		return repeatGemini(c, &genai.ClientConfig{
			Backend: genai.BackendGeminiAPI, APIKey: key, HTTPOptions: genai.HTTPOptions{BaseURL: c.address, APIVersion: "v1beta"},
		})
	}}.check(t)
}

func TestGeminiOnVertex(t *testing.T) {
	vendor{api: canary.VertexGemini, refusal: geminiRefusal, repeat: func(c call) (result, error) {
		return repeatGemini(c, &genai.ClientConfig{
			Backend: genai.BackendVertexAI, Project: conformance.Project, Location: conformance.Location,
			HTTPClient: oauth2.NewClient(c.Context(), accessToken), HTTPOptions: genai.HTTPOptions{BaseURL: c.address, APIVersion: "v1"},
		})
	}}.check(t)
}

// accessToken is given to Google's clients, so that they look for no credentials of their own.
var accessToken = oauth2.StaticTokenSource(&oauth2.Token{AccessToken: key})

func geminiRefusal(err error) int {
	e, _ := errors.AsType[genai.APIError](err)
	return e.Code
}

func repeatGemini(c call, settings *genai.ClientConfig) (r result, err error) {
	client, err := genai.NewClient(c.Context(), settings)
	if err != nil {
		return r, err
	}
	// The SDK takes in one config what the wire has in several places.
	body := decode[struct {
		Contents          []*genai.Content
		GenerationConfig  genai.GenerateContentConfig
		SystemInstruction *genai.Content
		Tools             []*genai.Tool
		ToolConfig        *genai.ToolConfig
	}](c)
	config := &body.GenerationConfig
	config.SystemInstruction, config.Tools, config.ToolConfig = body.SystemInstruction, body.Tools, body.ToolConfig

	add := func(response *genai.GenerateContentResponse, failure error) bool {
		if err = failure; err != nil {
			return false
		}
		for _, part := range response.Candidates[0].Content.Parts {
			if part.FunctionCall != nil {
				args, _ := json.Marshal(part.FunctionCall.Args)
				r.answer += string(args)
			} else if !part.Thought {
				r.answer += part.Text
			}
		}
		if odds := response.Candidates[0].LogprobsResult; odds != nil && r.alternatives == 0 {
			r.alternatives = len(odds.TopCandidates[0].Candidates)
		}
		if usage := response.UsageMetadata; usage != nil {
			r.prompt, r.reply = int64(usage.PromptTokenCount), int64(usage.CandidatesTokenCount+usage.ThoughtsTokenCount)
		}
		return true
	}
	if c.Stream {
		client.Models.GenerateContentStream(c.Context(), model, body.Contents, config)(add)
	} else {
		add(client.Models.GenerateContent(c.Context(), model, body.Contents, config))
	}
	return r, err
}
