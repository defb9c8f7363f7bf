package endpoint

import (
	"bufio"
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"crosstalk/canary"
)

// endless sends opening, and then filler until the client leaves.
func endless(opening, filler string, zipped bool) http.HandlerFunc {
	block := []byte(strings.Repeat(filler, 1+(64<<10)/len(filler)))
	return func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		var out io.Writer = w
		if zipped {
			w.Header().Set("Content-Encoding", "gzip")
			out, _ = gzip.NewWriterLevel(w, gzip.BestSpeed)
		}
		for _, err := io.WriteString(out, opening); err == nil && r.Context().Err() == nil; {
			_, err = out.Write(block)
		}
	}
}

func TestHostileRepliesMeetALimitAndKeepWhatArrived(t *testing.T) {
	t.Parallel()
	opening := events(delta(stranger))
	var manyFields strings.Builder
	for i := range 2 * maxFields {
		fmt.Fprintf(&manyFields, `"k%d":"v",`, i)
	}
	for _, tc := range []struct {
		name   string
		reply  http.HandlerFunc
		status canary.Status
		code   string
	}{
		{"endless text", endless(opening, events(delta(strings.Repeat("more ", 200))), false), canary.CutOff, "text_limit"},
		{"endless padding", endless(opening, strings.Repeat(" ", 4000)+"\n", false), canary.CutOff, "reply_limit"},
		{"one huge line", endless(`data: {"choices":[{"delta":{"content":"`+stranger, "a", false), canary.CutOff, "event_limit"},
		{"one huge event", endless(opening+"data: [", "data: 123456789012345678901234567890123456789,\n", false), canary.CutOff, "event_limit"},
		{"a gzip bomb", endless(opening, "\x00", true), canary.CutOff, "event_limit"},
		{"a gzip bomb of no API", endless(stranger, "0", true), canary.Malformed, "event_limit"},
		{"deep JSON", canned(200, `{"choices":[{"x":`+strings.Repeat("[", 100_000)+`"`+stranger+`"`), canary.CutOff, "json_limit"},
		{"wide JSON", canned(200, `{"choices":[{"x":[`+strings.Repeat("0,", 100_000)+`"`+stranger+`"]}]}`), canary.CutOff, "json_limit"},
		{"many fields", canned(200, "{"+manyFields.String()+`"last":"`+stranger+`",`+completion("x")[1:]), canary.Answered, ""},
		{"an endless error page", func(w http.ResponseWriter, r *http.Request) {
			w.WriteHeader(http.StatusBadGateway)
			endless(stranger, "<p>and more and more</p>\n", false)(w, r)
		}, canary.ServerError, ""},
	} {
		t.Run(tc.name, func(t *testing.T) {
			r := ask(t, canary.OpenAIChat, tc.reply)
			wantEnding(t, r, tc.status, tc.code)
			text := allText(r)
			wantIn(t, text, stranger)
			if len(text) > maxTextBytes+maxEventBytes || len(r.Text.Fields) > maxFields+2 {
				t.Errorf("kept %d bytes in %d fields", len(text), len(r.Text.Fields))
			}
		})
	}
}

func TestHostileHeaders(t *testing.T) {
	t.Parallel()
	wantEnding(t, ask(t, canary.OpenAIChat, canned(200, "", "X-Big", strings.Repeat("a", 2*maxHeaderBytes))), canary.Malformed, "header_limit")
	wantEnding(t, ask(t, canary.OpenAIChat, canned(200, "\x1f\x8b\x00 no more gzip than that", "Content-Encoding", "gzip")), canary.Malformed, "encoding")

	mislabelled := ask(t, canary.OpenAIChat, canned(200, completion(stranger), "Content-Encoding", "gzip"))
	wantIn(t, mislabelled.Text.Answer, stranger)
}

func TestNULsAndInvalidUTF8AreReplaced(t *testing.T) {
	t.Parallel()
	body := strings.Replace(completion("X"), "X", "a\x00\\u0000\xff\xfeb \\ud83d c \\ud83d\\ude00", 1)
	r := ask(t, canary.OpenAIChat, canned(200, body))
	if want := "a\ufffdb \ufffd c 😀"; r.Text.Answer != want || r.Status != canary.Answered {
		t.Errorf("%s with %q, want answered with %q", r.Status, r.Text.Answer, want)
	}
}

func TestADripEndsAtTheTimeout(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stream := events(delta(stranger), delta(strings.Repeat("a", 1000)))
		c := clientFor(t, canary.OpenAIChat, "http://127.0.0.1", func(target *canary.Target) { target.Timeout = 3 * time.Minute })
		servePipe(c, func(w io.Writer) {
			_, err := io.WriteString(w, "HTTP/1.1 200 OK\r\n\r\n")
			for i := 0; err == nil; i++ {
				time.Sleep(time.Second)
				_, err = io.WriteString(w, stream[i:i+1])
			}
		})
		r := c.Send(t.Context(), probe(500, canary.Delivery{Stream: true}))
		wantEnding(t, r, canary.TimedOut, "")
		wantIn(t, r.Text.Answer, stranger+"aaa")
		if r.Duration != 3*time.Minute || r.FirstToken != time.Duration(len(events(delta(stranger)))-1)*time.Second {
			t.Errorf("first token after %v, end after %v", r.FirstToken, r.Duration)
		}
		time.Sleep(2 * time.Second) // The server's next write fails, and it returns.
	})
}

// servePipe has c's connections answered in memory, where a fake clock can run.
func servePipe(c *Client, reply func(io.Writer)) {
	c.kept.DialContext = func(context.Context, string, string) (net.Conn, error) {
		client, server := net.Pipe()
		go func() {
			if req, err := http.ReadRequest(bufio.NewReader(server)); err == nil {
				_, _ = io.Copy(io.Discard, req.Body)
				reply(server)
			}
		}()
		return client, nil
	}
}

func TestASwitchOfProtocolsEndsAtTheTimeout(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := clientFor(t, canary.OpenAIChat, "http://127.0.0.1", func(target *canary.Target) { target.Timeout = time.Minute })
		servePipe(c, func(w io.Writer) {
			_, _ = io.WriteString(w, "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n"+stranger)
		})
		r := c.Send(t.Context(), probe(500, canary.Delivery{}))
		wantEnding(t, r, canary.Malformed, "not_http")
		wantIn(t, fieldText(r), stranger)
		if r.Duration != time.Minute {
			t.Errorf("ended after %v", r.Duration)
		}
		_, err := c.Window(t.Context())
		wantError(t, err, "not valid HTTP")
	})
}
