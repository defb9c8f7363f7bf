// Package web serves Crosstalk's pages, JSON API and metrics, and decides who
// may use them.
//
// A page or a form and its API route run the same operation (see operations.go),
// so the two cannot drift apart in what they do or in the role they need.
package web

import (
	"errors"
	"log/slog"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"crosstalk/internal/base/config"
	"crosstalk/store"
)

// Config is what the handler serves. Store and Config are required.
type Config struct {
	Store   *store.Store
	Metrics *Metrics
	Logger  *slog.Logger
	// Config returns the configuration in force. It is asked on every request, so
	// a reload changes tokens and the sub-path at once.
	Config func() *config.Config
	// ReloadError returns why the latest reload was refused, or nil.
	ReloadError func() error
	// Ready reports whether this replica should be sent traffic.
	Ready func() bool
}

type server struct {
	Config
	mux   *http.ServeMux
	pages atomic.Pointer[pageSet]
	// packing holds a value while an evidence pack is being written.
	packing chan struct{}
	// shell, if set, is the person whose command makes every request; see Local.
	shell *user
}

// New returns the handler for everything that Crosstalk serves. It starts nothing.
func New(cfg Config) (http.Handler, error) {
	if cfg.Store == nil || cfg.Config == nil {
		return nil, errors.New("the web handler needs a store and a config")
	}
	if cfg.Metrics == nil {
		cfg.Metrics = NewMetrics()
	}
	if cfg.Logger == nil {
		cfg.Logger = slog.New(slog.DiscardHandler)
	}
	if cfg.ReloadError == nil {
		cfg.ReloadError = func() error { return nil }
	}
	if cfg.Ready == nil {
		cfg.Ready = func() bool { return true }
	}
	s := &server{Config: cfg, mux: http.NewServeMux(), packing: make(chan struct{}, 1)}
	if _, err := s.pagesUnder(subPath(cfg.Config())); err != nil {
		return nil, err
	}
	for _, rt := range s.routes() {
		s.mux.Handle(rt.method+" "+rt.path, s.guard(rt))
	}
	s.mux.Handle("/", s.guard(route{role: anyone, serve: (*call).unknownRoute}))
	return s, nil
}

const contentSecurityPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; " +
	"connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

// ServeHTTP answers with or without the sub-path, so that a proxy may strip it
// or not, and health checks need not know it. Links always have it.
func (s *server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	h := w.Header()
	h.Set("Content-Security-Policy", contentSecurityPolicy)
	h.Set("X-Content-Type-Options", "nosniff")
	h.Set("Referrer-Policy", "same-origin")
	h.Set("Cross-Origin-Opener-Policy", "same-origin")
	h.Set("Cross-Origin-Resource-Policy", "same-origin")
	h.Set("Cache-Control", "no-store")

	switch base := subPath(s.Config.Config()); {
	case base != "" && r.URL.Path == base:
		r = r.Clone(r.Context())
		r.URL.Path, r.URL.RawPath = "/", ""
		s.mux.ServeHTTP(w, r)
	case base != "" && strings.HasPrefix(r.URL.Path, base+"/"):
		http.StripPrefix(base, s.mux).ServeHTTP(w, r)
	default:
		s.mux.ServeHTTP(w, r)
	}
}

// guard lets a request through to its route if the caller may use it.
func (s *server) guard(rt route) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		cfg := s.Config.Config()
		c := &call{server: s, w: w, r: r, ctx: r.Context(), cfg: cfg, base: subPath(cfg), now: time.Now().UTC()}
		r.Body = http.MaxBytesReader(w, r.Body, mostBodyBytes)
		err := c.admit(rt.role)
		if err == nil {
			err = c.readID()
		}
		if err == nil {
			err = rt.serve(c)
		}
		if err != nil {
			c.fail(err)
		}
	})
}

// externalURL is where people reach the UI. It is empty if the config does not say.
func externalURL(cfg *config.Config) url.URL {
	if u, err := url.Parse(cfg.ExternalURL); err == nil {
		return *u
	}
	return url.URL{}
}

func subPath(cfg *config.Config) string { return strings.TrimSuffix(externalURL(cfg).Path, "/") }
