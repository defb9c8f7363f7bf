package endpoint

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"crosstalk/canary"
)

// place is a configured address at which an engine may describe itself. It keeps
// its pages for the length of one call, and is used by one goroutine.
type place struct {
	client  *Client
	name    string
	base    string // The API's base.
	backend *canary.Backend
	pages   map[string]page

	// What reading SGLang there has shown, besides its workers.
	router canary.Router
	ranks  map[string]int  // By role, where a pool is reported per rank.
	gauged map[string]bool // The workers whose pool is a gauge's.
}

// page is the reply to one look-up. It may hold keys, so only named fields leave it.
type page struct {
	path    string
	body    string
	json    *node
	failure canary.Receipt // Zero after a 2xx.
}

func (c *Client) newPlace(base string, backend *canary.Backend) *place {
	p := &place{client: c, base: strings.TrimRight(base, "/"), backend: backend, pages: map[string]page{}}
	p.ranks, p.gauged = map[string]int{}, map[string]bool{}
	if backend != nil {
		p.name = backend.Name
	} else if u, err := url.Parse(base); err == nil {
		p.name = u.Host
	}
	return p
}

// root is where an engine's own routes stand: beside /v1.
func (p *place) root() string { return strings.TrimSuffix(p.base, "/v1") }

// get reads one of the engine's own routes.
func (p *place) get(ctx context.Context, path string) page { return p.read(ctx, p.root(), path) }

// models reads the API's list of models.
func (p *place) models(ctx context.Context) page { return p.read(ctx, p.base, "/models") }

func (p *place) read(ctx context.Context, base, path string) page {
	pg, ok := p.pages[base+path]
	if !ok {
		pg = p.fetch(ctx, base, path, nil, lookupTimeout)
		p.pages[base+path] = pg
	}
	return pg
}

// askers lists in whose name a look-up is made, until one is let in, so that one
// revoked key does not hide the engine. The engine key comes last: it may be an
// administrator's, and is sent only where it is needed.
func (c *Client) askers() []canary.Tenant {
	askers := c.target.Tenants
	if len(askers) == 0 {
		askers = []canary.Tenant{{}}
	}
	if c.target.EngineKey == "" {
		return askers
	}
	headers := map[string]canary.Secret{}
	maps.Copy(headers, askers[0].Headers)
	headers["Authorization"] = "Bearer " + c.target.EngineKey
	return append(slices.Clip(askers), canary.Tenant{Headers: headers})
}

func (p *place) fetch(ctx context.Context, base, path string, body []byte, timeout time.Duration) page {
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, errTimedOut)
	defer cancel()
	var pg page
	for _, tenant := range p.client.askers() {
		if pg = p.fetchAs(ctx, tenant, base+path, body); pg.failure.Status != canary.Unauthorized && !lackedToken(pg.failure) {
			break
		}
	}
	pg.path, _, _ = strings.Cut(path, "?")
	return pg
}

func (p *place) fetchAs(ctx context.Context, tenant canary.Tenant, address string, body []byte) page {
	cl := call{method: http.MethodGet, address: address}
	if body != nil {
		cl.method, cl.body = http.MethodPost, bytesPayload(body)
	}
	resp, e := p.client.do(ctx, cl, tenant, p.backend)
	if resp == nil {
		return failedPage(e, 0)
	}
	defer resp.Body.Close()

	if resp.StatusCode/100 != 2 {
		r := newReading(p.client.dialect)
		_ = readBody(resp, r, func() {}) // The status says enough without the body.
		e := r.concludeFailure(resp)
		e.code = p.client.secrets.identifier(e.code, maxCodeBytes)
		return failedPage(e, resp.StatusCode)
	}
	text, err := readPage(resp)
	if err != nil {
		return failedPage(cmp.Or(stopped(ctx), ending{status: canary.CutOff}), resp.StatusCode)
	}
	pg := page{body: text}
	parser := parser{maxValues: maxLookupValues}
	if root, _, whole := parser.parse(text); whole {
		pg.json = root
	}
	return pg
}

func readPage(resp *http.Response) (string, error) {
	body, err := decompress(resp, maxLookupBytes)
	if err != nil {
		return "", err
	}
	var text strings.Builder
	if _, err := io.Copy(&text, io.LimitReader(body, maxLookupBytes+1)); err != nil {
		return "", err
	}
	if text.Len() > maxLookupBytes {
		return "", errors.New("the page is too long")
	}
	return text.String(), nil
}

func failedPage(e ending, httpStatus int) page {
	return page{failure: canary.Receipt{Status: e.status, Code: e.code, HTTPStatus: httpStatus}}
}

// unanswered reports that the place did not reply at all, so that asking it for
// anything else is pointless.
func (pg page) unanswered() bool { return pg.failure.Status != "" && pg.failure.HTTPStatus == 0 }

// firstDown returns the first page that is out of reach for now, or the zero page.
// What such a page would have told must not be taken as absent. HTTP 500 does not
// count, since SGLang's gateway gives it for good when workers need a key or have
// no metrics.
func firstDown(pages ...page) page {
	for _, pg := range pages {
		if f := pg.failure; pg.unanswered() || f.Status == canary.Throttled || f.Status == canary.TimedOut ||
			f.HTTPStatus >= http.StatusBadGateway && f.HTTPStatus <= http.StatusGatewayTimeout {
			return pg
		}
	}
	return page{}
}

// problem says why the page did not give what was wanted.
func (pg page) problem() error {
	failure := pg.failure
	switch {
	case pg.path == ollamaLoadPath && failure.HTTPStatus == http.StatusNotFound:
		return errors.New("this Ollama has no such model (HTTP 404)")
	case failure.Status == canary.Rejected:
		return fmt.Errorf("%s is not served there (HTTP %d)", pg.path, failure.HTTPStatus)
	case failure.Status == canary.TimedOut:
		return fmt.Errorf("%s gave no reply in time; check that the server is up", pg.path)
	case failure.Status == canary.Interrupted:
		return fmt.Errorf("%s: %w", pg.path, context.Canceled)
	case failure.Status != "":
	case strings.HasPrefix(strings.TrimSpace(pg.body), "<"):
		failure = canary.Receipt{Status: canary.Malformed, Code: codeHTML}
	default:
		return fmt.Errorf("%s does not report it", pg.path)
	}
	return fmt.Errorf("%s: %s", pg.path, explanationOf(failure).describe(failure))
}

// smallest returns the least of the counts that were reported, or zero.
func smallest(counts ...int) int {
	least := 0
	for _, n := range counts {
		if n > 0 && (least == 0 || n < least) {
			least = n
		}
	}
	return least
}
