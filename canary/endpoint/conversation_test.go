package endpoint

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"image"
	"image/png"
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"crosstalk/canary"
	"crosstalk/canary/prompt"
)

const lastTurn = "Reply with the spelling list, all eight words."

// sent returns the request that a probe makes.
func sent(t *testing.T, api canary.API, req canary.Request) seen {
	t.Helper()
	address, requests := record(t, answering)
	clientFor(t, api, address).Send(t.Context(), req)
	got := <-requests
	if !json.Valid([]byte(got.body)) || got.ContentLength != int64(len(got.body)) {
		t.Fatalf("Content-Length %d for %d bytes: %.600s", got.ContentLength, len(got.body), got.body)
	}
	return got
}

func wantInOrder(t *testing.T, text string, parts ...string) {
	t.Helper()
	rest := text
	for _, part := range parts {
		var found bool
		if _, rest, found = strings.Cut(rest, part); !found {
			t.Errorf("%.100q is missing or out of order in %.1500s", part, text)
			return
		}
	}
}

var pngData = regexp.MustCompile(`iVBOR[\w+/=]+`)

func TestShapesThatEndOnTheSameTurn(t *testing.T) {
	t.Parallel()
	chatForm := []string{`"tool_calls":[{"function":{"arguments":"{}"`, `"tool_call_id"`, `{"image_url":{"url":"data:image/png;base64,PNG"}`}
	for api, form := range map[canary.API][]string{
		canary.OpenAIChat: chatForm, canary.AzureOpenAI: chatForm, canary.WorkersAI: chatForm,
		canary.OpenAIResponses: {`"function_call"`, `"function_call_output"`, `"image_url":"data:image/png;base64,PNG","type":"input_image"`},
		canary.Anthropic:       {`"tool_use"`, `"tool_result"`, `"source":{"data":"PNG","media_type":"image/png","type":"base64"}`},
		canary.Gemini:          {`"functionCall"`, `"functionResponse"`, `"inlineData":{"data":"PNG","mimeType":"image/png"}`},
		canary.Bedrock:         {`"toolUse"`, `"toolResult"`, `"image":{"format":"png","source":{"bytes":"PNG"}}`},
		canary.OllamaNative:    {`"tool_calls":[{"function":{"arguments":{}`, `"tool_name"`, `"images":["PNG"]`},
	} {
		t.Run(string(api), func(t *testing.T) {
			req := probe(smallPromptBytes*2, canary.Delivery{Shape: canary.InHistory, Alike: "g7", Cache: true})
			text, _ := io.ReadAll(req.Prompt.Reader())
			body := sent(t, api, req).body
			wantInOrder(t, body, "this is group g7", "Of course", quote(string(text)), "Noted.", lastTurn)
			wantIn(t, body, "assistant of group g7")

			req.Delivery = canary.Delivery{Shape: canary.InToolResult}
			body = sent(t, api, req).body
			wantInOrder(t, body, form[0], form[1], lastTurn)
			wantInOrder(t, body, form[0], req.Prompt.Statement(), lastTurn)
			if strings.Count(body, ownMarker) != 1 {
				t.Errorf("the marker stands outside the tool's result: %.600s", body)
			}

			req.Shape = canary.InImage
			one := sent(t, api, req).body
			req.Prompt = prompt.Spec{Seed: 2, Bytes: 900, Marker: stranger}
			other := sent(t, api, req).body
			body = pngData.ReplaceAllString(one, "PNG")
			if one == other || body != pngData.ReplaceAllString(other, "PNG") {
				t.Errorf("two requests must differ in their image alone: %.600s", body)
			}
			wantIn(t, body, form[2])
			wantIn(t, body, lastTurn)
		})
	}
}

func TestCompletionsSendsEveryShapePlain(t *testing.T) {
	t.Parallel()
	address, requests := record(t, answering)
	c := clientFor(t, canary.OpenAICompletions, address)
	wantEnding(t, c.Send(t.Context(), probe(500, canary.Delivery{})), canary.Answered, "")
	plain := (<-requests).body
	for shape := range shapeQuirks {
		c.quirks.Store(0)
		wantEnding(t, c.Send(t.Context(), probe(500, canary.Delivery{Shape: shape})), canary.Answered, canary.SentPlain)
		if got := (<-requests).body; got != plain {
			t.Errorf("shape %q sent %s", shape, got)
		}
	}
}

func TestImagesWrapByWordsOnOneSizeOfPage(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]image.Rectangle{
		"H":                                 image.Rect(24, 30, 42, 57),
		strings.Repeat("H", 39) + " H":      image.Rect(24, 30, 840, 105),
		strings.Repeat("HHHHHHHHH ", 4*3-1): image.Rect(24, 30, 840, 153),
	} {
		data, _ := base64.StdEncoding.DecodeString(drawText(text))
		page, err := png.Decode(bytes.NewReader(data))
		if err != nil {
			t.Fatal(err)
		}
		var ink image.Rectangle
		for i, shade := range page.(*image.Gray).Pix {
			if x, y := i%888, i/888; shade != 255 {
				ink = ink.Union(image.Rect(x, y, x+1, y+1))
			}
		}
		if page.Bounds() != image.Rect(0, 0, 888, 192) || ink != want {
			t.Errorf("%q covers %v of %v, want %v", text, ink, page.Bounds(), want)
		}
	}
}

func TestAlikeAndCallerIDFillTheFieldsThatAnAPIHas(t *testing.T) {
	t.Parallel()
	const endUser, cacheKey, ids = `"user":"g7"`, `"prompt_cache_key":"g7"`, `"request_id":"r9","rid":"r9"`
	const metadata = `"metadata":{"user_id":"g7"}`
	has := map[canary.API]string{
		canary.OpenAIChat: endUser + cacheKey + ids, canary.AzureOpenAI: endUser + cacheKey + ids, canary.OpenAIResponses: endUser + cacheKey + ids,
		canary.OpenAICompletions: endUser + ids, canary.Anthropic: metadata, canary.VertexAnthropic: metadata,
	}
	for _, api := range modelAPIs() {
		got := sent(t, api, probe(500, canary.Delivery{Alike: "g7", CallerID: "r9"}))
		wantIn(t, got.Header.Get("X-Request-Id"), "r9")
		wantInOrder(t, got.body, "this is group g7", "Of course", ownMarker)
		for _, field := range []string{endUser, cacheKey, ids, metadata} {
			if want := strings.Contains(has[api], field); strings.Contains(got.body, field) != want {
				t.Errorf("%s sends %s: want %t", api, field, want)
			}
		}
	}
}

func TestATenantsOwnFieldsWinOverAlikeAndCallerID(t *testing.T) {
	t.Parallel()
	req := probe(500, canary.Delivery{Alike: "g7", CallerID: "r9"})
	req.Tenant.Headers = map[string]canary.Secret{"x-request-id": "mine"}
	req.Tenant.Body = map[string]canary.Secret{"user": `"a"`, "prompt_cache_key": `"b"`, "metadata": `{"user_id":"c"}`}
	got := sent(t, canary.OpenAIChat, req)
	wantIn(t, got.Header.Get("X-Request-Id"), "mine")
	wantInOrder(t, got.body, `"prompt_cache_key":"b"`, `"user":"a"`)
	wantIn(t, sent(t, canary.Anthropic, req).body, `"metadata":{"user_id":"c"}`)
}

func TestARejectedFormIsLeftOut(t *testing.T) {
	t.Parallel()
	logprobs, alike, named := canary.Delivery{Logprobs: true}, canary.Delivery{Alike: "g7"}, canary.Delivery{CallerID: "r9"}
	inImage := canary.Delivery{Shape: canary.InImage}
	for _, tc := range []struct {
		delivery                 canary.Delivery
		status                   int
		rejects, response, keeps string
		remembered               bool
	}{
		{logprobs, 400, `"logprobs"`, "5 is greater than the maximum of 1 - 'logprobs'", "", true},
		{logprobs, 403, `"logprobs"`, "You are not allowed to request logprobs from this model", "", true},
		{logprobs, 500, `"logprobs"`, "logprobs is not supported with tools + stream", "", true},
		{logprobs, 422, `"logprobs"`, "Bad input", "", false},
		{named, 400, `"rid"`, "Unrecognized request arguments supplied: request_id, rid", "", true},
		{named, 400, `"rid"`, "Duplicate request ID detected: r9", "", false},
		{alike, 400, `"prompt_cache_key"`, "Unknown name prompt_cache_key", `"user":"g7"`, true},
		{alike, 422, `"user":`, "body.user: Extra inputs are not permitted", `"prompt_cache_key"`, true},
		{alike, 500, `"system"`, "Conversation roles must alternate user/assistant", `"user":"g7"`, true},
		{inImage, 500, `"image_url"`, "image input is not supported", "", true},
		{inImage, 400, `"image_url"`, "sim is not a multimodal model", "", true},
		{inImage, 400, `"image_url"`, "content must be a string", "", false},
		{canary.Delivery{Shape: canary.InToolResult}, 400, `"tool"`, "Unexpected role 'user' after role 'tool'", "", true},
		{canary.Delivery{Shape: canary.InHistory}, 400, `"assistant"`, "Multiturn chat is not enabled for this model", "", true},
	} {
		t.Run(tc.response, func(t *testing.T) {
			address, requests := record(t, func(body string) http.HandlerFunc {
				if strings.Contains(body, tc.rejects) {
					return canned(tc.status, `{"error":{"message":`+quote(tc.response)+`}}`)
				}
				return answering(body)
			})
			c, code := clientFor(t, canary.OpenAIChat, address), ""
			if tc.delivery.Shape != canary.Plain {
				code = canary.SentPlain
			}
			for range 2 {
				wantEnding(t, c.Send(t.Context(), probe(500, tc.delivery)), canary.Answered, code)
			}
			if n := len(requests); n != map[bool]int{true: 3, false: 4}[tc.remembered] {
				t.Fatalf("two probes took %d requests; want remembered = %t", n, tc.remembered)
			}
			<-requests
			second := (<-requests).body
			wantIn(t, second, ownMarker)
			wantIn(t, second, tc.keeps)
		})
	}
}

func TestBeganIsCalledOnceWhileTheStreamIsOpen(t *testing.T) {
	t.Parallel()
	began := make(chan struct{}, 8)
	c := clientFor(t, canary.OpenAIChat, serve(t, func(w http.ResponseWriter, r *http.Request) {
		canned(200, events(delta(""), delta("one")))(w, r)
		w.(http.Flusher).Flush()
		select {
		case <-began:
			_, _ = io.WriteString(w, events(delta(" two"), stopChunk))
		case <-r.Context().Done():
		}
	}))
	req := probe(500, canary.Delivery{Stream: true})
	req.Began = func() { began <- struct{}{} }
	wantEnding(t, c.Send(t.Context(), req), canary.Answered, "")
	clientFor(t, canary.OpenAIChat, serve(t, canned(200, events(delta(""), stopChunk)))).Send(t.Context(), req)
	if len(began) != 0 {
		t.Error("Began was called again, or for a stream with no text")
	}
}
