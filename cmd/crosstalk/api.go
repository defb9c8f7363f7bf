package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"crosstalk/alert"
	"crosstalk/canary"
)

// api is the service's JSON API, over the network or in this process.
type api struct {
	base      string
	token     canary.Secret
	transport http.RoundTripper // Not a client, so no redirect is followed.
	// neverServed is set on a database that no server has used.
	neverServed bool
}

// refusal is the service's own reason for not doing something.
type refusal struct {
	Status  int    `json:"status"`
	Message string `json:"error"`
}

func (r *refusal) Error() string { return clause(r.Message) }

// clause makes a sentence of the service's fit to follow "crosstalk:".
func clause(sentence string) string {
	first, size := utf8.DecodeRuneInString(sentence)
	return alert.Printable(string(unicode.ToLower(first)) + strings.TrimSuffix(sentence[size:], "."))
}

func notFound(err error) bool {
	r := new(refusal)
	return errors.As(err, &r) && r.Status == http.StatusNotFound
}

const (
	readWithin = time.Minute
	// changeWithin outlasts the longest action on many.
	changeWithin   = 6 * time.Minute
	mostReplyBytes = 64 << 20
)

func (a api) get(ctx context.Context, path string, query url.Values, into any) error {
	ctx, cancel := context.WithTimeout(ctx, readWithin)
	defer cancel()
	return a.call(ctx, http.MethodGet, path+"?"+query.Encode(), "", into)
}

func (a api) post(ctx context.Context, path string, form url.Values, into any) error {
	ctx, cancel := context.WithTimeout(ctx, changeWithin)
	defer cancel()
	return a.call(ctx, http.MethodPost, path, form.Encode(), into)
}

func (a api) call(ctx context.Context, method, path, form string, into any) error {
	request, err := http.NewRequestWithContext(ctx, method, a.base+"/api/v1"+path, strings.NewReader(form))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	if a.token != "" {
		request.Header.Set("Authorization", "Bearer "+string(a.token))
	}
	unsure := ""
	if method == http.MethodPost {
		unsure = "; check whether the change was made before you try again"
	}
	response, err := a.transport.RoundTrip(request)
	if err != nil {
		return fmt.Errorf("%s did not answer: %w%s", a.base, err, unsure)
	}
	defer response.Body.Close()
	body := json.NewDecoder(io.LimitReader(response.Body, mostReplyBytes))
	r := new(refusal)
	switch status := response.StatusCode; {
	case status == http.StatusOK && body.Decode(into) == nil:
		return nil
	case status == http.StatusOK || body.Decode(r) != nil || r.Status != status || r.Message == "":
		return fmt.Errorf("%s answered with HTTP %d, and not as Crosstalk does; check --server, and that a proxy lets a bearer token through%s", a.base, status, unsure)
	case status == http.StatusUnauthorized && a.token == "":
		return fmt.Errorf("%s needs a token; set CROSSTALK_TOKEN, or give --token-file", a.base)
	case status == http.StatusUnauthorized:
		return fmt.Errorf("%s does not know that token; it must be one of auth.tokens in the server's config", a.base)
	default:
		return r
	}
}

// tell makes a change, and prints what the service says of it.
func (a api) tell(ctx context.Context, c *console, path string, form url.Values) error {
	var told struct{ Message string }
	if err := a.post(ctx, path, form, &told); err != nil {
		return err
	}
	return c.say(told.Message)
}

// say prints a line that may hold outside text.
func (c *console) say(line string) error {
	_, err := fmt.Fprintln(c.out, alert.Printable(line))
	return err
}

// inProcess hands requests straight to a handler.
type inProcess struct{ http.Handler }

func (p inProcess) RoundTrip(r *http.Request) (*http.Response, error) {
	w := &bufferedResponse{header: http.Header{}, status: http.StatusOK}
	p.ServeHTTP(w, r)
	return &http.Response{StatusCode: w.status, Header: w.header, Body: io.NopCloser(w)}, nil
}

type bufferedResponse struct {
	bytes.Buffer
	header http.Header
	status int
}

func (w *bufferedResponse) Header() http.Header    { return w.header }
func (w *bufferedResponse) WriteHeader(status int) { w.status = status }
