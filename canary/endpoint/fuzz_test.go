package endpoint

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf8"

	"crosstalk/canary"
)

// readAll reads body as c reads a reply with HTTP status 200.
func readAll(c *Client, body io.Reader) canary.Reply {
	resp := &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(body)}
	r := newReading(c.dialect)
	r.allowance = defaultReplyTokens
	_ = readBody(resp, r, func() {})
	e := r.conclude(resp, ending{})
	return c.reply(canary.Receipt{Status: e.status, Code: e.code}, resp, r)
}

// streams gives each API's event for a piece of the answer, and its ending.
var streams = map[canary.API]struct{ piece, end string }{
	canary.OpenAIChat:        {events(`{"choices":[{"delta":{"content":%s},"index":0}]}`), "data: " + stopChunk},
	canary.AzureOpenAI:       {"data:" + `{"choices":[{"delta":{"content":%s}}]}` + "\r\n\r\n", "data:" + stopChunk},
	canary.OpenAICompletions: {events(`{"choices":[{"text":%s}]}`), `data: {"choices":[{"finish_reason":"length"}]}`},
	canary.OpenAIResponses:   {events(`{"type":"response.output_text.delta","delta":%s}`), `data: {"type":"response.completed","response":{}}`},
	canary.Anthropic: {
		"event: content_block_delta\n" + events(`{"type":"content_block_delta","index":0,"delta":{"text":%s}}`),
		events(`{"type":"message_delta","delta":{"stop_reason":"end_turn"}}`) + `data: {"type":"message_stop"}`,
	},
	canary.Gemini:       {events(`{"candidates":[{"content":{"parts":[{"text":%s}]}}]}`), `data: {"candidates":[{"finishReason":"STOP"}]}`},
	canary.WorkersAI:    {events(`{"response":%s}`), "data: [DONE]"},
	canary.OllamaNative: {`{"message":{"content":%s},"done":false}` + "\n", `{"done":true,"done_reason":"stop"}`},
}

func TestAnyStreamCutAnywhereKeepsItsTextAndIsNotAnswered(t *testing.T) {
	t.Parallel()
	alphabet := []string{"a", "a", " ", "\n", `"`, `\`, `\n`, "{", "]", "é", "😀", "\u2028", "data: ", "[DONE]"}
	random := rand.New(rand.NewPCG(1, 2))
	for _, api := range slices.Sorted(maps.Keys(streams)) {
		c := clientFor(t, api, "http://127.0.0.1")
		for range 150 {
			var text, body string
			arrived := map[int]string{0: ""} // By the offset at which an event is whole.
			for range 1 + random.IntN(8) {
				piece := alphabet[random.IntN(len(alphabet))] + alphabet[random.IntN(len(alphabet))]
				text, body = text+piece, body+fmt.Sprintf(streams[api].piece, quote(piece))
				arrived[len(body)] = text
			}
			body += streams[api].end
			if r := readAll(c, iotest.OneByteReader(strings.NewReader(body))); r.Status != canary.Answered || r.Text.Answer != text {
				t.Fatalf("%s: %q gave %s with %q", api, body, r.Status, r.Text.Answer)
			}
			cut := random.IntN(len(body))
			r := readAll(c, strings.NewReader(body[:cut]))
			for offset, want := range arrived {
				if r.Status == canary.Answered || offset <= cut && !strings.HasPrefix(r.Text.Answer, want) {
					t.Fatalf("%s: %q gave %s with %q", api, body[:cut], r.Status, r.Text.Answer)
				}
			}
		}
	}
}

// FuzzReply holds every dialect to what its callers rely on, whatever the bytes.
func FuzzReply(f *testing.F) {
	var clients []*Client
	for i, api := range modelAPIs() {
		clients = append(clients, clientFor(f, api, "http://127.0.0.1"))
		f.Add(uint8(i), fmt.Sprintf(streams[api].piece, `"a\u0000`+alphaKey+`"`)+streams[api].end)
	}
	for _, answer := range []string{"", "r.-1.t"} {
		f.Add(uint8(len(clients)), "[1] "+alphaKey+"\n"+`{"r":[{"t":"a\u0000"}]}`)
		clients = append(clients, clientFor(f, canary.HTTP, "http://127.0.0.1", func(t *canary.Target) { t.Application = &canary.Application{Answer: answer} }))
	}
	f.Add(uint8(slices.Index(modelAPIs(), canary.Bedrock)), converseText(alphaKey)+converseStop("end_turn")+exception("a b", "c"))
	f.Add(uint8(0), "event: error\r\ndata: [{\"error\":{\"code\":\"x y\"}}\r\n: hi\r\r<p>\xff")
	f.Fuzz(func(t *testing.T, api uint8, body string) {
		c := clients[int(api)%len(clients)]
		r := readAll(c, strings.NewReader(body))
		if dripped := readAll(c, iotest.OneByteReader(strings.NewReader(body))); !reflect.DeepEqual(r, dripped) {
			t.Errorf("the reply depends on how its bytes arrive: %q, then %q", allText(r), allText(dripped))
		}
		if text := allText(r); !utf8.ValidString(text) || containsAny(text, "\x00", alphaKey) {
			t.Errorf("text = %q", text)
		}
		for _, shown := range []string{r.Code, r.Finish, r.RequestID, r.ReplyID} {
			if shown != "" && !isIdentifier(strings.ReplaceAll(shown, blanked, "x"), maxReplyIDBytes) {
				t.Errorf("the receipt shows %q", shown)
			}
		}
	})
}

// FuzzJSON checks the parser against encoding/json, and that no string is lost.
func FuzzJSON(f *testing.F) {
	f.Add(`{"a":[1,-2.5e3,true,null,{"b":"\u00e9\ud83d\ude00\ud83d\n\/"}],"":{},"bytes":[104,"x"],"top_logprobs":[{"k":1}]}`)
	f.Add(`{"choices":[{"text":"t","message":{"content":[{"text":"u"}],"tool_calls":[{"arguments":{"k":"v"}}]}}]}`)
	c := clientFor(f, canary.OpenAIChat, "http://127.0.0.1")
	f.Fuzz(func(t *testing.T, src string) {
		p := parser{maxValues: maxValues}
		root, rest, whole := p.parse(src)
		var want any
		if json.Unmarshal([]byte(src), &want) != nil || p.limited || !utf8.ValidString(src) {
			return
		}
		if !whole || strings.TrimSpace(rest) != "" || !reflect.DeepEqual(decoded(root), want) {
			t.Fatalf("parsed as %#v, want %#v", decoded(root), want)
		}
		text := allText(readAll(c, strings.NewReader(src)))
		var check func(n *node)
		check = func(n *node) {
			for _, s := range []string{n.key, n.str()} {
				// Escapes may be decoded again, and white space and tags trimmed.
				if isIdentifier(s, len(s)) && !protocolWords[s] && n.key != "created_at" && !containsAny(src, `\\`, `\u005`, "sk-") {
					wantIn(t, text, s)
				}
			}
			for _, item := range n.items() {
				check(item)
			}
		}
		if root.kind == objectKind {
			check(root)
		}
	})
}

func decoded(n *node) any {
	switch n.kind {
	case stringKind:
		return n.text
	case arrayKind:
		items := []any{}
		for _, item := range n.items() {
			items = append(items, decoded(item))
		}
		return items
	case objectKind:
		members := map[string]any{}
		for _, member := range n.items() {
			members[member.key] = decoded(member)
		}
		return members
	}
	var literal any
	_ = json.Unmarshal([]byte(n.text), &literal)
	return literal
}
