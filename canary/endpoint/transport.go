package endpoint

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"crosstalk/canary"
	"crosstalk/internal/base/outbound"
)

// newTransport builds the connection pool for a target. It speaks HTTP/1.1 only:
// there a cancel really drops the connection, and probes do not share one.
func newTransport(t canary.Transport) (*http.Transport, error) {
	transport, err := outbound.Transport(t)
	if err != nil {
		return nil, err
	}
	transport.DialContext = dial
	transport.TLSHandshakeTimeout = handshakeTimeout
	// Shorter than the five seconds after which uvicorn and llama.cpp hang up, so
	// that a probe, which is never replayed, does not leave on a dying connection.
	transport.IdleConnTimeout = 4 * time.Second
	transport.MaxIdleConnsPerHost = 256
	// Gateways buffer the streams they compress, which would hide the first token.
	transport.DisableCompression = true
	transport.MaxResponseHeaderBytes = maxHeaderBytes
	transport.WriteBufferSize = smallPromptBytes + 2048
	return transport, nil
}

// roundTrip sends req on a transport, which unlike an http.Client follows no
// redirect. The body ends with the request's context, even after a switch of
// protocols, where net/http hands over the connection and stops watching it.
func roundTrip(t *http.Transport, req *http.Request) (*http.Response, error) {
	resp, err := t.RoundTrip(req)
	if err == nil && resp.StatusCode == http.StatusSwitchingProtocols {
		context.AfterFunc(req.Context(), func() { resp.Body.Close() })
	}
	return resp, err
}

func dial(ctx context.Context, network, address string) (net.Conn, error) {
	dialer := net.Dialer{Timeout: 15 * time.Second}
	conn, err := dialer.DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	return &patientConn{Conn: conn, closed: make(chan struct{})}, nil
}

// patientConn holds back a failed write until the connection has been read out. A
// server that rejects a prompt half-way through sends its status and hangs up, and
// net/http would otherwise report the broken pipe and drop the status.
type patientConn struct {
	net.Conn
	closed chan struct{}
	once   sync.Once
}

const (
	writePatience = 5 * time.Second
	// maxAlertBytes is the size of a TLS alert. One is sent while closing, and so must
	// not wait for the close.
	maxAlertBytes = 96
)

func (c *patientConn) Write(p []byte) (int, error) {
	n, err := c.Conn.Write(p)
	if err == nil || len(p) <= maxAlertBytes {
		return len(p), nil // If it failed, the next read or longer write says so.
	}
	select {
	case <-c.closed:
	case <-time.After(writePatience):
	}
	return n, err
}

func (c *patientConn) Close() error {
	c.once.Do(func() { close(c.closed) })
	return c.Conn.Close()
}

// unreached says why a request got no reply. The error's own text is never shown,
// since it can quote the peer's bytes.
func unreached(err error) ending {
	var (
		op  *net.OpError
		dns *net.DNSError
	)
	errors.As(err, &op)
	switch text := err.Error(); {
	case outbound.AtProxy(err):
		return ending{canary.Unreachable, codeProxy}
	case errors.As(err, &dns):
		return ending{canary.Unreachable, codeDNS}
	case op != nil && op.Op == "dial":
		return ending{canary.Unreachable, codeConnect}
	case strings.Contains(text, "response headers exceeded"):
		return ending{canary.Malformed, codeHeaderLimit}
	case containsAny(text, "malformed", "Content-Length", "transfer encoding") && !errors.Is(err, io.ErrUnexpectedEOF):
		return ending{canary.Malformed, codeNotHTTP}
	case containsAny(text, "tls:", "x509:", "TLS handshake"):
		return ending{canary.Unreachable, codeTLS}
	}
	return ending{canary.Unreachable, codeReset}
}
