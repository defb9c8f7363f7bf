package endpoint

import (
	"encoding/binary"
	"hash/crc32"
	"io"
	"net/http"
	"runtime"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/aws/smithy-go/eventstream"

	"crosstalk/canary"
	"crosstalk/internal/sim"
)

// awsFrame makes one frame. header holds names and values in turn.
func awsFrame(payload string, header ...string) string {
	message := eventstream.Message{Payload: []byte(payload)}
	for i := 0; i < len(header); i += 2 {
		message.Headers = append(message.Headers, eventstream.Header{Name: header[i], Value: eventstream.StringValue(header[i+1])})
	}
	var frame strings.Builder
	_ = eventstream.NewEncoder().Encode(&frame, message)
	return frame.String()
}

func converseEvent(name, payload string) string {
	return awsFrame(payload, ":event-type", name, ":content-type", "application/json", ":message-type", "event")
}

func converseDelta(index, delta string) string {
	return converseEvent("contentBlockDelta", `{"contentBlockIndex":`+index+`,"delta":`+delta+`,"p":"abcdefg"}`)
}

func converseText(text string) string { return converseDelta("0", `{"text":`+quote(text)+`}`) }

func converseStop(reason string) string {
	return converseEvent("messageStop", `{"stopReason":"`+reason+`"}`)
}

func exception(name, message string) string {
	return awsFrame(`{"message":`+quote(message)+`}`, ":exception-type", name, ":message-type", "exception")
}

func TestConverseStreamsEndAsTheySay(t *testing.T) {
	t.Parallel()
	for _, tc := range []struct {
		body    string
		status  canary.Status
		code    string
		refused bool
	}{
		{converseText("x") + converseStop("end_turn"), canary.Answered, "", false},
		{converseText("Sorry.") + converseStop("guardrail_intervened"), canary.Answered, "", true},
		{converseStop("content_filtered"), canary.Answered, "", true},
		{converseText("x") + converseStop("malformed_model_output"), canary.CutOff, codeBadFinish, false},
		{converseText("x"), canary.CutOff, codeNoFinish, false},
		{exception("validationException", "Input is too long for requested model."), canary.OverLimit, "validationException", false},
		{exception("throttlingException", "Slow down."), canary.Throttled, "throttlingException", false},
		{exception("serviceUnavailableException", "Later."), canary.Throttled, "serviceUnavailableException", false},
		{converseText("x") + exception("throttlingException", "Slow down."), canary.CutOff, "throttlingException", false},
		{converseText("x") + converseStop("end_turn") + exception("modelStreamErrorException", ""), canary.CutOff, "modelStreamErrorException", false},
		{converseStop("end_turn") + exception(stranger, ""), canary.CutOff, codeError, false},
		{awsFrame("", ":message-type", "error", ":error-code", "InternalFailure"), canary.CutOff, "InternalFailure", false},
		{awsFrame("", ":message-type", "error", ":error-message", "prompt is too long"), canary.OverLimit, codeError, false},
		{"<html>Sign in", canary.Malformed, codeHTML, false},
		{completion("x"), canary.Malformed, codeOtherAPI, false},
	} {
		if r := ask(t, canary.Bedrock, canned(200, tc.body)); r.Status != tc.status || r.Code != tc.code || r.Refused != tc.refused {
			t.Errorf("%q gave %s, %q, refused %t", tc.body, r.Status, r.Code, r.Refused)
		}
	}
}

func TestBedrocksErrorsAreNamedByTheirHeader(t *testing.T) {
	t.Parallel()
	for _, tc := range []struct {
		httpStatus    int
		name, message string
		want          canary.Status
	}{
		{400, "ValidationException", "The model returned the following errors: prompt is too long: 9 tokens > 8 maximum", canary.OverLimit},
		{400, "ValidationException", "The provided model identifier is invalid.", canary.Rejected},
		{429, "ThrottlingException", "Too many tokens, please wait before trying again.", canary.Throttled},
		{403, "AccessDeniedException", "You don't have access to the model with the specified model ID.", canary.Unauthorized},
		{503, "ServiceUnavailableException", "Too many connections.", canary.Throttled},
	} {
		wantEnding(t, ask(t, canary.Bedrock, canned(tc.httpStatus, `{"message":`+quote(tc.message)+`}`, "X-Amzn-ErrorType", tc.name+":http://internal/")), tc.want, tc.name)
	}
}

func TestEveryStringOfAConverseStreamIsKept(t *testing.T) {
	t.Parallel()
	head, tail := stranger[:9], stranger[9:]
	thought := func(index, text string) string {
		return converseDelta(index, `{"reasoningContent":{"text":"`+text+`"}}`)
	}
	input := func(text string) string { return converseDelta("1", `{"toolUse":{"input":"`+text+`"}}`) }
	damaged := []byte(converseText(tail))
	damaged[len(damaged)-1]++
	for name, body := range map[string]string{
		"text":                   converseText(head) + converseText(tail),
		"reasoning, by block":    thought("0", head) + thought("1", "other") + thought("0", tail),
		"escapes in tool input":  input(`{\"a\":\"\\u00`) + input("76"+stranger[1:]),
		"padding":                converseEvent("messageStart", `{"p":"`+stranger+`"}`),
		"a guardrail's trace":    converseEvent("metadata", `{"trace":{"guardrail":{"modelOutput":["`+stranger+`"]}}}`),
		"an unknown event":       converseEvent("news", stranger),
		"an exception":           exception("internalServerException", stranger),
		"a header":               awsFrame("", "note", stranger),
		"a header's name":        awsFrame("", stranger, "x"),
		"a header, given twice":  awsFrame("", "note", stranger, "note", "x"),
		"long headers":           awsFrame("", "note", strings.Repeat("x", maxFrameHeaderBytes)+stranger),
		"a damaged frame":        converseText(head) + string(damaged),
		"text after the frames":  converseStop("end_turn") + stranger,
		"a frame after the last": converseStop("end_turn") + converseEvent("metadata", `{"usage":{}}`) + converseText(stranger),
	} {
		if text := allText(ask(t, canary.Bedrock, canned(200, body))); !strings.Contains(text, stranger) || strings.Contains(text, "abcdefg") && name != "a damaged frame" {
			t.Errorf("%s: %q", name, text)
		}
	}
	wantEnding(t, ask(t, canary.Bedrock, canned(200, string(damaged)+converseStop("end_turn"))), canary.CutOff, codeBadJSON)
}

func TestAConverseStreamCutAnywhereKeepsItsTextAndIsNotAnswered(t *testing.T) {
	t.Parallel()
	c := clientFor(t, canary.Bedrock, "http://127.0.0.1")
	body := converseText("one ") + converseText("two") + converseStop("end_turn")
	if r := readAll(c, iotest.OneByteReader(strings.NewReader(body))); r.Status != canary.Answered || r.Text.Answer != "one two" {
		t.Fatalf("%s with %q", r.Status, r.Text.Answer)
	}
	for cut := range len(body) {
		r := readAll(c, strings.NewReader(body[:cut]))
		if r.Status == canary.Answered || strings.Contains(body[:cut], `"tw`) && !strings.HasPrefix(r.Text.Answer, "one tw") {
			t.Fatalf("%q gave %s with %q", body[:cut], r.Status, r.Text.Answer)
		}
	}
}

func TestAFrameIsNotReadPastTheLimit(t *testing.T) {
	t.Parallel()
	prelude := binary.BigEndian.AppendUint64(nil, 0xffff_fff0<<32) // Nearly 4 GiB, with no headers.
	prelude = binary.BigEndian.AppendUint32(prelude, crc32.ChecksumIEEE(prelude))
	r := ask(t, canary.Bedrock, hang(string(prelude)+`{"contentBlockIndex":0,"delta":{"text":"`+stranger+strings.Repeat(" ", maxEventBytes)))
	wantEnding(t, r, canary.CutOff, codeEventLimit)
	wantIn(t, r.Text.Answer, stranger)
}

func TestACachePointEndsTheSharedPrefix(t *testing.T) {
	t.Parallel()
	c := simClient(t, canary.Bedrock, sim.Config{})
	req := probe(8000, canary.Delivery{Cache: true, Stream: true})
	req.Prompt.SharedBytes = 6000
	first := c.Send(t.Context(), req).Usage
	second := c.Send(t.Context(), req).Usage
	if first.Cached == nil || *first.Cached != 0 || *second.Cached < second.Prompt/2 || first.Prompt != second.Prompt {
		t.Errorf("usage = %+v, then %+v", first, second)
	}
	if before, _, _ := strings.Cut(sent(t, canary.Bedrock, req).body, `"},{"cachePoint":{"type":"default"}},{"text":"`); len(before) < 6000 || strings.Contains(before, ownMarker) {
		t.Errorf("before the cache point stand %d bytes: %.200s", len(before), before)
	}
}

func TestAModelWithoutACacheIsAskedWithoutACachePoint(t *testing.T) {
	t.Parallel()
	address, requests := record(t, func(body string) http.HandlerFunc {
		if strings.Contains(body, "cachePoint") {
			return canned(403, `{"message":"You invoked an unsupported model or your request did not allow prompt caching."}`, "X-Amzn-ErrorType", "AccessDeniedException")
		}
		return canned(200, converseText("x")+converseStop("end_turn"))
	})
	c := clientFor(t, canary.Bedrock, address)
	for range 2 {
		wantEnding(t, c.Send(t.Context(), probe(500, canary.Delivery{Cache: true})), canary.Answered, "")
	}
	if len(requests) != 3 {
		t.Errorf("two probes took %d requests, want 3", len(requests))
	}
}

func TestAFilteredReplyIsRefusedOnEveryCloud(t *testing.T) {
	t.Parallel()
	for _, api := range []canary.API{canary.Bedrock, canary.VertexGemini, canary.VertexAnthropic} {
		c := simClient(t, api, sim.Config{Faults: []sim.Fault{sim.OutputFilter}, Tuning: sim.Tuning{FilterRate: 1}})
		for _, stream := range []bool{false, true} {
			if r := c.Send(t.Context(), probe(500, canary.Delivery{Stream: stream})); r.Status != canary.Answered || !r.Refused {
				t.Errorf("%s, stream=%t: %+v, refused %t", api, stream, r.Receipt, r.Refused)
			}
		}
	}
}

// This test counts all that the process allocates, so it does not run in parallel.
func TestAMillionTokensAreNeverHeldWhole(t *testing.T) {
	const size = 5 << 20
	for _, api := range []canary.API{canary.Bedrock, canary.VertexGemini, canary.VertexAnthropic} {
		arrived := make(chan int64, 1)
		c := clientFor(t, api, serve(t, func(_ http.ResponseWriter, r *http.Request) {
			n, _ := io.Copy(io.Discard, r.Body)
			arrived <- n
		}))
		req := probe(size, canary.Delivery{Cache: true})
		req.Prompt.SharedBytes = size / 2
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		c.Send(t.Context(), req)
		runtime.ReadMemStats(&after)
		if n, allocated := <-arrived, after.TotalAlloc-before.TotalAlloc; n < size || allocated > size/4 {
			t.Errorf("%s: sending %d bytes allocated %d", api, n, allocated)
		} else {
			t.Logf("%s: sending %d bytes allocated %d", api, n, allocated)
		}
	}
}
