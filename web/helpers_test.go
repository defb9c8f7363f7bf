package web

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"crosstalk/canary"
	"crosstalk/internal/base/config"
	"crosstalk/internal/testkit/testpg"
	"crosstalk/internal/testkit/teststore"
	"crosstalk/store"
)

func TestMain(m *testing.M) { os.Exit(testpg.Main(m)) }

// site is a handler over a store that serves the target "prod".
type site struct {
	t           testing.TB
	store       *store.Store
	handler     http.Handler
	metrics     *Metrics
	target      canary.Target
	config      atomic.Pointer[config.Config]
	reloadError error
	unready     bool
}

func newSite(t testing.TB) *site {
	return siteOn(t, teststore.Open(t, store.Config{DataDir: t.TempDir()}))
}

func siteOn(t testing.TB, db *store.Store) *site {
	t.Helper()
	s := &site{t: t, store: db, metrics: NewMetrics(), target: teststore.Target("prod")}
	s.config.Store(&config.Config{})
	s.serve(s.target)
	var err error
	s.handler, err = New(Config{
		Store: db, Metrics: s.metrics, Config: s.config.Load,
		ReloadError: func() error { return s.reloadError }, Ready: func() bool { return !s.unready },
	})
	teststore.Must(t, err)
	return s
}

// reload changes the config in force.
func (s *site) reload(change func(*config.Config)) {
	cfg := *s.config.Load()
	change(&cfg)
	s.config.Store(&cfg)
}

func (s *site) serve(targets ...canary.Target) {
	s.reload(func(cfg *config.Config) { cfg.Targets = targets })
	teststore.Must(s.t, s.store.ServeTargets(s.t.Context(), targets, time.Now().Add(-48*time.Hour)))
}

func tokenOf(role config.Role) string { return "the-token-of-the-" + string(role) }

// requireTokens gives each role a token, held by "a viewer" and so on.
func (s *site) requireTokens() {
	s.reload(func(cfg *config.Config) {
		for _, role := range roles {
			cfg.Auth.Tokens = append(cfg.Auth.Tokens, config.Token{Name: "a " + string(role), Token: canary.Secret(tokenOf(role)), Role: role})
		}
	})
}

// leak opens incident 1: the marker of probe 1 is in the reply to probe 2.
func (s *site) leak() { teststore.Leak(s.t, s.store, s.target, time.Now().Add(-time.Minute)) }

// pass makes a target pass at that time, and stay fresh for an hour.
func (s *site) pass(target canary.Target, at time.Time) {
	r, err := s.store.BeginCheck(s.t.Context(), target, at)
	teststore.Must(s.t, err)
	r.Kind, r.State, r.Verdict = canary.ShortRound, canary.Completed, canary.Pass
	teststore.Must(s.t, s.store.EndRound(s.t.Context(), &r, at, func(state *canary.State) store.Aftermath {
		state.Window, state.Cells = teststore.Window, nil
		state.Tenants = map[string]*canary.Party{"alpha": {RightAt: at}, "bravo": {RightAt: at}}
		for _, band := range canary.Bands(teststore.Window) {
			state.Cells = append(state.Cells, canary.Cell{
				Scenario: canary.Ladder, Band: band, Every: time.Minute, Within: time.Hour, PlannedAt: at, TriedAt: at, CleanAt: at,
			})
		}
		return store.Aftermath{Allowance: &store.Allowance{Daily: 2_000_000}}
	}))
}

type option func(*http.Request)

func header(name, value string) option { return func(r *http.Request) { r.Header.Add(name, value) } }
func as(role config.Role) option       { return header("Authorization", "Bearer "+tokenOf(role)) }
func from(peer string) option          { return func(r *http.Request) { r.RemoteAddr = peer } }
func host(name string) option          { return func(r *http.Request) { r.Host = name } }

// send hands "METHOD /path" to the handler as if it came over loopback. No
// connection is made.
func (s *site) send(request, body string, options ...option) *httptest.ResponseRecorder {
	method, path, _ := strings.Cut(request, " ")
	r := httptest.NewRequest(method, "http://127.0.0.1:8080"+path, strings.NewReader(body))
	r.RemoteAddr = "127.0.0.1:50000"
	r.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	for _, o := range options {
		o(r)
	}
	w := httptest.NewRecorder()
	s.handler.ServeHTTP(w, r)
	return w
}

// expect is send for a request that must end in that status. It returns the body.
func (s *site) expect(status int, request, body string, options ...option) string {
	s.t.Helper()
	w := s.send(request, body, options...)
	if w.Code != status {
		s.t.Errorf("%.80s: status %d, want %d: %.300s", request, w.Code, status, w.Body)
	}
	return w.Body.String()
}

func (s *site) get(path string, options ...option) string {
	s.t.Helper()
	return s.expect(http.StatusOK, "GET "+path, "", options...)
}

func fetch[T any](s *site, path string, options ...option) (v T) {
	s.t.Helper()
	teststore.Must(s.t, json.Unmarshal([]byte(s.get(apiPrefix+path, options...)), &v))
	return v
}

func mustHold(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from: %.600s", part, text[max(0, strings.Index(text, "<main")):])
		}
	}
}

func mustLack(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if i := strings.Index(text, part); i >= 0 {
			t.Errorf("%q must not be in: %.200s", part, text[max(0, i-60):])
		}
	}
}

func mustEqual(t testing.TB, what string, got any, want string) {
	t.Helper()
	if fmt.Sprint(got) != want {
		t.Errorf("%s = %v, want %s", what, got, want)
	}
}

// pathOf fills in a route's wildcards with what leak stores.
var pathOf = strings.NewReplacer(
	"{$}", "", "/assets/{name}", "/assets/base.css", "{name}", "prod", "/probes/{id}", "/probes/2", "{id}", "1",
).Replace
