package endpoint

import (
	"net/http"
	"time"

	"crosstalk/canary"
)

// credential proves to an endpoint who a tenant is. It is safe for concurrent use.
type credential interface {
	// authorize is the last step in making req, whose body it leaves unread.
	authorize(req *http.Request, body payload) error
	// refused is told the HTTP status of a request that left at sentAt. It reports
	// whether that turned the credential down, and a renewed one may do better.
	refused(httpStatus int, sentAt time.Time) bool
}

func (c *Client) credentialOf(tenant canary.Tenant) credential {
	return staticKey{tenant.Key, &c.format}
}

// staticKey is a tenant's key, sent as the format takes it.
type staticKey struct {
	key    canary.Secret
	format *format
}

func (k staticKey) authorize(req *http.Request, _ payload) error {
	for _, name := range k.format.keyHeaders {
		if _, replaced := req.Header[name]; replaced {
			return nil
		}
	}
	if k.key != "" {
		k.format.putKey(req.Header, string(k.key))
	}
	return nil
}

func (staticKey) refused(int, time.Time) bool { return false }

func putBearer(h http.Header, token string) { h["Authorization"] = []string{"Bearer " + token} }
