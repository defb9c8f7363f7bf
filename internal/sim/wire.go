package sim

import (
	"bytes"
	"cmp"
	"errors"
	"net/http"
	"strings"

	"github.com/go-json-experiment/json"
)

func (x *exchange) read() ([]byte, *failure) {
	limit := int64(max(32<<20, 16*x.s.cfg.Window))
	oversize := &failure{kind: tooLarge, status: http.StatusRequestEntityTooLarge, message: "Request body too large."}
	if x.r.ContentLength > limit {
		return nil, oversize
	}
	body := bytes.NewBuffer(make([]byte, 0, max(x.r.ContentLength, 0)+bytes.MinRead))
	if _, err := body.ReadFrom(http.MaxBytesReader(x.w, x.r.Body, limit)); err != nil {
		if _, over := errors.AsType[*http.MaxBytesError](err); over {
			return nil, oversize
		}
		return nil, invalidf("", "The request body was cut short.")
	}
	return body.Bytes(), nil
}

// decodeBody never quotes a value in its failure. It avoids encoding/json, which
// would double the cost of a long prompt.
func decodeBody(body []byte, into any, options ...json.Options) *failure {
	err := json.Unmarshal(body, into, options...)
	if wrong, ok := errors.AsType[*json.SemanticError](err); ok {
		field := wrong.JSONPointer.LastToken()
		return invalidf(field, "Invalid type for '%s'.", cmp.Or(field, "body"))
	}
	if err != nil {
		return invalidf("", "The request body is not valid JSON.")
	}
	return nil
}

// event sends one server-sent event. The name may be empty.
func (x *exchange) event(name string, data object) {
	var frame strings.Builder
	if name != "" {
		frame.WriteString("event: " + name + "\n")
	}
	frame.WriteString("data: " + string(encode(data)) + "\n\n")
	x.send(eventStream, frame.String())
}

const eventStream = "text/event-stream; charset=utf-8"

// send flushes part of a stream. A write fails only when the client has gone,
// which the request's context reports.
func (x *exchange) send(contentType, text string) {
	if header := x.w.Header(); header.Get("Content-Type") == "" {
		header.Set("Content-Type", contentType)
		header.Set("Cache-Control", "no-cache")
	}
	_, _ = x.w.Write([]byte(text))
	_ = http.NewResponseController(x.w).Flush()
}

func writeJSON(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(append(encode(body), '\n'))
}
