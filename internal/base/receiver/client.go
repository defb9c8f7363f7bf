package receiver

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"time"

	"crosstalk/canary"
	"crosstalk/internal/base/outbound"
	"crosstalk/internal/base/version"
)

const (
	// sendTimeout bounds one attempt. It is well within a delivery's lease.
	sendTimeout = 15 * time.Second
	// longestResponse is how much of a receiver's answer is read.
	longestResponse = 256 << 10
)

// Client calls only the addresses that it is given: it uses no proxy from the
// environment, and a redirect is an error.
type Client struct{ http *http.Client }

// NewClient returns a client that connects as t says. If t is unusable, every call says why.
func NewClient(t canary.Transport) *Client {
	pool, err := outbound.Transport(t)
	if err != nil {
		return &Client{&http.Client{Transport: unusableTransport(err.Error())}}
	}
	pool.ForceAttemptHTTP2, pool.IdleConnTimeout, pool.MaxResponseHeaderBytes = true, 30*time.Second, longestResponse
	return &Client{&http.Client{Transport: strictTransport{pool}}}
}

// Close drops the connections that are idle. Those in use go on.
func (c *Client) Close() { c.http.CloseIdleConnections() }

type unusableTransport string

func (why unusableTransport) RoundTrip(*http.Request) (*http.Response, error) {
	return nil, &Failure{Text: string(why)}
}

// strictTransport bounds responses, and turns all but a 2xx into a *Failure.
type strictTransport struct{ *http.Transport }

func (t strictTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	req = req.Clone(req.Context())
	req.Header.Set("User-Agent", "crosstalk/"+version.String())
	resp, err := t.Transport.RoundTrip(req)
	if err != nil {
		return nil, err
	}
	body, err := io.ReadAll(io.LimitReader(resp.Body, longestResponse))
	resp.Body.Close()
	if resp.StatusCode/100 != 2 {
		return nil, refusal(resp, string(body))
	} else if err != nil {
		return nil, err
	}
	resp.Body = io.NopCloser(bytes.NewReader(body))
	return resp, nil
}

// post sends JSON, and returns the answer's body.
func (c *Client) post(ctx context.Context, url canary.Secret, header http.Header, body []byte) ([]byte, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, string(url), bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	maps.Copy(req.Header, header)
	req.Header.Set("Content-Type", "application/json")
	resp, err := c.http.Do(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	return io.ReadAll(resp.Body)
}

func (c *Client) postJSON(ctx context.Context, url canary.Secret, header http.Header, value any) error {
	body, err := json.Marshal(value)
	if err == nil {
		_, err = c.post(ctx, url, header, body)
	}
	return err
}

// Ping tells a dead-man's switch that all is well.
func (c *Client) Ping(ctx context.Context, url canary.Secret) *Failure {
	ctx, cancel := context.WithTimeout(ctx, sendTimeout)
	defer cancel()
	switch body, err := c.post(ctx, url, nil, []byte("{}")); {
	case err != nil:
		return explain(err)
	case bytes.HasPrefix(body, []byte("OK (not found)")):
		return &Failure{Text: "the service does not know this check; check the heartbeat's URL", Permanent: true}
	default:
		return nil
	}
}
