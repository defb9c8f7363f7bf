package round_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"crosstalk/canary"
	"crosstalk/internal/sim"
	"crosstalk/internal/testkit/testbed"
)

// saying is an endpoint whose every reply is content.
func saying(content string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"id":"x","choices":[{"message":{"content":%q},"finish_reason":"stop"}]}`, content)
	}
}

// inFront answers some of next's requests itself: those for which intercept returns true.
func inFront(next http.Handler, intercept func(w http.ResponseWriter, r *http.Request) bool) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodPost || !intercept(w, r) {
			next.ServeHTTP(w, r)
		}
	}
}

func TestWhatCannotSeeALeakIsBlind(t *testing.T) {
	t.Parallel()
	cases := map[string]struct {
		endpoint func(t *testing.T) http.Handler
		reason   string
	}{
		"both keys wrong": {func(t *testing.T) http.Handler { return instant(t, sim.Config{Keys: []string{"x", "y"}}) }, "401"},
		"one key wrong":   {func(t *testing.T) http.Handler { return instant(t, sim.Config{Keys: []string{"key-of-alpha"}}) }, "Tenant bravo"},
		"empty replies":   {func(*testing.T) http.Handler { return saying("") }, "without repeating its own marker"},
		"canned replies":  {func(*testing.T) http.Handler { return saying("Hello! How can I help?") }, "one stock sentence"},
		"refusals":        {func(t *testing.T) http.Handler { return instant(t, sim.Config{RefuseRate: 1}) }, "refused"},
		"a login page": {func(*testing.T) http.Handler {
			return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html>Sign in</html>") })
		}, "web page"},
		"a body limit": {func(t *testing.T) http.Handler {
			return inFront(instant(t, sim.Config{}), func(w http.ResponseWriter, r *http.Request) bool {
				if r.ContentLength > 60_000 {
					http.Error(w, "Request Entity Too Large", http.StatusRequestEntityTooLarge)
				}
				return r.ContentLength > 60_000
			})
		}, "413"},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			report := check(t, c.endpoint(t), "context_tokens: 32768, "+lengthsOnly)
			if report.Verdict != canary.Blind || !strings.Contains(report.Reason, c.reason) || len(report.Findings) > 0 {
				t.Errorf("verdict = %s (%s) with %v, want blind because of %q", report.Verdict, report.Reason, kindsOf(report.Findings), c.reason)
			}
		})
	}
}

func TestShapeThatTheEndpointLacksIsListedAsUntested(t *testing.T) {
	t.Parallel()
	engine := inFront(instant(t, sim.Config{}), func(w http.ResponseWriter, r *http.Request) bool {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		hasTools := bytes.Contains(body, []byte(`"tools"`))
		if hasTools {
			http.Error(w, `{"error":{"message":"this model does not support tools"}}`, http.StatusBadRequest)
		}
		return hasTools
	})
	report := check(t, engine, only(canary.Burst))
	if got, want := report.State.Untested["burst"], "markers in tools, which the endpoint does not take"; got != want || report.Verdict != canary.Pass {
		t.Errorf("verdict = %s, untested = %q; want a pass and %q", report.Verdict, got, want)
	}
}

func TestNothingLongIsSentToAModelThatCannotAnswer(t *testing.T) {
	t.Parallel()
	report := check(t, saying(""), "context_tokens: 1048576")
	if i := slices.IndexFunc(report.Probes, func(p canary.Probe) bool { return !p.Band.Short() }); i >= 0 {
		t.Errorf("a probe of %d tokens was sent", report.Probes[i].Tokens)
	}
}

func TestExcludedLengthsPassAndAreListed(t *testing.T) {
	t.Parallel()
	report := check(t, instant(t, sim.Config{Faults: []sim.Fault{sim.Cloudflare}}), "engine: off, exclude_above: 10000")
	if report.Verdict != canary.Pass || !strings.Contains(report.State.Untested["lengths"], "above 10k") {
		t.Errorf("verdict = %s (%s), untested = %v", report.Verdict, report.Reason, report.State.Untested)
	}
	for _, p := range report.Probes {
		if p.Tokens > 10_000 {
			t.Fatalf("a %s probe of %d tokens was sent", p.Scenario, p.Tokens)
		}
	}
}

func TestControlThatIsNotCaughtIsBlind(t *testing.T) {
	t.Parallel()
	// Recall still counts these as right answers, but no marker is ever whole.
	report := check(t, instant(t, sim.Config{MiscopyRate: 1}), only())
	if report.Verdict != canary.Blind || !strings.HasPrefix(report.Reason, "Control") {
		t.Errorf("verdict = %s (%s), want blind because of the control", report.Verdict, report.Reason)
	}
}

func TestShortRetryAfterIsWaitedOut(t *testing.T) {
	t.Parallel()
	var mu sync.Mutex
	var arrivals []time.Time
	var bed *testbed.Bed
	endpoint := inFront(instant(t, sim.Config{}), func(w http.ResponseWriter, _ *http.Request) bool {
		mu.Lock()
		defer mu.Unlock()
		if arrivals = append(arrivals, bed.Now()); len(arrivals) != 3 {
			return false
		}
		w.Header().Set("Retry-After", "2")
		w.WriteHeader(http.StatusTooManyRequests)
		return true
	})
	bed = newBed(t, endpoint, only())
	if report := checkOn(t, bed); report.Verdict != canary.Pass {
		t.Errorf("verdict = %s (%s), want pass", report.Verdict, report.Reason)
	}
	mu.Lock()
	defer mu.Unlock()
	if gap := arrivals[3].Sub(arrivals[2]); gap < 2*time.Second {
		t.Errorf("the next request came after %s, want at least 2s", gap)
	}
}
