package endpoint

import (
	"fmt"
	"testing"

	"crosstalk/canary"
)

func TestBaseURLTakesWhatPeopleWrite(t *testing.T) {
	for _, tc := range []struct {
		api       canary.API
		raw, want string
	}{
		{"", "http://h:8000", "http://h:8000/v1 map[]"},
		{"", " HTTP://h:8000/v1/ \n", "http://h:8000/v1 map[]"},
		{"", "http://[::1]:8000/v1/chat/completions/", "http://[::1]:8000/v1 map[]"},
		{"", "https://h/chat/completions", "https://h map[]"},
		{"", "https://h/v1beta/openai/?team=a%20b#top", "https://h/v1beta/openai map[team:a b]"},
		{"", "https://h/v1/models", "https://h/v1 map[]"},
		{"", "https://h/client/v4/accounts/1/ai", "https://h/client/v4/accounts/1/ai/v1 map[]"},
		{canary.OpenAICompletions, "http://h/v1/completions", "http://h/v1 map[]"},
		{canary.OpenAIResponses, "http://h/v1/responses", "http://h/v1 map[]"},
		{canary.AzureOpenAI, "https://h/", "https://h/openai/v1 map[]"},
		{canary.AzureOpenAI, "https://h?api-version=2025-04-01-preview", "https://h/openai map[api-version:2025-04-01-preview]"},
		{canary.AzureOpenAI, "https://h/openai/deployments/d/chat/completions?api-version=2024-06-01", "https://h/openai/deployments/d map[api-version:2024-06-01]"},
		{canary.AzureOpenAI, "https://h/openai/deployments/d", "https://h/openai/deployments/d map[api-version:2024-10-21]"},
		{canary.Anthropic, "https://h/anthropic", "https://h/anthropic/v1 map[]"},
		{canary.Anthropic, "https://h/v1/messages", "https://h/v1 map[]"},
		{canary.Gemini, "https://h", "https://h/v1beta map[]"},
		{canary.Gemini, "https://h/v1/models/g-3:streamGenerateContent?alt=sse", "https://h/v1 map[]"},
		{canary.WorkersAI, "https://h/accounts/1/ai/run/@cf/zai-org/glm-5.3", "https://h/accounts/1/ai map[]"},
		{canary.Bedrock, "https://h/", "https://h map[]"},
		{canary.Bedrock, "https://h/bedrock/model/us.m-v1%3A0/converse-stream", "https://h/bedrock map[]"},
		{canary.VertexGemini, "https://h/projects/p/locations/eu/", "https://h/v1/projects/p/locations/eu/publishers/google map[]"},
		{canary.VertexGemini, "https://h/v1beta1/projects/p/locations/eu/publishers/google/models/m:streamGenerateContent?alt=sse", "https://h/v1beta1/projects/p/locations/eu/publishers/google map[]"},
		{canary.VertexAnthropic, "https://h/v1/projects/p/locations/eu/publishers/anthropic", "https://h/v1/projects/p/locations/eu/publishers/anthropic map[]"},
		{canary.VertexAnthropic, "https://h/v1/projects/p/locations/eu/publishers/anthropic/models/m@1:rawPredict", "https://h/v1/projects/p/locations/eu/publishers/anthropic map[]"},
		{canary.OllamaNative, "http://h:11434/api/chat", "http://h:11434 map[]"},
		{canary.OllamaNative, "http://h:11434/v1", "http://h:11434 map[]"},
	} {
		base, query, err := BaseURL(tc.api, tc.raw)
		if got := fmt.Sprint(base, " ", query); err != nil || got != tc.want {
			t.Errorf("BaseURL(%q, %q) = %s, %v; want %s", tc.api, tc.raw, got, err, tc.want)
		}
	}
}

func TestBaseURLNamesTheFaultWithoutQuotingTheURL(t *testing.T) {
	for _, tc := range []struct {
		api       canary.API
		raw, want string
	}{
		{"", "localhost:8000", "must start with http://"},
		{"", "http:///v1", "names no host"},
		{"", "http://h:port/" + alphaKey, "does not parse"},
		{"", "https://me:" + alphaKey + "@h/v1", "user name or password"},
		{"", "https://h/v1/messages", "set api: anthropic"},
		{"", "https://h/v1?a=1&a=" + alphaKey, "repeats a name"},
		{canary.OpenAICompletions, "https://h/v1/chat/completions", "set api: openai-chat"},
		{canary.VertexGemini, "https://h/v1", "a project and a location"},
		{canary.VertexAnthropic, "https://h/v1/projects/p/locations/eu/publishers/google", "no publisher but anthropic"},
		{canary.Anthropic, "https://h/v1/projects/p/locations/eu/publishers/anthropic/models/m:rawPredict", "set api: vertex-anthropic"},
		{"", "https://h/model/m/converse", "set api: bedrock"},
		{canary.Gemini, "https://h/v1beta?key=" + alphaKey, "its own key"},
	} {
		_, _, err := BaseURL(tc.api, tc.raw)
		wantError(t, err, tc.want)
	}
}
