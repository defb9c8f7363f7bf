package alert

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"strconv"
	"strings"
	"syscall"
	"time"

	"crosstalk/canary"
	"crosstalk/internal/version"
)

// longestResponse is how much of a receiver's answer is read.
const longestResponse = 256 << 10

// newClient returns a client that calls only the address it is given: it uses no
// proxy from the environment, and a redirect is an error.
func newClient() *http.Client {
	return &http.Client{Transport: strictTransport{&http.Transport{
		ForceAttemptHTTP2: true, IdleConnTimeout: 30 * time.Second, MaxResponseHeaderBytes: longestResponse,
	}}}
}

// strictTransport bounds responses, and turns all but a 2xx into a *failure.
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
func (d *Dispatcher) post(ctx context.Context, url canary.Secret, header http.Header, body []byte) ([]byte, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, string(url), bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	maps.Copy(req.Header, header)
	req.Header.Set("Content-Type", "application/json")
	resp, err := d.client.Do(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	return io.ReadAll(resp.Body)
}

// failure is why an attempt failed, in Crosstalk's own words.
type failure struct {
	text string
	// permanent means that the same message would fail again whatever the
	// config. A wrong token is not: a reload may mend it.
	permanent  bool
	retryAfter time.Duration
}

func (f *failure) Error() string { return f.text }

func refusal(resp *http.Response, body string) *failure {
	f := &failure{text: strings.TrimSpace(fmt.Sprintf("HTTP %d %s", resp.StatusCode, http.StatusText(resp.StatusCode)))}
	switch resp.StatusCode {
	case http.StatusBadRequest, http.StatusGone, http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity:
		f.permanent = true
	case http.StatusUnauthorized, http.StatusForbidden, http.StatusNotFound:
		f.text += "; check the receiver's address and token"
	}
	if resp.StatusCode/100 == 3 {
		f.text += "; redirects are not followed, so give the final address"
	}
	if code := strings.TrimSpace(body); slackRemedies[code] != "" {
		f.text = fmt.Sprintf("HTTP %d, %s; %s", resp.StatusCode, code, slackRemedies[code])
	}
	after := resp.Header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(after, 10, 31); err == nil {
		f.retryAfter = time.Duration(seconds) * time.Second
	} else if at, err := http.ParseTime(after); err == nil {
		f.retryAfter = time.Until(at)
	}
	return f
}

// explain describes err without quoting it: HTTP clients' errors hold the URL,
// which is a credential, and a receiver may echo a token.
func explain(err error) *failure {
	var (
		known       *failure
		dns         *net.DNSError
		certificate *tls.CertificateVerificationError
		notTLS      tls.RecordHeaderError
		network     net.Error
	)
	text := "the connection failed, or the answer could not be read"
	switch {
	case errors.As(err, &known):
		return known
	case errors.As(err, &dns):
		text = "its host name could not be resolved"
	case errors.Is(err, syscall.ECONNREFUSED):
		text = "the connection was refused"
	case errors.As(err, &certificate):
		text = "its TLS certificate is not trusted"
	case errors.As(err, &notTLS), errors.Is(err, http.ErrSchemeMismatch):
		text = "it does not speak TLS; check the address's scheme and port"
	case errors.Is(err, context.Canceled):
		text = "Crosstalk was stopping"
	case errors.As(err, &network) && network.Timeout():
		text = "it did not answer in time"
	}
	return &failure{text: text}
}
