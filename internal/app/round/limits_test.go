package round_test

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"crosstalk/canary"
	"crosstalk/internal/app/round"
	"crosstalk/internal/sim"
	"crosstalk/internal/testkit/testbed"
)

// sleepBy gives bed a runner that waits by moving the clock, and then calls woke.
func sleepBy(t *testing.T, bed *testbed.Bed, hooks round.Hooks, woke func()) {
	bed.Runner = round.New(round.Config{
		Store: bed.Store, DataDir: t.TempDir(), Now: bed.Now, Hooks: hooks,
		Sleep: func(ctx context.Context, d time.Duration) bool {
			bed.Skip(max(d, 0))
			woke()
			return ctx.Err() == nil
		},
	})
}

// awayForADay answers with a Retry-After of a day while refusing is set, and counts those replies.
func awayForADay(t *testing.T) (bed *testbed.Bed, refusing *atomic.Bool, refused *atomic.Int64) {
	refusing, refused = new(atomic.Bool), new(atomic.Int64)
	bed = newBed(t, inFront(instant(t, sim.Config{Window: 4096}), func(w http.ResponseWriter, _ *http.Request) bool {
		if !refusing.Load() {
			return false
		}
		refused.Add(1)
		w.Header().Set("Retry-After", "86400")
		w.WriteHeader(http.StatusTooManyRequests)
		return true
	}), `schedule: "@every 1m", `+only())
	must(t, bed.Serve(t.Context(), time.Minute, time.Minute))
	wantVerdict(t, bed, canary.Pass)
	refusing.Store(true)
	for refused.Load() == 0 {
		bed.Skip(time.Minute)
		must(t, bed.Serve(t.Context(), time.Minute, time.Minute))
	}
	return bed, refusing, refused
}

func TestOneHugeRetryAfterCostsMinutes(t *testing.T) {
	t.Parallel()
	bed, refusing, _ := awayForADay(t)
	refusing.Store(false)
	wantVerdict(t, bed, canary.Blind)
	must(t, bed.Serve(t.Context(), 4*time.Minute, time.Minute))
	wantVerdict(t, bed, canary.Pass)
}

func TestRetryAfterThatIsMeantIsTriedEverLessOftenUntilARetest(t *testing.T) {
	t.Parallel()
	bed, refusing, refused := awayForADay(t)
	must(t, bed.Serve(t.Context(), 45*time.Minute, time.Minute))
	if got := refused.Load(); got != 6 {
		t.Errorf("%d requests in 45 minutes, want 6: after 0, 2, 4, 8, 16 and 32", got)
	}
	if reason := wantVerdict(t, bed, canary.Blind).Reason; !regexp.MustCompile("HTTP 429|asked for no requests").MatchString(reason) {
		t.Errorf("reason = %q, want the endpoint's refusal", reason)
	}

	refusing.Store(false)
	must(t, bed.Store.Retest(t.Context(), unresolved(t, bed, canary.Blindness)[0].ID, "on-call", bed.Now()))
	must(t, bed.Serve(t.Context(), 2*time.Minute, time.Minute))
	wantVerdict(t, bed, canary.Pass)
}

func TestBudgetBindsAlthoughUsageIsOneToken(t *testing.T) {
	t.Parallel()
	engine := instant(t, sim.Config{Window: 16384})
	counts := regexp.MustCompile(`"prompt_tokens":\s*\d+`)
	bed := newBed(t, inFront(engine, func(w http.ResponseWriter, r *http.Request) bool {
		reply := httptest.NewRecorder()
		engine.ServeHTTP(reply, r)
		w.Header().Set("Content-Type", reply.Header().Get("Content-Type"))
		w.WriteHeader(reply.Code)
		_, _ = io.WriteString(w, counts.ReplaceAllString(reply.Body.String(), `"prompt_tokens":1`))
		return true
	}), "budget: 200k, "+only())
	sent := 0
	for range 12 {
		report, err := bed.Check(t.Context())
		must(t, err)
		for _, p := range report.Probes {
			if p.Outcome.Status == canary.Answered {
				sent += p.Tokens
			}
		}
	}
	if sent < 150_000 || sent > 200_000 {
		t.Errorf("%d tokens were sent, want most of the budget of 200k and no more", sent)
	}
}

func TestShortRoundsRunWhileALongProbeSaves(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	bed := newBed(t, instant(t, sim.Config{Window: 16384}), `schedule: "@every 10s", tokens_per_minute: 60000, concurrency: 1, `+only())
	var rounds []canary.Round
	var busy atomic.Bool
	// Whenever the deep round wakes, the short rounds that are due are run.
	runShort := func() {
		if !busy.CompareAndSwap(false, true) {
			return
		}
		defer busy.Store(false)
		must(t, bed.Store.HandOutSlots(ctx, bed.Now()))
		open, err := bed.Store.OpenRounds(ctx, testbed.Name)
		must(t, err)
		for _, r := range open {
			if r.Kind == canary.ShortRound {
				must(t, bed.Runner.RunQueued(ctx, r.ID, func(string) *round.Prober { return bed.Prober }))
			}
		}
	}
	sleepBy(t, bed, round.Hooks{Round: func(r canary.Round) { rounds = append(rounds, r) }}, runShort)
	must(t, bed.Serve(ctx, time.Second, time.Second))
	wantVerdict(t, bed, canary.Pass)

	deep := rounds[slices.IndexFunc(rounds, func(r canary.Round) bool { return r.Kind == canary.DeepRound })]
	took, during := bed.Now().Sub(deep.StartedAt), 0
	for _, r := range rounds {
		if r.Kind == canary.ShortRound && r.Verdict == canary.Pass && r.StartedAt.After(deep.StartedAt) {
			during++
		}
	}
	if slots := int(took / (10 * time.Second)); slots < 3 || during < slots-1 {
		t.Errorf("%d short rounds passed in the %s that the deep round took", during, took)
	}
}
