package alert

import (
	"encoding/json"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"crosstalk/canary"
	"crosstalk/internal/base/config"
	"crosstalk/internal/base/receiver"
	"crosstalk/internal/testkit/testpg"
	"crosstalk/internal/testkit/teststore"
	"crosstalk/store"
)

func TestMain(m *testing.M) { os.Exit(testpg.Main(m)) }

const (
	baseURL       = "https://crosstalk.example.com/canary"
	urlSecret     = "T000-secret-path"
	signingSecret = "whsec_MDEyMzQ1Njc4OWFiY2RlZjAxMjM0NTY3"
	// alertAfter is that of teststore's targets.
	alertAfter = 15 * time.Minute
)

var must = teststore.Must

// rig is a store and a dispatcher on a clock that the test moves.
type rig struct {
	*testing.T
	s      *store.Store
	d      *Dispatcher
	cfg    *config.Config
	micros atomic.Int64
	log    lockedText
}

func eachRig(t *testing.T, test func(r *rig)) {
	t.Parallel()
	teststore.Each(t, func(t *testing.T, s *store.Store) { test(newRig(t, s)) })
}

// sqliteRig is for tests of what goes over the wire.
func sqliteRig(t *testing.T) *rig {
	t.Parallel()
	return newRig(t, teststore.Open(t, store.Config{DataDir: t.TempDir()}))
}

func newRig(t *testing.T, s *store.Store) *rig {
	r := &rig{T: t, cfg: &config.Config{Alerting: config.Alerting{RemindEvery: 30 * time.Minute}}}
	r.micros.Store(time.Now().UnixMicro())
	r.restart(s)
	prod := teststore.Target("prod")
	prod.Labels = map[string]string{"team": "inference", "k8s.io/zone": "eu"}
	r.serve(prod)
	r.pause(true)
	return r
}

// pause keeps prod, which nothing probes, from going blind as the clock moves.
func (r *rig) pause(paused bool) {
	must(r, r.s.SetPaused(r.Context(), "prod", paused, "ada", "", r.now()))
}

// restart replaces the dispatcher, as a new process would.
func (r *rig) restart(s *store.Store) {
	r.s, r.d = s, New(s, slog.New(slog.NewTextHandler(&r.log, nil)))
	r.d.now = r.now
	r.d.Configure(r.cfg, baseURL)
}

func (r *rig) now() time.Time { return time.UnixMicro(r.micros.Load()).UTC() }

func (r *rig) serve(targets ...canary.Target) {
	r.cfg.Targets = append(r.cfg.Targets, targets...)
	must(r, r.s.ServeTargets(r.Context(), r.cfg.Targets, r.now()))
	r.d.Configure(r.cfg, baseURL)
}

func (r *rig) route(receivers ...config.Receiver) {
	r.cfg.Alerts = receivers
	r.d.Configure(r.cfg, baseURL)
}

// pass moves the clock, and does what Run and the workers would then do.
func (r *rig) pass(d time.Duration) {
	r.Helper()
	r.micros.Add(d.Microseconds())
	must(r, r.s.ReviewTargets(r.Context(), r.now()))
	must(r, r.s.ReviewIncidents(r.Context(), r.now()))
	must(r, r.s.PromoteDeliveries(r.Context(), r.now()))
	for _, receiver := range r.cfg.Alerts {
		must(r, r.d.flush(r.Context(), receiver.Name, ""))
	}
}

func (r *rig) leak() {
	r.micros.Add(1000)
	r.pause(false)
	teststore.Leak(r, r.s, r.cfg.Targets[0], r.now())
	r.pause(true)
}

// endRound ends a served round that changes the target's state as fold says.
func (r *rig) endRound(target canary.Target, fold func(*canary.State) store.Aftermath) {
	r.Helper()
	round, err := r.s.BeginCheck(r.Context(), target, r.now())
	must(r, err)
	round.Kind, round.State = canary.ShortRound, canary.Completed
	must(r, r.s.EndRound(r.Context(), &round, r.now(), fold))
}

func (r *rig) find(kind canary.Kind) {
	r.micros.Add(1000)
	f := canary.Finding{Kind: kind, Target: "prod", At: r.now(), Scenario: canary.Capacity, Summary: "It is amiss."}
	r.endRound(r.cfg.Targets[0], func(*canary.State) store.Aftermath { return store.Aftermath{Findings: []canary.Finding{f}} })
}

func (r *rig) clear(kind canary.Kind) {
	r.endRound(r.cfg.Targets[0], func(s *canary.State) store.Aftermath { s.Release(kind); return store.Aftermath{} })
}

func (r *rig) conclude(text string) {
	c := &canary.Conclusion{Kinds: []canary.Kind{canary.CrossTenantLeak}, Text: text}
	r.endRound(r.cfg.Targets[0], func(*canary.State) store.Aftermath { return store.Aftermath{Conclusion: c} })
}

func (r *rig) incident(id int64) canary.Incident {
	i, err := r.s.Incident(r.Context(), id)
	must(r, err)
	return i
}

func (r *rig) deliveries(incidentID int64) []store.Delivery {
	all, err := r.s.Deliveries(r.Context(), incidentID)
	must(r, err)
	return all
}

// wantDeliveries compares an incident's deliveries, as "receiver notice state".
func (r *rig) wantDeliveries(incidentID int64, want ...string) {
	r.Helper()
	var got []string
	for _, d := range r.deliveries(incidentID) {
		got = append(got, d.Receiver+" "+string(d.Notice)+" "+string(d.State))
	}
	if !slices.Equal(got, want) {
		r.Errorf("deliveries = %q, want %q", got, want)
	}
}

// eventually waits for something that another goroutine or process does.
func eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

func wantIn(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

type lockedText struct {
	mu sync.Mutex
	b  strings.Builder
}

func (l *lockedText) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.b.Write(p)
}

func (l *lockedText) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.b.String()
}

// inbox is a receiver's server. It keeps every request, and answers 200 until
// given another handler.
type inbox struct {
	url      canary.Secret
	mu       sync.Mutex
	requests []request
	handler  http.HandlerFunc
}

type request struct {
	header     http.Header
	path, body string
}

func newInbox(t testing.TB) *inbox {
	in := &inbox{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		body, _ := io.ReadAll(req.Body)
		in.mu.Lock()
		in.requests = append(in.requests, request{req.Header, req.URL.Path, string(body)})
		handler := in.handler
		in.mu.Unlock()
		if handler != nil {
			handler(w, req)
		}
	}))
	t.Cleanup(server.Close)
	in.url = canary.Secret(server.URL + "/" + urlSecret)
	return in
}

func (in *inbox) answer(handler http.HandlerFunc) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.handler = handler
}

func status(code int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(code)
		_, _ = io.WriteString(w, body)
	}
}

func hang(_ http.ResponseWriter, req *http.Request) { <-req.Context().Done() }

func (in *inbox) all() []request {
	in.mu.Lock()
	defer in.mu.Unlock()
	return slices.Clone(in.requests)
}

// want returns the requests so far, which must be n.
func (in *inbox) want(t testing.TB, n int) []request {
	t.Helper()
	all := in.all()
	if len(all) != n {
		t.Fatalf("got %d requests, want %d: %v", len(all), n, all)
	}
	return all
}

func (in *inbox) await(t testing.TB, n int) []request {
	t.Helper()
	eventually(t, "a request", func() bool { return len(in.all()) >= n })
	return in.all()
}

// as configures the inbox as a receiver of that type, named after the type.
func (in *inbox) as(kind receiver.TypeName) config.Receiver {
	tokens := map[receiver.TypeName]canary.Secret{receiver.PagerDuty: "routing-key", receiver.Webhook: signingSecret}
	return config.Receiver{Name: string(kind), Type: kind, URLs: []canary.Secret{in.url}, Token: tokens[kind]}
}

// receiver adds a receiver of that type.
func (r *rig) receiver(kind receiver.TypeName) *inbox {
	in := newInbox(r)
	r.route(append(r.cfg.Alerts, in.as(kind))...)
	return in
}

func decode[T any](t testing.TB, body string) (v T) {
	t.Helper()
	must(t, json.Unmarshal([]byte(body), &v))
	return v
}
