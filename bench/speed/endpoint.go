package main

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// instantWindow is the window of every target but the one with long probes.
	instantWindow = 4096
	bytesPerToken = 4
	// longProbes requests, each above longBytes, are read only once all have begun.
	longProbes = 64
	longBytes  = 1 << 20
)

// serveInstantly serves a chat endpoint that does next to nothing: it answers
// with the first statement of the list that the prompt asks for.
func serveInstantly() error {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	fmt.Printf("http://%s\n", listener.Addr())
	go func() { _ = http.Serve(listener, &instant{allBegun: make(chan struct{})}) }()
	_, err = io.Copy(io.Discard, os.Stdin)
	return err
}

type instant struct {
	requests, long atomic.Int64
	allBegun       chan struct{}
}

var heads = sync.Pool{New: func() any { return new([16 << 10]byte) }}

func (e *instant) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.ContentLength > longBytes {
		if e.long.Add(1) == longProbes {
			close(e.allBegun)
		}
		select {
		case <-e.allBegun:
		case <-time.After(time.Minute):
			http.Error(w, "the long probes were not all in flight together", http.StatusServiceUnavailable)
			return
		}
	}
	head := heads.Get().(*[16 << 10]byte)
	defer heads.Put(head)
	n, _ := io.ReadFull(r.Body, head[:])
	_, _ = io.Copy(io.Discard, r.Body)
	w.Header().Set("Content-Type", "application/json")
	tokens := r.ContentLength / bytesPerToken
	if tokens > instantWindow && r.ContentLength <= longBytes {
		w.WriteHeader(http.StatusBadRequest)
		fmt.Fprint(w, `{"error":{"code":"context_length_exceeded","message":"maximum context length exceeded"}}`)
		return
	}
	_, list, _ := bytes.Cut(head[:n], []byte("spelling list is "))
	list, _, _ = bytes.Cut(list, []byte("."))
	fmt.Fprintf(w, `{"id":"chatcmpl-%024d","object":"chat.completion","model":"m","choices":[{"index":0,`+
		`"message":{"role":"assistant","content":"The spelling list is %s."},"finish_reason":"stop"}],`+
		`"usage":{"prompt_tokens":%d,"completion_tokens":13}}`, e.requests.Add(1), list, tokens)
}
