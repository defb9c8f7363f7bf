package endpoint

import "time"

// The limits on one reply. docs/providers.md states them for operators.
const (
	maxReplyBytes  = 32 << 20  // Read from a body, before and after decompression.
	maxEventBytes  = 1 << 20   // One line, stream event or unstreamed body.
	maxTextBytes   = 1 << 20   // Strings kept; the event that passes it is the last.
	maxHeaderBytes = 128 << 10 // All headers together.
	maxDepth       = 64        // Nesting of JSON.
	maxValues      = 1 << 15   // JSON values in one event.
	maxFields      = 256       // Named fields; further strings share one.

	// logprobsRoom multiplies maxEventBytes and maxValues when log-probabilities were asked for.
	logprobsRoom = 16

	// handshakeTimeout ends before a look-up does, so that a plain HTTP server that
	// sits on a TLS hello, as llama.cpp does, is reported as a failed handshake.
	handshakeTimeout = lookupTimeout * 2 / 3
	// defaultTimeout applies to a target that sets none.
	defaultTimeout = 10 * time.Minute
	// linger is how long a connection may stay open after its reply's end marker.
	linger = time.Second
	// maxRetryAfter keeps one header from silencing a target for good.
	maxRetryAfter = 24 * time.Hour
)

// The limits on reading an engine's description.
const (
	maxLookupBytes  = 8 << 20
	maxLookupValues = 1 << 18
	lookupTimeout   = 15 * time.Second
	maxWorkers      = 1024
)

// Our own words for what went wrong, as they appear in a Receipt's Code.
const (
	codeDNS         = "dns"
	codeConnect     = "connect"
	codeTLS         = "tls"
	codeProxy       = "proxy"
	codeReset       = "reset"
	codeNotHTTP     = "not_http"
	codeRedirect    = "redirect"
	codeHTML        = "html"
	codeEmpty       = "empty"
	codeNotJSON     = "not_json"
	codeOtherAPI    = "other_api"
	codeEncoding    = "encoding"
	codeBadJSON     = "bad_json"
	codeNoFinish    = "no_finish"
	codeBadFinish   = "bad_finish"
	codeError       = "error"
	codeBlocked     = "blocked"
	codeBadRequest  = "bad_probe"
	codeReplyLimit  = "reply_limit"
	codeEventLimit  = "event_limit"
	codeTextLimit   = "text_limit"
	codeHeaderLimit = "header_limit"
	codeJSONLimit   = "json_limit"
)
