package endpoint

import (
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/netip"
	"net/url"
	"sync"
	"time"

	"crosstalk/canary"
	"crosstalk/internal/base/credential"
)

// openCredentials prepares those of the tenants that have no static key.
func (c *Client) openCredentials() error {
	transport, tokens := tokenTransport(c.single), &tokenHolders{}
	c.credentials = map[string]credential.Credential{}
	for _, tenant := range c.target.Tenants {
		if tenant.Credentials == nil {
			continue
		}
		opened, err := credential.Open(*tenant.Credentials, credential.Env{
			Tenant: tenant.Name, TargetURL: c.target.URL, AWSService: c.format.awsService, Transport: transport,
			Hide:  c.secrets.learn,
			Claim: func(token string) bool { return tokens.claim(tenant, token) },
		})
		if err != nil {
			return fmt.Errorf("tenant %q: %w", tenant.Name, err)
		}
		c.credentials[tenant.Name] = opened
	}
	return nil
}

func (c *Client) credentialOf(tenant canary.Tenant) credential.Credential {
	if opened, ok := c.credentials[tenant.Name]; ok {
		return opened
	}
	return staticKey{tenant.Key, &c.format}
}

// tokenTransport reaches token servers as the target is reached. A metadata server is
// this machine's own, so no proxy is asked for it.
func tokenTransport(target *http.Transport) *http.Transport {
	t := target.Clone()
	if proxy := t.Proxy; proxy != nil {
		t.Proxy = func(req *http.Request) (*url.URL, error) {
			if address, err := netip.ParseAddr(req.URL.Hostname()); err == nil && address.IsLinkLocalUnicast() {
				return nil, nil
			}
			return proxy(req)
		}
	}
	return t
}

// tokenHolders knows each tenant's latest token. The config cannot tell that two
// commands, say, print the same one.
type tokenHolders struct {
	mu     sync.Mutex
	latest map[string]heldToken
}

type heldToken struct {
	canary.Tenant
	token string
}

// claim reports whether the endpoint can tell tenant from the others by this token,
// or else by its headers or body.
func (h *tokenHolders) claim(tenant canary.Tenant, token string) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	for name, other := range h.latest {
		if name != tenant.Name && other.token == token && maps.Equal(other.Headers, tenant.Headers) && maps.Equal(other.Body, tenant.Body) {
			return false
		}
	}
	if h.latest == nil {
		h.latest = map[string]heldToken{}
	}
	h.latest[tenant.Name] = heldToken{tenant, token}
	return true
}

// staticKey is a tenant's key, sent as the format takes it.
type staticKey struct {
	key    canary.Secret
	format *format
}

func (k staticKey) Authorize(req *http.Request, _ func() (io.Reader, int64, error)) error {
	for _, name := range k.format.keyHeaders {
		if _, replaced := req.Header[name]; replaced {
			return nil
		}
	}
	if k.key != "" {
		k.format.putKey(req.Header, string(k.key))
	}
	return nil
}

func (staticKey) Refused(int, time.Time) bool { return false }

func putBearer(h http.Header, token string) { h["Authorization"] = []string{"Bearer " + token} }
