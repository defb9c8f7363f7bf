package endpoint

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"time"

	"crosstalk/canary"
	"crosstalk/internal/base/credential"
)

// call is a request as a format words it, in nobody's name yet.
type call struct {
	method, address string
	// header goes under the tenant's headers. A body is JSON unless it says otherwise.
	header http.Header
	body   payload // Nil for none.
}

// payload opens a request's body, and gives its exact length. It may be opened again,
// to be signed or sent once more, and gives the same bytes each time.
type payload func() (body io.Reader, length int64, err error)

func bytesPayload(body []byte) payload {
	return func() (io.Reader, int64, error) { return bytes.NewReader(body), int64(len(body)), nil }
}

// newRequest makes a call in a tenant's name. A backend's headers go over the
// tenant's, and the tenant's over our own. Give its error to unbuilt.
func (c *Client) newRequest(ctx context.Context, cl call, tenant canary.Tenant, backend *canary.Backend) (*http.Request, error) {
	if c.query != "" {
		separator := "?"
		if strings.Contains(cl.address, "?") {
			separator = "&"
		}
		cl.address += separator + c.query
	}
	req, err := http.NewRequestWithContext(ctx, cl.method, cl.address, nil)
	if err != nil {
		return nil, errors.New("the URL does not parse") // net/url's error quotes the query.
	}
	req.Header["User-Agent"] = []string{"crosstalk"}
	if cl.body != nil {
		body, length, err := cl.body()
		if err != nil {
			return nil, err
		}
		// With no GetBody, net/http cannot send it twice.
		req.Body, req.ContentLength = io.NopCloser(body), length
		req.Header["Content-Type"] = []string{"application/json"}
	}
	for name, value := range c.format.header {
		req.Header.Set(name, value)
	}
	for name, values := range cl.header {
		req.Header[http.CanonicalHeaderKey(name)] = values
	}
	setHeaders(req, tenant.Headers)
	if backend != nil {
		setHeaders(req, backend.Headers)
	}
	return req, c.credentialOf(tenant).Authorize(req, cl.body)
}

func setHeaders(req *http.Request, headers map[string]canary.Secret) {
	for name, value := range headers {
		if strings.EqualFold(name, "Host") {
			req.Host = string(value)
		} else {
			req.Header.Set(name, string(value))
		}
	}
}

// unbuilt says how a request ended that could not be made. One that lacked a token
// is Unreachable, since Unauthorized would pass for the endpoint's own refusal.
func unbuilt(ctx context.Context, err error) ending {
	failure, noToken := errors.AsType[*credential.Error](err)
	switch stop := stopped(ctx); {
	case !noToken:
		return cmp.Or(stop, ending{canary.Unsent, codeBadRequest})
	case stop.status == canary.Interrupted:
		return stop
	case failure.Network != nil:
		return ending{canary.Unreachable, credential.CodePrefix + unreached(failure.Network).code}
	}
	return ending{canary.Unreachable, failure.Code}
}

// lackedToken reports whether a request never left, for want of its tenant's token.
func lackedToken(r canary.Receipt) bool {
	return r.HTTPStatus == 0 && strings.HasPrefix(r.Code, credential.CodePrefix)
}

// do makes a call that is not a probe, and once more if a renewed credential may help.
// Without a reply, it says why. The caller closes the reply's body.
func (c *Client) do(ctx context.Context, cl call, tenant canary.Tenant, backend *canary.Backend) (*http.Response, ending) {
	for renewed := false; ; renewed = true {
		req, err := c.newRequest(ctx, cl, tenant, backend)
		if err != nil {
			return nil, unbuilt(ctx, err)
		}
		sentAt := time.Now()
		resp, err := roundTrip(c.kept, req)
		if err != nil {
			return nil, cmp.Or(stopped(ctx), unreached(err))
		}
		if renewed || !c.credentialOf(tenant).Refused(resp.StatusCode, sentAt) {
			return resp, ending{}
		}
		resp.Body.Close()
	}
}
