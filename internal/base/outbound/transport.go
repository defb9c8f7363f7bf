// Package outbound holds what Crosstalk's HTTP clients share, whether they call an
// endpoint or a receiver.
package outbound

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"crosstalk/canary"
)

// Transport returns a connection pool with t's certificates and proxy. It never uses
// the environment's proxy.
func Transport(t canary.Transport) (*http.Transport, error) {
	config, err := tlsConfig(t)
	if err != nil {
		return nil, err
	}
	transport := &http.Transport{
		TLSClientConfig: config,
		OnProxyConnectResponse: func(_ context.Context, _ *url.URL, _ *http.Request, resp *http.Response) error {
			if resp.StatusCode != http.StatusOK {
				return errProxyRefused
			}
			return nil
		},
	}
	if t.Proxy != "" {
		proxy, err := url.Parse(string(t.Proxy))
		if err != nil || proxy.Host == "" || !slices.Contains([]string{"http", "https", "socks5", "socks5h"}, proxy.Scheme) {
			return nil, errors.New("the proxy is not an http, https or socks5 URL; write it like http://proxy:3128")
		}
		transport.Proxy = http.ProxyURL(proxy)
	}
	return transport, nil
}

var errProxyRefused = errors.New("the proxy refused the tunnel")

// AtProxy reports whether a request got no further than its proxy.
func AtProxy(err error) bool {
	op, _ := errors.AsType[*net.OpError](err)
	return errors.Is(err, errProxyRefused) || op != nil && (op.Op == "proxyconnect" || strings.HasPrefix(op.Op, "socks"))
}

func tlsConfig(t canary.Transport) (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if t.CA != "" {
		roots, err := x509.SystemCertPool()
		if err != nil {
			roots = x509.NewCertPool()
		}
		if !roots.AppendCertsFromPEM([]byte(t.CA)) {
			return nil, errors.New("the CA holds no certificate; give it in PEM form")
		}
		config.RootCAs = roots
	}
	if t.ClientCert != "" || t.ClientKey != "" {
		pair, err := tls.X509KeyPair([]byte(t.ClientCert), []byte(t.ClientKey))
		if err != nil {
			return nil, errors.New("the client certificate and key are not a pair; give both, in PEM form, with the key unencrypted")
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}
