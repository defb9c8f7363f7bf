package endpoint

import (
	"bytes"
	"io"
	"net/http"
	"runtime"
	"sync"
	"testing"

	"crosstalk/canary"
)

// BenchmarkSend compares a 4 kB probe with a bare HTTP request to the same server,
// which runs in this process and so counts in both.
func BenchmarkSend(b *testing.B) {
	address := serve(b, canned(200, `{"object":"chat.completion","model":"sim","usage":{"prompt_tokens":900,"completion_tokens":12},`+completion(ownMarker)[1:]))
	run := func(name string, send func() bool) {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			b.SetParallelism(max(1, 16/runtime.GOMAXPROCS(0)))
			b.RunParallel(func(pb *testing.PB) {
				for pb.Next() {
					if !send() {
						b.Error("no answer")
					}
				}
			})
		})
	}
	bare, body := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 64}}, make([]byte, 4096)
	run("bare", func() bool {
		resp, err := bare.Post(address, "application/json", bytes.NewReader(body))
		if err != nil {
			return false
		}
		defer resp.Body.Close()
		_, err = io.ReadAll(resp.Body)
		return err == nil
	})
	c := clientFor(b, canary.OpenAIChat, address)
	run("probe", func() bool { return c.Send(b.Context(), probe(4096, canary.Delivery{})).Status == canary.Answered })
}

// BenchmarkLongProbes reports all the memory that 64 concurrent probes of a million
// tokens allocate, the server's share included.
func BenchmarkLongProbes(b *testing.B) {
	c := clientFor(b, canary.OpenAIChat, serve(b, canned(200, completion("x"))))
	b.ReportAllocs()
	for b.Loop() {
		var probes sync.WaitGroup
		for range 64 {
			probes.Go(func() { wantEnding(b, c.Send(b.Context(), probe(5<<20, canary.Delivery{})), canary.Answered, "") })
		}
		probes.Wait()
	}
}
