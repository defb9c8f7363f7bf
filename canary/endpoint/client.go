package endpoint

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"crosstalk/canary"
	"crosstalk/internal/base/credential"
)

// Client talks to one target. It is safe for concurrent use.
type Client struct {
	target  canary.Target
	format  format
	dialect dialect
	// credentials has those of the tenants that have no static key, by name.
	credentials map[string]credential.Credential
	secrets     *secrets
	query       string
	// kept reuses connections; single opens one for each request.
	kept, single *http.Transport
	// quirks is what this server has been seen to need.
	quirks atomic.Uint32
	// engines holds the canary.EngineKind last recognised at each place.
	engines sync.Map
}

// New returns a client for t. It starts nothing and opens no connection.
func New(t canary.Target) (*Client, error) {
	c, err := newClient(t)
	if err != nil {
		return nil, fmt.Errorf("target %q: %w", t.Name, err)
	}
	return c, nil
}

func newClient(t canary.Target) (*Client, error) {
	t.API = cmp.Or(t.API, canary.OpenAIChat)
	t.Timeout = cmp.Or(t.Timeout, defaultTimeout)
	f, err := formatOf(t.API)
	if err != nil {
		return nil, err
	}
	if err := checkTarget(t); err != nil {
		return nil, err
	}
	d, err := f.dialect(t)
	if err != nil {
		return nil, err
	}
	kept, err := newTransport(t.Transport)
	if err != nil {
		return nil, err
	}
	single := kept.Clone()
	single.DisableKeepAlives = true

	query := url.Values{}
	for name, value := range t.Query {
		query.Set(name, string(value))
	}
	c := &Client{target: t, format: f, dialect: d, secrets: newSecrets(t), query: query.Encode(), kept: kept, single: single}
	c.quirks.Store(uint32(f.quirks | knownQuirks(t)))
	return c, c.openCredentials()
}

// Close drops the client's idle connections. Requests in flight go on.
func (c *Client) Close() { c.kept.CloseIdleConnections() }

// promptFields are the request fields that a tenant's body may not replace.
var promptFields = []string{"messages", "prompt", "input", "contents", "stream"}

func checkTarget(t canary.Target) error {
	addresses := append([]string{t.URL}, t.EngineURLs...)
	for _, backend := range t.Backends {
		addresses = append(addresses, cmp.Or(backend.URL, t.URL))
		if err := checkHeaders(backend.Headers); err != nil {
			return fmt.Errorf("backend %q: %w", backend.Name, err)
		}
	}
	for _, address := range addresses {
		if _, err := parseURL(address); err != nil {
			return err
		}
	}
	for _, tenant := range t.Tenants {
		if err := checkTenant(tenant); err != nil {
			return fmt.Errorf("tenant %q: %w", tenant.Name, err)
		}
	}
	return nil
}

func checkTenant(tenant canary.Tenant) error {
	if hasControl(string(tenant.Key)) {
		return errors.New("the key holds a line break or another control character; remove it")
	}
	for name, value := range tenant.Body {
		if slices.Contains(promptFields, name) {
			return fmt.Errorf("body field %q is set by each probe; remove it", name)
		}
		if !json.Valid([]byte(value)) {
			return fmt.Errorf("body field %q is not JSON", name)
		}
	}
	return checkHeaders(tenant.Headers)
}

func checkHeaders(headers map[string]canary.Secret) error {
	for name, value := range headers {
		if !isIdentifier(name, maxIDBytes) || strings.ContainsAny(name, ":/=") {
			return errors.New("a header's name is not valid; use letters, digits and hyphens")
		}
		if hasControl(string(value)) {
			return fmt.Errorf("header %q holds a line break or another control character; remove it", name)
		}
	}
	return nil
}

func hasControl(s string) bool {
	return strings.ContainsFunc(s, func(r rune) bool { return r < ' ' && r != '\t' || r == 0x7f })
}

// base returns the API's base URL at a backend, or at the target when it has none.
func (c *Client) base(backend *canary.Backend) string {
	address := c.target.URL
	if backend != nil && backend.URL != "" {
		address = backend.URL
	}
	if c.format.exactURL {
		return address
	}
	return strings.TrimRight(address, "/")
}
