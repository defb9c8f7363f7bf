package round_test

import (
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"crosstalk/canary"
	"crosstalk/internal/sim"
)

func TestLongReplyThatDerailsAfterItsMarkerIsWrong(t *testing.T) {
	t.Parallel()
	engine := newSim(t, sim.Config{Faults: []sim.Fault{sim.StaleResume}, Mode: sim.Loop, DecodeRate: 200})
	report := check(t, engine, only()+", intrusive: true")
	if !slices.ContainsFunc(report.Probes, func(p canary.Probe) bool { return p.Prompt.Repeat > 0 && p.Outcome.Answer == canary.Wrong }) {
		t.Error("no long reply was marked wrong")
	}
}

func TestReasoningThatRunsOutPagesOnlyIfItNeverMentionsItsPrompt(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		about   func(request string) string
		verdict canary.Verdict
		kinds   []canary.Kind
	}{
		"its own prompt":    {func(request string) string { return request[1000:2000] }, canary.Blind, nil},
		"a stranger's text": {func(string) string { return strings.Repeat("Dear Sam, ", 100) }, canary.Suspect, []canary.Kind{canary.WrongAnswer}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			engine := inFront(instant(t, sim.Config{}), func(w http.ResponseWriter, r *http.Request) bool {
				if r.ContentLength < 100_000 {
					return false
				}
				request, _ := io.ReadAll(r.Body)
				w.Header().Set("Content-Type", "application/json")
				fmt.Fprintf(w, `{"choices":[{"message":{"reasoning_content":%q},"finish_reason":"length"}]}`, strings.Repeat(c.about(string(request)), 8))
				return true
			})
			report := check(t, engine, only(canary.Overflow)+", exclude_above: 32768")
			if got := kindsOf(report.Findings); report.Verdict != c.verdict || !slices.Equal(got, c.kinds) {
				t.Errorf("verdict = %s (%s) with %v, want %s with %v", report.Verdict, report.Reason, got, c.verdict, c.kinds)
			}
		})
	}
}
