package endpoint

import (
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"crosstalk/canary"
	"crosstalk/canary/prompt"
)

func TestWaitingToResendIsNotATimeout(t *testing.T) {
	t.Parallel()
	const timeout = 2 * time.Second
	var requests atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		if requests.Add(1) == 1 {
			w.WriteHeader(http.StatusBadRequest)
			_, _ = io.WriteString(w, `{"error":{"message":"max_tokens is not supported"}}`)
			return
		}
		_, _ = io.WriteString(w, `{"choices":[{"message":{"content":"hello"},"finish_reason":"stop"}]}`)
	}))
	defer server.Close()
	client, err := New(canary.Target{URL: server.URL, Model: "m"})
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	reply := client.Send(t.Context(), canary.Request{
		Prompt: prompt.Spec{Version: prompt.Latest, Bytes: 1500, Marker: "north ferry river ranch fence crisp cloak tutor"}, Timeout: timeout,
		MayResend: func(canary.Receipt) bool { time.Sleep(timeout + 100*time.Millisecond); return true },
	})
	if reply.Status != canary.Answered || requests.Load() != 2 {
		t.Errorf("%s after %d requests, want an answer to the second", reply.Status, requests.Load())
	}
}
