package endpoint

import (
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"

	"crosstalk/canary"
)

const clientSecret = "client-s3cr3t-0123"

// withCredentials gives them to the first tenants, in place of their keys.
func withCredentials(all ...canary.Credentials) func(*canary.Target) {
	return func(t *canary.Target) {
		for i := range all {
			t.Tenants[i].Key, t.Tenants[i].Credentials = "", &all[i]
		}
	}
}

func oauthAt(address string) canary.Credentials {
	return canary.Credentials{
		Type:     "oauth2",
		Settings: map[string]string{"token_url": address, "client_id": "alpha", "client_auth": "form"},
		Secrets:  map[string]canary.Secret{"client_secret": clientSecret},
	}
}

func commandOf(words ...canary.Secret) canary.Credentials {
	return canary.Credentials{Type: "command", Command: words}
}

// issuing answers with the tokens of a pattern, numbered from 1.
func issuing(pattern string, issued *atomic.Int32) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body := fmt.Sprintf(`{"access_token":"`+pattern+`","expires_in":3600}`, issued.Add(1))
		canned(200, body, "Content-Type", "application/json")(w, r)
	}
}

var sayingHello = canned(200, events(delta("hello"), stopChunk))

func TestATokenIsRenewedOnceAfterA401AndItsEchoesAreBlanked(t *testing.T) {
	t.Parallel()
	for _, pattern := range []string{"s3cr3t/token-%d", "s3cr3t%d"} {
		var issued, asked atomic.Int32
		second := "Bearer " + fmt.Sprintf(pattern, 2)
		c := clientFor(t, canary.OpenAIChat, serve(t, func(w http.ResponseWriter, r *http.Request) {
			given := r.Header.Get("Authorization")
			if asked.Add(1) == 2 && given == second {
				sayingHello(w, r)
				return
			}
			token := strings.TrimPrefix(given, "Bearer ")
			canned(401, `{"error":{"code":"`+token+`","message":"`+given+" "+stranger+`"}}`, "X-Request-Id", token)(w, r)
		}), withCredentials(oauthAt(serve(t, issuing(pattern, &issued)))))

		renewed := c.Send(t.Context(), probe(500, canary.Delivery{}))
		if renewed.Status != canary.Answered || !strings.Contains(allText(renewed), stranger) {
			t.Errorf("after one refusal: %s with %q; want an answer, and the refusal's text kept", renewed.Status, allText(renewed))
		}
		refused := c.Send(t.Context(), probe(500, canary.Delivery{}))
		if refused.Status != canary.Unauthorized || asked.Load() != 4 || issued.Load() != 3 {
			t.Errorf("refused for good: %s after %d requests and %d tokens; want 4 and 3", refused.Status, asked.Load(), issued.Load())
		}
		if shown := fmt.Sprint(allText(renewed), allText(refused), refused.Receipt); strings.Contains(shown, "s3cr3t") {
			t.Errorf("a token shows in %s", shown)
		}
	}
}

func TestATenantWithoutATokenSendsNothingAndSaysWhy(t *testing.T) {
	t.Parallel()
	untouched := serve(t, func(_ http.ResponseWriter, r *http.Request) { t.Errorf("%s was asked for", r.URL) })
	saying := func(status int, body string, header ...string) canary.Credentials {
		return oauthAt(serve(t, canned(status, body, append(header, "Content-Type", "application/json")...)))
	}
	secure := newServer(t, sayingHello)
	secure.StartTLS()
	for _, tc := range []struct {
		credentials canary.Credentials
		code, words string
	}{
		{saying(401, `{"error":"invalid_client","error_description":"`+clientSecret+`"}`), "invalid_client", "refused the client"},
		{saying(400, `{"error":"`+clientSecret+`"}`), "http_400", "HTTP 400"},
		{saying(401, `{"error":"invalid_client","error_codes":[7000222]}`), "AADSTS7000222", "secret has expired"},
		{saying(403, `<ErrorResponse><Error><Code>AccessDenied</Code></Error></ErrorResponse>`), "AccessDenied", "trust policy"},
		{saying(503, clientSecret), "http_503", "check the token server"},
		{saying(307, "", "Location", untouched), "http_307", "redirects"},
		{saying(200, "<html>"+clientSecret), "no_token", "nothing that is a token"},
		{saying(200, `{"access_token":"s3cr3t\r\nX-More: 1"}`), "no_token", "nothing that is a token"},
		{oauthAt(secure.URL), "tls", "handshake with the token server"},
		{commandOf("sh", "-c", "echo s3cr3t; echo s3cr3t >&2; exit 3"), "exit_3", "status 3"},
		{commandOf("echo", "log in; s3cr3t"), "no_token", "nothing that is a token"},
		{commandOf("yes"), "no_token", "nothing that is a token"},
		{commandOf("./absent"), "no_command", "could not be started"},
	} {
		r := clientFor(t, canary.OpenAIChat, untouched, withCredentials(tc.credentials)).Send(t.Context(), probe(500, canary.Delivery{}))
		// Unauthorized would count as another tenant's stored reply being kept from this one.
		if said := Explain(r.Receipt); r.Status != canary.Unreachable || r.Code != "credentials_"+tc.code ||
			!strings.Contains(said, tc.words) || strings.Contains(said+allText(r), "s3cr3t") {
			t.Errorf("%s: %s, %q", tc.code, r.Status, said)
		}
	}
}

func TestTenantsThatAreGivenOneTokenAreNotTwo(t *testing.T) {
	t.Parallel()
	c := clientFor(t, canary.OpenAIChat, serve(t, sayingHello), withCredentials(commandOf("echo", "same"), commandOf("printf", "same")))
	second := probe(500, canary.Delivery{})
	second.Tenant = bravo
	if a, b := c.Send(t.Context(), probe(500, canary.Delivery{})), c.Send(t.Context(), second); a.Status != canary.Answered || b.Code != "credentials_shared" {
		t.Errorf("alpha: %s, bravo: %s %s", a.Status, b.Status, b.Code)
	}
}

func TestLookupsUseTheTokenOfATenantThatHasOne(t *testing.T) {
	t.Parallel()
	var issued atomic.Int32
	c := clientFor(t, canary.OpenAIChat, serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer token-2" {
			w.WriteHeader(http.StatusUnauthorized)
		}
		_, _ = io.WriteString(w, `{"data":[{"id":"sim","max_model_len":4096}]}`)
	}), withCredentials(commandOf("false"), oauthAt(serve(t, issuing("token-%d", &issued)))))
	if window, err := c.Window(t.Context()); window != 4096 {
		t.Errorf("window = %d, %v", window, err)
	}
}

func TestTokenServersAreReachedAsTheTargetIs(t *testing.T) {
	t.Parallel()
	var issued, proxied atomic.Int32
	secure := httptest.NewTLSServer(issuing("token-%d", &issued))
	defer secure.Close()
	bypassed := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("the proxy was bypassed") })
	proxy := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/token" {
			issuing("token-%d", &proxied)(w, r)
		} else {
			sayingHello(w, r)
		}
	})
	for address, transport := range map[string]canary.Transport{
		secure.URL: {CA: canary.Secret(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: secure.Certificate().Raw}))},
		bypassed:   {Proxy: canary.Secret(proxy)},
	} {
		c := clientFor(t, canary.OpenAIChat, proxy, withCredentials(oauthAt(address+"/token")), func(t *canary.Target) { t.Transport = transport })
		if r := c.Send(t.Context(), probe(500, canary.Delivery{})); r.Status != canary.Answered {
			t.Error(Explain(r.Receipt))
		}
	}
	if issued.Load() != 1 || proxied.Load() != 1 {
		t.Errorf("%d tokens over TLS and %d through the proxy, want one each", issued.Load(), proxied.Load())
	}
}

// It is not parallel, since it weighs the whole process's heap.
func TestASignedPromptIsNotHeld(t *testing.T) {
	const size = 16 << 20 // More than the sockets' buffers take.
	live := func() int64 {
		var m runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&m)
		return int64(m.HeapAlloc)
	}
	before := live()
	var received, whileSending atomic.Int64
	c := clientFor(t, canary.OpenAIChat, serve(t, func(w http.ResponseWriter, r *http.Request) {
		// Garbage that is made during a collection counts as live, until the sender has to wait.
		held := live()
		for try := 0; try < 100 && held-before > size/8; try++ {
			held = live()
		}
		whileSending.Store(held)
		if n, _ := io.Copy(io.Discard, r.Body); strings.Contains(r.Header.Get("Authorization"), "/eu-west-1/bedrock/aws4_request") {
			received.Store(n)
		}
		sayingHello(w, r)
	}), withCredentials(canary.Credentials{
		Type: "aws", Settings: map[string]string{"region": "eu-west-1"},
		Secrets: map[string]canary.Secret{"access_key_id": "AKIDALPHA", "secret_access_key": clientSecret},
	}))
	r := c.Send(t.Context(), probe(size, canary.Delivery{}))
	if held := whileSending.Load() - before; r.Status != canary.Answered || received.Load() < size || held > size/8 {
		t.Errorf("%s, with %d bytes received and %d held", r.Status, received.Load(), held)
	}
}
