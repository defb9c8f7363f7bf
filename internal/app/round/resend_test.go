package round_test

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"crosstalk/canary"
	"crosstalk/internal/app/round"
	"crosstalk/internal/sim"
	"crosstalk/internal/testkit/testbed"
)

// picky returns a bed whose endpoint rejects max_tokens, with more fields in its
// error, and a count of the requests that it gets.
func picky(t *testing.T, more, settings string) (*testbed.Bed, *atomic.Int64) {
	requests := new(atomic.Int64)
	return newBed(t, inFront(instant(t, sim.Config{}), func(w http.ResponseWriter, r *http.Request) bool {
		requests.Add(1)
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		if !bytes.Contains(body, []byte(`"max_tokens"`)) {
			return false
		}
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(http.StatusBadRequest)
		_, _ = io.WriteString(w, `{"error":{"message":"max_tokens is not supported"}`+more+`}`)
		return true
	}), settings), requests
}

func oneProbe(t *testing.T, bed *testbed.Bed) canary.Probe {
	t.Helper()
	report, err := bed.Runner.Load(t.Context(), bed.Prober, 1, 1, 1500)
	must(t, err)
	if len(report.Probes) != 1 {
		t.Fatalf("%d probes, want 1", len(report.Probes))
	}
	return report.Probes[0]
}

func TestResendWaitsForTheRates(t *testing.T) {
	t.Parallel()
	for _, settings := range []string{"requests_per_minute: 1", "tokens_per_minute: 300"} {
		bed, requests := picky(t, "", settings)
		var between time.Duration
		bed.Runner = round.New(round.Config{
			Store: bed.Store, DataDir: t.TempDir(), Now: bed.Now,
			Sleep: func(_ context.Context, d time.Duration) bool {
				if bed.Skip(max(d, 0)); requests.Load() == 1 {
					between += d
				}
				return true
			},
		})
		if p := oneProbe(t, bed); p.Outcome.Answer != canary.Right || requests.Load() != 2 || between < 30*time.Second {
			t.Errorf("%s: %q after %d requests, %s apart; want a right answer to the second, about a minute later",
				settings, p.Outcome.Answer, requests.Load(), between)
		}
	}
}

func TestRejectedRequestIsChargedBesideItsResend(t *testing.T) {
	t.Parallel()
	const billed = `,"usage":{"prompt_tokens":3000,"completion_tokens":0}`
	for name, c := range map[string]struct {
		more, settings  string
		requests, extra int64
	}{
		"free":            {"", "budget: 100000", 2, 0},
		"billed":          {billed, "budget: 100000", 2, 3000},
		"past the budget": {billed, "budget: 3000", 1, 0},
	} {
		bed, requests := picky(t, c.more, c.settings)
		p := oneProbe(t, bed)
		spent, err := bed.Store.Spent(t.Context(), testbed.Name, bed.Now())
		must(t, err)
		got, want := spent[canary.CheckAccount].Tokens, bed.Target.Budget.Spent(p).Tokens+c.extra
		if got != want || got == 0 || requests.Load() != c.requests {
			t.Errorf("%s: %d tokens for %d requests, want %d for %d", name, got, requests.Load(), want, c.requests)
		}
	}
}
