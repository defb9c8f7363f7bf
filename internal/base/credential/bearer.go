package credential

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"time"

	"crosstalk/canary"
)

// headerField is common to the types that give a token.
var headerField = Field{Name: "header", Kind: Header, Doc: "A header that takes the bare token, such as X-Api-Key. Default: Authorization, after Bearer."}

// HeaderOf returns the request header that c fills.
func HeaderOf(c canary.Credentials) string {
	return cmp.Or(c.Settings[headerField.Name], "Authorization")
}

// maxTokenBytes is more than any server takes in a header.
const maxTokenBytes = 32 << 10

// bearer sends a token with each request.
type bearer struct {
	header string
	token  *lease[string]
}

func newBearer(s settings, env Env, timeout time.Duration, fetch func(context.Context) (string, time.Time, error)) bearer {
	return bearer{HeaderOf(canary.Credentials(s)), newLease(timeout, func(ctx context.Context) (string, time.Time, error) {
		token, expiry, err := fetch(ctx)
		if err != nil {
			return "", expiry, err
		}
		if !isToken(token) {
			return "", expiry, &Error{Code: codeUnusable}
		}
		env.Hide(token)
		if !env.Claim(token) {
			return "", expiry, &Error{Code: codeShared}
		}
		if expiry.IsZero() {
			expiry = jwtExpiry(token)
		}
		return token, expiry, nil
	})}
}

func (b bearer) Authorize(req *http.Request, _ func() (io.Reader, int64, error)) error {
	if _, replaced := req.Header[b.header]; replaced {
		return nil // By a backend's own.
	}
	token, err := b.token.get(req.Context())
	if err != nil {
		return err
	}
	if b.header == "Authorization" {
		token = "Bearer " + token
	}
	req.Header.Set(b.header, token)
	return nil
}

func (b bearer) Refused(httpStatus int, sentAt time.Time) bool {
	if httpStatus != http.StatusUnauthorized {
		return false
	}
	b.token.drop(sentAt)
	return true
}

// isToken reports whether text is one word that a header can carry.
func isToken(text string) bool {
	return text != "" && len(text) <= maxTokenBytes && !strings.ContainsFunc(text, func(r rune) bool { return r <= ' ' || r > '~' })
}

// jwtExpiry returns when a JSON Web Token says that it expires, and zero for any other token.
func jwtExpiry(token string) time.Time {
	parts := strings.Split(token, ".")
	if len(parts) != 3 {
		return time.Time{}
	}
	var claims struct{ Exp float64 }
	payload, err := base64.RawURLEncoding.DecodeString(parts[1])
	if err != nil || json.Unmarshal(payload, &claims) != nil || claims.Exp <= 0 {
		return time.Time{}
	}
	return time.Unix(int64(claims.Exp), 0)
}
