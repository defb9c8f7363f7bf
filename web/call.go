package web

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"crosstalk/internal/base/config"
	"crosstalk/store"
)

// call is one request, with the config and the time that hold for all of it.
type call struct {
	*server
	w    http.ResponseWriter
	r    *http.Request
	ctx  context.Context
	cfg  *config.Config
	base string // The sub-path.
	now  time.Time
	user user
	id   int64 // The path's {id}.
	// sent is a POST's input, once it has been read.
	sent url.Values
}

// problem is a refusal that the caller can act on.
type problem struct {
	Status  int    `json:"status"`
	Message string `json:"error"`
}

func (p *problem) Error() string { return p.Message }

func refuse(status int, format string, args ...any) error {
	return &problem{Status: status, Message: fmt.Sprintf(format, args...)}
}

func invalid(format string, args ...any) error { return refuse(http.StatusBadRequest, format, args...) }

// readID reads the path's {id}, if the route has one.
func (c *call) readID() (err error) {
	if text := c.r.PathValue("id"); text != "" {
		if c.id, err = strconv.ParseInt(text, 10, 64); err != nil || c.id <= 0 {
			return refuse(http.StatusNotFound, "%.40q is no id: ids are whole numbers from 1.", text)
		}
	}
	return nil
}

// name is the path's {name}, in a form that the database takes.
func (c *call) name() string {
	return strings.ReplaceAll(strings.ToValidUTF8(c.r.PathValue("name"), "\uFFFD"), "\x00", "\uFFFD")
}

// forProgram reports whether the caller expects JSON, not a page.
func (c *call) forProgram() bool {
	browser := c.r.Header.Get("Sec-Fetch-Mode") == "navigate" // It followed a link to a file.
	return !browser && (strings.HasPrefix(c.r.URL.Path, "/api/") || c.r.URL.Path == "/metrics")
}

func (c *call) json(status int, value any) error {
	body, err := json.Marshal(value)
	if err != nil {
		return fmt.Errorf("encode the reply: %w", err)
	}
	c.write(status, "application/json", append(body, '\n'))
	return nil
}

func (c *call) write(status int, contentType string, body []byte) {
	c.w.Header().Set("Content-Type", contentType)
	c.w.WriteHeader(status)
	_, _ = c.w.Write(body) // A client that has gone cannot be told.
}

func (c *call) redirect(path string) error {
	http.Redirect(c.w, c.r, c.base+path, http.StatusSeeOther)
	return nil
}

// problemOf is what the caller is told of err. The cause of an unexpected error goes
// only to the log, since it may describe the database, unless the caller opened that.
func (c *call) problemOf(err error) (p *problem) {
	switch {
	case errors.As(err, &p):
	case errors.Is(err, store.ErrInvalid):
		p = &problem{http.StatusBadRequest, sentence(err.Error())}
	case errors.Is(err, store.ErrNotFound):
		p = &problem{http.StatusNotFound, sentence(err.Error())}
	case c.shell != nil:
		p = &problem{http.StatusInternalServerError, sentence(err.Error())}
	default:
		if c.ctx.Err() == nil {
			c.Logger.Error("request failed", "route", c.r.Pattern, "error", err)
		}
		p = &problem{http.StatusInternalServerError, "Crosstalk could not answer. Its log has the cause; check that the database is up."}
	}
	return p
}

// fail tells the caller what went wrong.
func (c *call) fail(err error) {
	p := c.problemOf(err)
	if p.Status == http.StatusUnauthorized {
		c.w.Header().Set("WWW-Authenticate", `Bearer realm="crosstalk"`)
	}
	switch {
	case c.forProgram():
		err = c.json(p.Status, p)
	case p.Status == http.StatusUnauthorized && len(c.cfg.Auth.Tokens) > 0 && c.r.Method == http.MethodGet:
		err = c.redirect("/sign-in?" + url.Values{"next": {c.r.URL.RequestURI()}}.Encode())
	default:
		err = c.render(p.Status, "problem", c.problemPageOf(p))
	}
	if err != nil {
		http.Error(c.w, p.Message, p.Status)
	}
}

// unknownRoute tells a wrong path from a wrong method.
func (c *call) unknownRoute() error {
	for _, method := range []string{http.MethodGet, http.MethodPost} {
		if _, pattern := c.mux.Handler(&http.Request{Method: method, URL: c.r.URL, Host: c.r.Host}); pattern != "/" {
			c.w.Header().Add("Allow", method)
		}
	}
	if allowed := c.w.Header().Values("Allow"); len(allowed) > 0 {
		return refuse(http.StatusMethodNotAllowed, "This address takes only %s.", strings.Join(allowed, " and "))
	}
	return refuse(http.StatusNotFound, "There is nothing at this address.")
}
