package endpoint

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"crosstalk/canary"
)

func pemOf(kind string, der []byte) canary.Secret {
	return canary.Secret(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}))
}

func trusting(server *httptest.Server) func(*canary.Target) {
	return func(target *canary.Target) {
		if server.TLS != nil {
			target.Transport.CA = pemOf("CERTIFICATE", server.Certificate().Raw)
		}
	}
}

// raw writes reply to the connection as it is, and hangs up.
func raw(reply string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		conn, _, err := http.NewResponseController(w).Hijack()
		if err == nil {
			_, _ = io.WriteString(conn, reply)
			conn.Close()
		}
	}
}

func TestARejectionDuringTheUploadKeepsItsStatus(t *testing.T) {
	t.Parallel()
	for _, start := range []func(*httptest.Server){(*httptest.Server).Start, (*httptest.Server).StartTLS} {
		server := newServer(t, raw("HTTP/1.1 413 Request Entity Too Large\r\nConnection: close\r\nContent-Length: 26\r\n\r\n"+stranger))
		start(server)
		c := clientFor(t, canary.OpenAIChat, server.URL, trusting(server))
		for range 15 {
			r := c.Send(t.Context(), probe(1<<20, canary.Delivery{}))
			wantEnding(t, r, canary.TooLarge, "")
			wantIn(t, fieldText(r), stranger)
		}
	}
}

func TestADroppedRequestIsNotReplayed(t *testing.T) {
	t.Parallel()
	var calls atomic.Int32
	c := clientFor(t, canary.OpenAIChat, serve(t, func(w http.ResponseWriter, r *http.Request) {
		if calls.Add(1) == 2 {
			_, _ = io.Copy(io.Discard, r.Body)
			raw("")(w, r)
			return
		}
		canned(200, completion("x"))(w, r)
	}))
	req := probe(500, canary.Delivery{})
	req.Tenant.Headers = map[string]canary.Secret{"Idempotency-Key": "invites-a-replay"}
	wantEnding(t, c.Send(t.Context(), req), canary.Answered, "")
	wantEnding(t, c.Send(t.Context(), req), canary.Unreachable, "reset")
	if calls.Load() != 2 {
		t.Errorf("the server got %d requests, want 2", calls.Load())
	}
}

func TestRedirectsAreNotFollowed(t *testing.T) {
	t.Parallel()
	elsewhere := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("the redirect was followed") })
	for _, status := range []int{302, 307} {
		c := clientFor(t, canary.OpenAIChat, serve(t, canned(status, "", "Location", elsewhere)))
		wantEnding(t, c.Send(t.Context(), probe(500, canary.Delivery{})), canary.Malformed, "redirect")
		_, err := c.Window(t.Context())
		wantError(t, err, "redirect")
	}
}

func TestNewConnectionBypassesKeptOnes(t *testing.T) {
	t.Parallel()
	address, requests := record(t, answering)
	c := clientFor(t, canary.OpenAIChat, address)
	peers := map[string]bool{}
	for _, fresh := range []bool{false, true, true} {
		c.Send(t.Context(), probe(500, canary.Delivery{NewConnection: fresh}))
		peers[(<-requests).RemoteAddr] = true
	}
	if len(peers) != 3 {
		t.Errorf("used %d connections, want 3", len(peers))
	}
}

func TestPrivateCAAndClientCertificate(t *testing.T) {
	t.Parallel()
	server := newServer(t, canned(200, completion("x")))
	server.TLS = &tls.Config{ClientAuth: tls.RequireAnyClientCert, MaxVersion: tls.VersionTLS12}
	server.StartTLS()
	key, err := x509.MarshalPKCS8PrivateKey(server.TLS.Certificates[0].PrivateKey)
	if err != nil {
		t.Fatal(err)
	}
	certified := func(target *canary.Target) {
		target.Transport.ClientCert, target.Transport.ClientKey = target.Transport.CA, pemOf("PRIVATE KEY", key)
	}
	send := func(edits ...func(*canary.Target)) canary.Reply {
		return clientFor(t, canary.OpenAIChat, server.URL, edits...).Send(t.Context(), probe(500, canary.Delivery{}))
	}
	wantEnding(t, send(), canary.Unreachable, "tls")
	wantEnding(t, send(trusting(server)), canary.Unreachable, "tls")
	wantEnding(t, send(trusting(server), certified), canary.Answered, "")
}

func TestProxy(t *testing.T) {
	t.Parallel()
	send := func(address, proxy string) canary.Reply {
		c := clientFor(t, canary.OpenAIChat, address, func(target *canary.Target) { target.Transport.Proxy = canary.Secret(proxy) })
		return c.Send(t.Context(), probe(500, canary.Delivery{}))
	}
	target := deadAddress()
	proxy := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if credential := r.Header.Get("Proxy-Authorization"); credential != "" {
			canned(200, completion(r.RequestURI+" "+credential))(w, r)
		} else {
			w.WriteHeader(http.StatusProxyAuthRequired)
		}
	})
	r := send(target, strings.Replace(proxy, "//", "//me:proxy-password@", 1))
	if want := target + "/v1/chat/completions Basic [hidden]"; r.Text.Answer != want {
		t.Errorf("answer = %q, want %q", r.Text.Answer, want)
	}
	wantEnding(t, send(target, proxy), canary.Unreachable, "proxy")
	wantEnding(t, send(strings.Replace(target, "http", "https", 1), proxy), canary.Unreachable, "proxy")
	wantEnding(t, send(target, deadAddress()), canary.Unreachable, "proxy")
}

func TestBrokenConnections(t *testing.T) {
	t.Parallel()
	dead := clientFor(t, canary.OpenAIChat, deadAddress()).Send(t.Context(), probe(500, canary.Delivery{}))
	wantEnding(t, dead, canary.Unreachable, "connect")

	notHTTP := ask(t, canary.OpenAIChat, raw("violet-badger-harbor-lemon\r\n\r\n"))
	wantEnding(t, notHTTP, canary.Malformed, "not_http")
	wantIn(t, fieldText(notHTTP), "violet-badger-harbor-lemon")

	short := ask(t, canary.OpenAIChat, raw("HTTP/1.1 200 OK\r\nContent-Length: 9999\r\n\r\n"+events(delta(stranger), stopChunk)))
	wantEnding(t, short, canary.CutOff, "reset")
	wantIn(t, short.Text.Answer, stranger)
}

func TestCancelDuringUploadSendsHalfTheBody(t *testing.T) {
	t.Parallel()
	address, requests := record(t, func(string) http.HandlerFunc { return hang("") })
	for _, size := range []int{2000, 400_000} {
		r := clientFor(t, canary.OpenAIChat, address).Send(t.Context(), probe(size, canary.Delivery{CancelAt: canary.DuringUpload}))
		wantEnding(t, r, canary.Cancelled, "")
		if got := <-requests; int64(len(got.body)) != got.ContentLength/2 || r.Uploaded != 0 {
			t.Errorf("sent %d of %d bytes, uploaded after %v", len(got.body), got.ContentLength, r.Uploaded)
		}
	}
}

func TestPlannedCancels(t *testing.T) {
	t.Parallel()
	send := func(h http.HandlerFunc, d canary.Delivery) canary.Reply {
		return clientFor(t, canary.OpenAIChat, serve(t, h)).Send(t.Context(), probe(500, d))
	}
	const wait = 20 * time.Millisecond
	early := send(hang(""), canary.Delivery{CancelAt: canary.BeforeFirstToken, CancelAfter: wait})
	wantEnding(t, early, canary.Cancelled, "")
	if early.Uploaded <= 0 || early.Duration < early.Uploaded+wait || early.FirstToken != 0 {
		t.Errorf("before the first token: %+v", early.Receipt)
	}

	mid := send(hang(events(delta(""), delta(stranger))), canary.Delivery{Stream: true, CancelAt: canary.MidStream})
	wantEnding(t, mid, canary.Cancelled, "")
	if mid.Text.Answer != stranger || mid.FirstToken <= 0 {
		t.Errorf("mid-stream: answer %q after %v", mid.Text.Answer, mid.FirstToken)
	}

	whole := canned(200, events(delta("x"), stopChunk, "[DONE]"))
	wantEnding(t, send(whole, canary.Delivery{CancelAt: canary.BeforeFirstToken, CancelAfter: time.Hour}), canary.Answered, "")
	wantEnding(t, send(canned(200, completion("x")), canary.Delivery{CancelAt: canary.MidStream}), canary.Answered, "")
}

func TestAnEndedContextInterrupts(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	c := clientFor(t, canary.OpenAIChat, serve(t, func(w http.ResponseWriter, r *http.Request) {
		cancel()
		hang("")(w, r)
	}))
	wantEnding(t, c.Send(ctx, probe(500, canary.Delivery{})), canary.Interrupted, "")
}

func TestAStreamLeftOpenAfterItsEndIsAnswered(t *testing.T) {
	t.Parallel()
	wantEnding(t, ask(t, canary.OpenAIChat, hang(events(delta("x"), stopChunk, "[DONE]"))), canary.Answered, "")
}
