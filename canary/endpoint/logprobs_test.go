package endpoint

import (
	"maps"
	"strings"
	"testing"

	"crosstalk/canary"
)

// Two tokens, as OpenAI and Ollama list them. The bytes spell "No".
const (
	firstToken = `{"token":"Yes","logprob":-0.1,"top_logprobs":[{"token":"Yes","logprob":-0.1},{"token":"No","logprob":-2.5,"bytes":[78,111]},` +
		`{"token":"never","logprob":-Infinity}]}`
	nextToken = `{"token":"!","logprob":-1,"top_logprobs":[{"token":"violet","logprob":-1}]}`
)

func TestAlternativesAreTheFirstTokensAndStayOutOfTheText(t *testing.T) {
	t.Parallel()
	const both = `[` + firstToken + `,` + nextToken + `]`
	const item = `{"type":"message","content":[{"text":"Yes!","logprobs":` + both + `}]}`
	const response = `{"object":"response","status":"completed","output":[` + item + `]}`
	const asksChat, asksResponses = `"logprobs":true`, `"include":["message.output_text.logprobs"]`
	for _, tc := range []struct {
		api        canary.API
		asks, body string
	}{
		{canary.OpenAIChat, asksChat, `{"choices":[{"message":{"content":"Yes!"},"logprobs":{"content":` + both + `},"finish_reason":"stop"}]}`},
		{canary.OpenAIChat, `"top_logprobs":5`, events(
			`{"choices":[{"delta":{"role":"assistant"},"logprobs":{"content":[]}}]}`,
			`{"choices":[{"delta":{"content":"Yes"},"logprobs":{"content":[`+firstToken+`]}}]}`,
			`{"choices":[{"delta":{"content":"!"},"logprobs":{"content":[`+nextToken+`]}}]}`, stopChunk)},
		{canary.OpenAICompletions, `"logprobs":5`,
			`{"choices":[{"text":"Yes!","logprobs":{"tokens":["Yes","!"],"top_logprobs":[{"Yes":-0.1,"No":-2.5},{"violet":-1}]},"finish_reason":"stop"}]}`},
		{canary.OpenAIResponses, asksResponses, response},
		{canary.OpenAIResponses, `"top_logprobs":5`, events(
			`{"type":"response.output_text.delta","delta":"Yes!","logprobs":`+both+`}`,
			`{"type":"response.content_part.done","part":{"logprobs":`+both+`}}`,
			`{"type":"response.output_item.done","item":`+item+`}`,
			`{"type":"response.completed","response":`+response+`}`)},
		{canary.OllamaNative, asksChat, `{"message":{"content":"Yes!"},"logprobs":` + both + `,"done":true,"done_reason":"stop"}`},
		{canary.Gemini, `"logprobs":5,"maxOutputTokens":256,"responseLogprobs":true`,
			`{"candidates":[{"content":{"parts":[{"text":"Yes!"}]},"finishReason":"STOP","logprobsResult":{"topCandidates":[` +
				`{"candidates":[{"token":"Yes","logProbability":-0.1},{"token":"No","logProbability":-2.5}]},{"candidates":[{"token":"violet","logProbability":-1}]}]}}]}`},
	} {
		t.Run(string(tc.api), func(t *testing.T) {
			req := probe(500, canary.Delivery{Logprobs: true})
			wantIn(t, sent(t, tc.api, req).body, tc.asks)
			r := clientFor(t, tc.api, serve(t, canned(200, tc.body))).Send(t.Context(), req)
			wantEnding(t, r, canary.Answered, "")
			if !maps.Equal(r.Alternatives, canary.Alternatives{"Yes": -0.1, "No": -2.5}) {
				t.Errorf("alternatives = %v", map[string]float64(r.Alternatives))
			}
			if r.Text.Answer != "Yes!" || containsAny(fieldText(r), "No", "violet") {
				t.Errorf("text = %q", allText(r))
			}
			if unasked := ask(t, tc.api, canned(200, tc.body)); unasked.Alternatives != nil {
				t.Error("alternatives were kept unasked")
			}
		})
	}
}

func weighed(t *testing.T, tokens string) canary.Reply {
	t.Helper()
	body := `{"choices":[{"message":{"content":"x"},"logprobs":{"content":[` + tokens + `]},"finish_reason":"stop"}]}`
	return clientFor(t, canary.OpenAIChat, serve(t, canned(200, body))).Send(t.Context(), probe(500, canary.Delivery{Logprobs: true}))
}

func TestOnlyTheFiveLikeliestAlternativesAreKept(t *testing.T) {
	t.Parallel()
	r := weighed(t, `{"top_logprobs":{"f":-6,"a":-1,"`+alphaKey+`":-2,"c":-3,"d":-4,"e":-5}}`)
	if !maps.Equal(r.Alternatives, canary.Alternatives{"a": -1, "[hidden]": -2, "c": -3, "d": -4, "e": -5}) {
		t.Errorf("alternatives = %v", map[string]float64(r.Alternatives))
	}
}

func TestLogprobsHideNoText(t *testing.T) {
	t.Parallel()
	for _, tokens := range []string{
		`{"token":"amber falcon river stone "},{"token":"maple otter cloud tiger"}`,
		`{"top_logprobs":[{"token":"` + ownMarker + `","logprob":-1}]}`,
		`{"top_logprobs":[{"token":"a","logprob":-1,"note":"` + ownMarker + `"}]}`,
	} {
		wantIn(t, fieldText(weighed(t, tokens)), ownMarker)
	}
}

func TestALongReplyHasRoomForItsLogprobs(t *testing.T) {
	t.Parallel()
	wantEnding(t, weighed(t, strings.Repeat(firstToken+",", 8000)+nextToken), canary.Answered, "")
}
