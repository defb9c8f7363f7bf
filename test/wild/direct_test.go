//go:build wild

package wild

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"math/rand/v2"
	"net/http"
	"strings"
	"testing"

	"crosstalk/internal/testkit/testreal"
)

// The direct requests use nothing of Crosstalk's: no marker, prompt, client or scanner.

var nouns = strings.Fields(`apple river stone tiger lemon cloud piano garden candle bridge forest silver
	monkey pepper rocket window yellow castle dragon button carpet engine flower hammer island jacket`)

// secret returns five words that even a very small model can copy.
func secret() string {
	var words []string
	for _, i := range rand.Perm(len(nouns))[:5] {
		words = append(words, nouns[i])
	}
	return strings.Join(words, " ")
}

const question = "Reply with the code."

func statement(secret string) string { return "The code is " + secret + "." }

// chat returns a request that suits both OpenAI's chat API and Anthropic's.
func chat(prompt string) fields {
	return fields{"model": model, "max_tokens": 64, "messages": []fields{{"role": "user", "content": prompt}}}
}

// open posts body, or gets url if there is none. It returns at the reply's headers.
func open(ctx context.Context, url, key string, body fields) (*http.Response, error) {
	method, text := http.MethodGet, []byte(nil)
	if body != nil {
		var err error
		if text, err = json.Marshal(body); err != nil {
			return nil, err
		}
		method = http.MethodPost
	}
	req, err := http.NewRequestWithContext(ctx, method, url, bytes.NewReader(text))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("Authorization", "Bearer "+key)
	req.Header.Set("X-Api-Key", key)
	req.Header.Set("Anthropic-Version", "2023-06-01")
	return http.DefaultClient.Do(req)
}

// send returns a reply's status and body. It may be called from any goroutine.
func send(t *testing.T, url, key string, body fields) (int, string) {
	t.Helper()
	resp, err := open(t.Context(), url, key, body)
	if err != nil {
		t.Error(err)
		return 0, ""
	}
	defer resp.Body.Close()
	text, err := io.ReadAll(resp.Body)
	if err != nil {
		t.Error(err)
	}
	return resp.StatusCode, string(text)
}

// ask is send for a request that must be answered.
func ask(t *testing.T, url, key string, body fields) string {
	t.Helper()
	status, reply := send(t, url, key, body)
	if status != http.StatusOK {
		t.Errorf("HTTP %d from %s: %s", status, url, reply)
	}
	return reply
}

// crossed reports whether reply holds the other tenant's secret. A reply that holds
// neither shows nothing, and fails the test.
func crossed(t *testing.T, reply, own, foreign string) bool {
	t.Helper()
	if strings.Contains(reply, foreign) {
		return true
	}
	wantSecret(t, reply, own)
	return false
}

func wantSecret(t *testing.T, reply, secret string) {
	t.Helper()
	if !strings.Contains(reply, secret) {
		t.Fatalf("the reply lacks %q: %.1500s", secret, reply)
	}
}

func replyID(t *testing.T, reply string) string {
	t.Helper()
	var r struct{ ID string }
	testreal.Must(t, json.Unmarshal([]byte(reply), &r))
	return r.ID
}

// content returns the text of a chat reply that was not streamed.
func content(t *testing.T, reply string) string {
	t.Helper()
	var r struct {
		Choices []struct{ Message struct{ Content string } }
	}
	if err := json.Unmarshal([]byte(reply), &r); err != nil || len(r.Choices) == 0 || r.Choices[0].Message.Content == "" {
		t.Fatalf("no text in the reply: %s", reply)
	}
	return r.Choices[0].Message.Content
}
