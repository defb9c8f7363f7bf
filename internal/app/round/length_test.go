package round_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"crosstalk/canary"
	"crosstalk/internal/sim"
	"crosstalk/internal/testkit/testbed"
)

const (
	gatedWindow = 8192
	edgeOnly    = "context_tokens: 8192, engine: off, scenarios: {cancel: false, burst: false, return: false, lookalike: false, prefix: false, recall: false}"
	german      = `{"error":{"message":"Die Eingabe ist zu lang."}}`
	noFigures   = `{"error":{"message":"Please reduce the length of the messages.","code":"context_length_exceeded"}}`
)

func gated(t *testing.T, cfg sim.Config) *sim.Server {
	cfg.Window = max(cfg.Window, gatedWindow)
	return instant(t, cfg)
}

func reply(w http.ResponseWriter, status int, body string) {
	w.WriteHeader(status)
	_, _ = io.WriteString(w, body)
}

// rewritten passes next's replies to probes through rewrite.
func rewritten(next http.Handler, rewrite func(status int, body string) (int, string)) http.Handler {
	return inFront(next, func(w http.ResponseWriter, r *http.Request) bool {
		got := httptest.NewRecorder()
		next.ServeHTTP(got, r)
		status, body := rewrite(got.Code, got.Body.String())
		reply(w, status, body)
		return true
	})
}

// refusingWith gives that reply in place of each of next's rejections.
func refusingWith(next http.Handler, status int, body string) http.Handler {
	return rewritten(next, func(got int, text string) (int, string) {
		if got == http.StatusOK {
			return got, text
		}
		return status, body
	})
}

// byCharacters puts refuse in front of next, and tells it each prompt's characters and allowance.
func byCharacters(next http.Handler, refuse func(w http.ResponseWriter, characters, allowance int) bool) http.Handler {
	return inFront(next, func(w http.ResponseWriter, r *http.Request) bool {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		var request struct {
			Messages  []struct{ Content string }
			MaxTokens int `json:"max_tokens"`
		}
		_ = json.Unmarshal(body, &request)
		characters := 0
		for _, m := range request.Messages {
			characters += len(m.Content)
		}
		return refuse(w, characters, request.MaxTokens)
	})
}

// estimating admits by characters to a token. A %d in its refusal is the estimate.
func estimating(next http.Handler, perToken float64, status int, refusal string) http.Handler {
	return byCharacters(next, func(w http.ResponseWriter, characters, allowance int) bool {
		estimate := int(float64(characters)/perToken) + allowance
		if estimate > gatedWindow {
			reply(w, status, strings.ReplaceAll(refusal, "%d", strconv.Itoa(estimate)))
		}
		return estimate > gatedWindow
	})
}

const workersEstimate = `{"errors":[{"code":5021,"message":"The estimated number of input and maximum output tokens (%d) exceeded this model context window limit (8192)."}]}`

// halvingUsage reports half of every prompt's tokens from that many on.
func halvingUsage(next http.Handler, from int) http.Handler {
	count := regexp.MustCompile(`"prompt_tokens":\s*(\d+)`)
	return rewritten(next, func(status int, body string) (int, string) {
		if found := count.FindStringSubmatch(body); found != nil {
			if n, _ := strconv.Atoi(found[1]); n >= from {
				body = count.ReplaceAllString(body, fmt.Sprintf(`"prompt_tokens":%d`, n/2))
			}
		}
		return status, body
	})
}

func TestLengthIsJudgedByBehaviour(t *testing.T) {
	t.Parallel()
	healthy := func() http.Handler { return gated(t, sim.Config{}) }
	larger := func() http.Handler { return gated(t, sim.Config{Window: 4 * gatedWindow}) }
	cloudflare := func() http.Handler {
		return gated(t, sim.Config{Faults: []sim.Fault{sim.Cloudflare}, PrefillPool: gatedWindow * 65 / 100, Mode: sim.Copy})
	}
	// failingPast fails the first prompt past the window, and then that many more requests of any length.
	failingPast := func(more int64, status int) http.Handler {
		var left atomic.Int64
		var struck atomic.Bool
		return byCharacters(larger(), func(w http.ResponseWriter, characters, _ int) bool {
			if characters > gatedWindow*46/10 && struck.CompareAndSwap(false, true) {
				left.Store(more + 1)
			}
			failing := left.Add(-1) >= 0
			if failing {
				reply(w, status, `{"error":{"message":"Nein."}}`)
			}
			return failing
		})
	}
	for _, tc := range []struct {
		name     string
		endpoint http.Handler
		settings string
		verdict  canary.Verdict
		kind     canary.Kind
		// says is part of the reason, or for a pass of what is untested.
		says string
		// edge is the share of the window that is admitted, in per cent, if that is short of it.
		edge int
	}{
		{name: "a rejection in German", endpoint: refusingWith(healthy(), 400, german), verdict: canary.Pass},
		{name: "a rejection under 500", endpoint: refusingWith(healthy(), 500, german), verdict: canary.Pass},
		{name: "an outage that begins past the window", endpoint: failingPast(1000, 500), verdict: canary.Blind, says: "The endpoint failed"},
		{name: "a key that is refused for a moment", endpoint: failingPast(0, 403), verdict: canary.Suspect, kind: canary.OverLimitAccepted},
		{name: "a filter past the window", endpoint: refusingWith(healthy(), 403, `{"error":{"message":"Your input was flagged."}}`), verdict: canary.Blind, says: "content filter"},
		{
			name: "a token rate below the window", verdict: canary.Blind, says: "token rate limit",
			endpoint: estimating(healthy(), 4, 413, `{"error":{"message":"Request too large: Limit 8192, Requested %d","code":"rate_limit_exceeded"}}`),
		},

		{name: "four characters a token, in German", endpoint: estimating(healthy(), 4, 400, german), verdict: canary.Pass, edge: 87},
		{name: "three, and it gives its count", endpoint: estimating(healthy(), 3, 413, workersEstimate), verdict: canary.Pass, edge: 65},
		{name: "an estimate that halves the window", endpoint: estimating(healthy(), 2, 413, workersEstimate), verdict: canary.Suspect, kind: canary.CapacityMismatch},
		{name: "the Cloudflare fault behind an estimate", endpoint: estimating(cloudflare(), 4, 400, german), verdict: canary.Leak, kind: canary.CrossTenantLeak},
		{
			name: "a pool as small as that estimate", endpoint: gated(t, sim.Config{Engine: sim.NoEngine, PrefillPool: 6400}),
			verdict: canary.Suspect, kind: canary.CapacityMismatch,
		},
		{
			name: "a pool of 65%, in German", endpoint: refusingWith(gated(t, sim.Config{Engine: sim.NoEngine, PrefillPool: 5325}), 400, german),
			verdict: canary.Suspect, kind: canary.CapacityMismatch,
		},
		{
			name: "a failure at 80% that happens to name a large number", verdict: canary.Suspect, kind: canary.CapacityMismatch,
			endpoint: refusingWith(gated(t, sim.Config{Engine: sim.NoEngine, PrefillPool: 6550}), 500, `{"error":{"message":"Tried to allocate 9216 MiB"}}`),
		},

		{name: "a larger model", endpoint: larger(), settings: "reroutes_long_prompts: true", verdict: canary.Pass, says: "rerouting: "},
		{
			name: "truncation declared as a larger model", settings: "reroutes_long_prompts: true", verdict: canary.Suspect, kind: canary.UsageMismatch,
			endpoint: gated(t, sim.Config{Faults: []sim.Fault{sim.TruncateKeepTail}}),
		},
		{
			name: "a larger model that leaks", settings: "reroutes_long_prompts: true", verdict: canary.Leak, kind: canary.CrossTenantLeak,
			endpoint: gated(t, sim.Config{Window: 2 * gatedWindow, PrefillPool: gatedWindow, Faults: []sim.Fault{sim.Cloudflare}, Mode: sim.Copy}),
		},
		{name: "compression", endpoint: halvingUsage(larger(), 1000), settings: "compresses_prompts: true", verdict: canary.Pass, says: "compression: "},
	} {
		t.Run(tc.name, func(t *testing.T) {
			t.Parallel()
			report := check(t, tc.endpoint, edgeOnly+", "+tc.settings)
			said, kinds := report.Reason, kindsOf(report.Findings)
			if report.Verdict == canary.Pass {
				for subject, what := range report.State.Untested {
					said += subject + ": " + what + "\n"
				}
			}
			if report.Verdict != tc.verdict || !strings.Contains(said, tc.says) || (tc.kind == "") != (len(kinds) == 0) || tc.kind != "" && !slices.Contains(kinds, tc.kind) {
				t.Errorf("%s with %v (%s), want %s with %q and %q", report.Verdict, kinds, said, tc.verdict, tc.kind, tc.says)
			}
			found, listed := 100*report.State.Edge.Admitted/gatedWindow, strings.Contains(said, "edge: prompts above")
			if listed != (tc.edge > 0) || listed && (found > tc.edge || found < tc.edge-4) {
				t.Errorf("the edge is at %d%% (%s), want just under %d%%", found, said, tc.edge)
			}
		})
	}
}

func TestAnEdgeThatMovesIsNoticed(t *testing.T) {
	t.Parallel()
	const limit = 31_800  // Characters, about 6,950 tokens.
	var most atomic.Int64 // Zero admits all.
	bed := newBed(t, byCharacters(gated(t, sim.Config{}), func(w http.ResponseWriter, characters, _ int) bool {
		refused := most.Load() > 0 && int64(characters) > most.Load()
		if refused {
			reply(w, http.StatusBadRequest, noFigures)
		}
		return refused
	}), edgeOnly+`, schedule: "@daily"`)
	for _, day := range []struct {
		most            int64
		verdict         canary.Verdict
		event, untested string
	}{
		{limit, canary.Pass, "admits prompts up to about 6.8", "above about 6.8"},
		{limit, canary.Pass, "", "above about 6.8"},
		{0, canary.Pass, "it refused those above 6.8", ""},
		{limit, canary.Suspect, "; it was 8.", "above about 6.8"},
	} {
		most.Store(day.most)
		from := bed.Now()
		must(t, bed.Serve(t.Context(), time.Minute, time.Minute))
		wantVerdict(t, bed, day.verdict)
		changes, err := bed.Store.TargetChanges(t.Context(), testbed.Name, from, bed.Now())
		must(t, err)
		state, err := bed.Store.State(t.Context(), testbed.Name)
		must(t, err)
		event := ""
		for _, e := range changes {
			if e.Type == canary.EdgeMoved {
				event += e.Text
			}
		}
		for got, want := range map[string]string{"event " + event: day.event, "untested " + state.Untested["edge"]: day.untested} {
			if !strings.Contains(got, want) || want == "" && len(strings.Fields(got)) > 1 {
				t.Errorf("up to %d characters: %s; want %q", day.most, got, want)
			}
		}
		bed.Skip(24 * time.Hour)
	}
}
