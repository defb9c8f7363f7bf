package credential

import (
	"bytes"
	"context"
	"encoding/json"
	"encoding/xml"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"golang.org/x/oauth2"
)

// visit carries the requests of one renewal. It bounds them, and notes why the last
// one failed, since libraries put that in words that may quote a secret.
type visit struct {
	ctx     context.Context
	env     Env
	failure *Error
}

func (v *visit) RoundTrip(req *http.Request) (*http.Response, error) {
	if scheme, proof, _ := strings.Cut(req.Header.Get("Authorization"), " "); scheme == "Basic" || scheme == "Bearer" {
		v.env.Hide(proof)
	}
	v.failure = nil
	resp, err := v.env.Transport.RoundTrip(req.WithContext(v.ctx))
	if err != nil {
		v.failure = &Error{Network: err}
		return nil, v.failure
	}
	defer resp.Body.Close()
	var body []byte
	if resp.StatusCode >= http.StatusOK { // After a switch of protocols, no deadline would end the reading.
		body, err = io.ReadAll(io.LimitReader(resp.Body, maxReplyBytes))
	}
	switch {
	case err != nil:
		v.failure = &Error{Network: err}
		return nil, v.failure
	case resp.StatusCode/100 != 2:
		v.failure = &Error{Code: refusal(resp.StatusCode, body)}
		return nil, v.failure // So no redirect is followed either.
	}
	whole := *resp
	whole.Body = io.NopCloser(bytes.NewReader(body))
	return &whole, nil
}

// refusal gives the code for a token server's error.
func refusal(httpStatus int, body []byte) string {
	var said struct {
		Code  string   `json:"error" xml:"Error>Code"`
		Entra []uint32 `json:"error_codes"`
	}
	if json.Unmarshal(body, &said) != nil {
		_ = xml.Unmarshal(body, &said) // What is neither has only its status.
	}
	if len(said.Entra) > 0 {
		return codeEntra + strconv.Itoa(int(said.Entra[0]))
	}
	if _, known := serverCodes[said.Code]; known {
		return CodePrefix + said.Code
	}
	return codeHTTP + strconv.Itoa(httpStatus)
}

// readReply returns the body of a reply that reports success.
func readReply(req *http.Request, env Env) ([]byte, error) {
	resp, err := (&visit{ctx: req.Context(), env: env}).RoundTrip(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	return io.ReadAll(resp.Body)
}

// newOAuthBearer sends the tokens of a source in golang.org/x/oauth2. ask makes a new
// source each time, since their own caches cannot hold a token of under ten seconds.
func newOAuthBearer(s settings, env Env, ask func(context.Context) (*oauth2.Token, error)) bearer {
	return newBearer(s, env, renewTimeout, func(ctx context.Context) (string, time.Time, error) {
		v := &visit{ctx: ctx, env: env}
		token, err := ask(context.WithValue(ctx, oauth2.HTTPClient, &http.Client{Transport: v}))
		switch {
		case err == nil:
			return token.AccessToken, token.Expiry, nil
		case v.failure != nil:
			return "", time.Time{}, v.failure
		}
		return "", time.Time{}, err
	})
}
