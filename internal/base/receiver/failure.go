package receiver

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"
	"syscall"
	"time"

	"crosstalk/internal/base/outbound"
)

// longestRetryAfter bounds the wait that a receiver can ask for.
const longestRetryAfter = 15 * time.Minute

// Failure is why an attempt failed, in Crosstalk's own words.
type Failure struct {
	Text string
	// Permanent means that the same message to the same address would fail again.
	Permanent  bool
	RetryAfter time.Duration

	// An HTTP refusal keeps these for its type to read. The body may echo a token.
	status int
	body   string
}

func (f *Failure) Error() string { return f.Text }

func refusal(resp *http.Response, body string) *Failure {
	f := &Failure{
		Text:       strings.TrimSpace(fmt.Sprintf("HTTP %d %s", resp.StatusCode, http.StatusText(resp.StatusCode))),
		RetryAfter: outbound.RetryAfter(resp.Header, longestRetryAfter), status: resp.StatusCode, body: strings.TrimSpace(body),
	}
	switch resp.StatusCode {
	case http.StatusBadRequest, http.StatusGone, http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity:
		f.Permanent = true
	case http.StatusUnauthorized, http.StatusForbidden, http.StatusNotFound:
		f.Text += "; check the receiver's address and token"
	case http.StatusProxyAuthRequired:
		f.Text += "; check the user name and password in proxy"
	}
	if resp.StatusCode/100 == 3 {
		f.Text += "; redirects are not followed, so give the final address"
	}
	return f
}

// explain describes err without quoting it: HTTP clients' errors hold the URL,
// which is a credential, and a receiver may echo a token.
func explain(err error) *Failure {
	var (
		known       *Failure
		dns         *net.DNSError
		certificate *tls.CertificateVerificationError
		notTLS      tls.RecordHeaderError
		op          *net.OpError
		network     net.Error
	)
	text := "the connection failed, or the answer could not be read"
	switch {
	case errors.As(err, &known):
		return known
	case outbound.AtProxy(err):
		text = "the proxy could not be reached, or refused the request; check proxy, and that it allows this host"
	case errors.As(err, &dns):
		text = "its host name could not be resolved"
	case errors.Is(err, syscall.ECONNREFUSED):
		text = "the connection was refused"
	case errors.As(err, &certificate):
		text = "its TLS certificate is not trusted; check the host name, or give its authority as tls.ca"
	case errors.As(err, &op) && op.Op == "remote error":
		text = "it refused the TLS handshake; if it wants a client certificate, check tls.cert and tls.key"
	case errors.As(err, &notTLS), errors.Is(err, http.ErrSchemeMismatch):
		text = "it does not speak TLS; check the address's scheme and port"
	case errors.Is(err, context.Canceled):
		text = "Crosstalk was stopping"
	case errors.As(err, &network) && network.Timeout():
		text = "it did not answer in time"
	}
	return &Failure{Text: text}
}
