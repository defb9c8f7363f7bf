package alert

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"crosstalk/canary"
	"crosstalk/internal/base/config"
	"crosstalk/internal/base/receiver"
)

// answerAsAnyReceiver satisfies every type.
var answerAsAnyReceiver = status(http.StatusOK, `{"ok":true,"ts":"1.1"}`)

// mutualTLS starts a server that wants a client certificate, and returns a way to reach it.
func mutualTLS(t testing.TB) (url canary.Secret, _ canary.Transport) {
	server := httptest.NewUnstartedServer(answerAsAnyReceiver)
	server.TLS, server.Config.ErrorLog = &tls.Config{ClientAuth: tls.RequireAnyClientCert, MaxVersion: tls.VersionTLS12}, log.New(io.Discard, "", 0)
	server.StartTLS()
	t.Cleanup(server.Close)
	key, err := x509.MarshalPKCS8PrivateKey(server.TLS.Certificates[0].PrivateKey)
	must(t, err)
	cert := canary.Secret(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
	return canary.Secret(server.URL), canary.Transport{
		CA: cert, ClientCert: cert, ClientKey: canary.Secret(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})),
	}
}

func authority(t testing.TB) canary.Secret {
	_, transport := mutualTLS(t)
	return transport.CA
}

func TestEveryReceiverTakesTLSAndAProxy(t *testing.T) {
	t.Parallel()
	secure, trusting := mutualTLS(t)
	direct, proxy, refusing := newInbox(t), newInbox(t), newInbox(t)
	proxy.answer(answerAsAnyReceiver)
	refusing.answer(status(http.StatusProxyAuthRequired, ""))
	for _, kind := range receiver.Types() {
		for _, c := range []struct {
			url       canary.Secret
			transport canary.Transport
			want      string
		}{
			{secure, trusting, ""},
			{secure, canary.Transport{}, "give its authority as tls.ca"},
			{secure, canary.Transport{CA: trusting.CA}, "check tls.cert and tls.key"},
			{secure, canary.Transport{Proxy: refusing.url}, "check proxy"},
			{direct.url, canary.Transport{Proxy: proxy.url}, ""},
			{direct.url, canary.Transport{Proxy: refusing.url}, "user name and password in proxy"},
		} {
			d := unstored()
			r := receiver.New(config.Receiver{Type: kind.Name, URLs: []canary.Secret{c.url}, Token: signingSecret, Transport: c.transport})
			got := d.attempt(t.Context(), r, sampleMessage(d.now()), baseURL)
			if r.Close(); !strings.Contains(got.Error, c.want) || (got.Error == "") != (c.want == "") || got.Error != "" && got.RetryAt.IsZero() {
				t.Errorf("%s: attempt = %+v, want %q and a retry of any error", kind.Name, got, c.want)
			}
		}
	}
	proxy.want(t, len(receiver.Types()))
	direct.want(t, 0)
}

func TestHeartbeatTakesTLSAndAProxy(t *testing.T) {
	t.Parallel()
	secure, trusting := mutualTLS(t)
	direct, proxy := newInbox(t), newInbox(t)
	for _, heartbeat := range []string{
		fmt.Sprintf("{url: %q, tls: {ca: %q, cert: %q, key: %q}}", string(secure), string(trusting.CA), string(trusting.ClientCert), string(trusting.ClientKey)),
		fmt.Sprintf("{url: %q, proxy: %q}", string(direct.url), string(proxy.url)),
	} {
		cfg, err := config.Parse("test.yaml", fmt.Appendf(nil, `
targets: [{name: prod, url: %q, model: m, tenants: [{name: a, key: key-of-a}, {name: b, key: key-of-b}]}]
alerting: {heartbeat: %s}`, string(direct.url), heartbeat))
		must(t, err)
		s := newSettings(cfg, baseURL)
		if failure := s.ping(t.Context()); failure != nil {
			t.Error(failure)
		}
		s.close()
	}
	proxy.want(t, 1)
	direct.want(t, 0)
}
