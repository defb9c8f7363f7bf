package endpoint

import (
	"crypto/sha256"
	"encoding/hex"
	"net/http"
	"slices"
	"strings"
	"time"
)

// requestIDHeaders are where providers put their id for a request, best first.
var requestIDHeaders = []string{"X-Request-Id", "Request-Id", "Apim-Request-Id", "X-Litellm-Call-Id", "X-Amzn-Requestid", "Cf-Ray"}

func requestID(h http.Header, s *secrets) string {
	for _, name := range requestIDHeaders {
		if id := s.identifier(h.Get(name), maxIDBytes); id != "" {
			return id
		}
	}
	return ""
}

// backendName reads the header that identifies a backend. Of a list, as nginx
// writes after a retry, it takes the last. A value that is not fit to show becomes
// a digest, so that backends can still be told apart.
func backendName(value string, s *secrets) string {
	value = strings.TrimSpace(value[strings.LastIndexByte(value, ',')+1:])
	if value == "" {
		return ""
	}
	if name := s.identifier(value, maxIDBytes); name != "" {
		return name
	}
	sum := sha256.Sum256([]byte(s.blank(value)))
	return "sha256:" + hex.EncodeToString(sum[:6])
}

// headerText lists a reply's headers and trailers, one a line, without those that
// say nothing. A status line with words of its own comes first.
func headerText(resp *http.Response) string {
	var lines []string
	for _, header := range [...]http.Header{resp.Header, resp.Trailer} {
		for name, values := range header {
			for _, value := range values {
				if !isBoilerplate(name, value) {
					lines = append(lines, name+": "+value)
				}
			}
		}
	}
	slices.Sort(lines)
	if _, phrase, _ := strings.Cut(resp.Status, " "); phrase != "" && phrase != http.StatusText(resp.StatusCode) {
		lines = slices.Insert(lines, 0, resp.Status)
	}
	return strings.Join(lines, "\n")
}

// isBoilerplate goes by the value as well as the name, so that no header is a
// place for text to pass unseen.
func isBoilerplate(name, value string) bool {
	switch name {
	case "Content-Length":
		return true // net/http has checked that it is a number.
	case "Date":
		_, err := time.Parse(http.TimeFormat, value)
		return err == nil
	case "Content-Type", "Content-Encoding", "Cache-Control", "Connection", "Vary",
		"X-Accel-Buffering", "X-Content-Type-Options", "Access-Control-Allow-Origin":
		for word := range strings.FieldsSeq(value) {
			if !protocolWords[strings.TrimRight(word, ";,")] {
				return false
			}
		}
		return true
	}
	return false
}
