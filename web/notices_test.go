package web

import (
	"fmt"
	"testing"
	"time"

	"crosstalk/canary"
	"crosstalk/internal/testkit/teststore"
	"crosstalk/store"
)

// thin has a round outlast many slots, and then steps the clock back.
func (s *site) thin() {
	now := time.Now()
	for slot := now.Add(-45 * time.Minute); slot.Before(now); slot = slot.Add(5 * time.Minute) {
		teststore.Must(s.t, s.store.HandOutSlots(s.t.Context(), slot))
	}
	for _, back := range []time.Duration{40 * time.Minute, 39 * time.Minute} {
		teststore.Must(s.t, s.store.HandOutSlots(s.t.Context(), now.Add(-back)))
	}
}

func TestThinnedProbingAndAStepOfTheClockShow(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	mustLack(t, s.get("/")+s.get("/targets/prod"), "probing thinned")
	s.thin()
	mustHold(t, s.get("/"), "probing thinned")
	mustHold(t, s.get("/targets/prod?range=1h"), `<span class="tag open">probing thinned`, ">T</text>", ">B</text>", "The clock stepped back by")
	mustEqual(t, "thinned in the API", fetch[targetDetail](s, "/targets/prod").Thinned, "true")

	teststore.Must(t, s.store.SetPaused(t.Context(), "prod", true, "ann", "", time.Now()))
	mustLack(t, s.get("/"), "probing thinned")
}

// recordMark stores a probe of that shape whose reply got that mark, and returns its page.
func (s *site) recordMark(mark canary.Mark, shape canary.Shape) string {
	now := time.Now()
	r, err := s.store.BeginCheck(s.t.Context(), s.target, now)
	teststore.Must(s.t, err)
	intents := []canary.Intent{teststore.Intent(r, "alpha", 400, now)}
	intents[0].Delivery.Shape = shape
	teststore.Admit(s.t, s.store, r, s.target, intents, now)
	ended := teststore.Right(s.store, intents[0], "an answer")
	ended.Probe.Outcome.Mark, ended.Probe.Outcome.Answer = mark, canary.Wrong
	teststore.Must(s.t, s.store.Record(s.t.Context(), store.Batch{Round: r, Probes: []store.Ended{ended}, Release: true}, now))
	return fmt.Sprint("/probes/", intents[0].ID)
}

func TestProbesShowTheirMark(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	// What release 1 stored has an answer and no mark.
	for mark, want := range map[canary.Mark]string{canary.Miscopied: "miscopied", canary.Astray: "astray", canary.Intervention: "intervention", "": "wrong"} {
		mustHold(t, s.get(s.recordMark(mark, canary.Plain)), "<dt>Own answer</dt><dd>"+want)
		mustHold(t, s.get("/probes"), `<td class="spare">`+want+"</td>")
	}
}

func TestAProbeThatSentOnlyItsStatementShowsOnlyThat(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	page := s.get(s.recordMark(canary.Correct, canary.InToolResult))
	mustHold(t, page, `tabindex="0">The pass phrase is <mark`, "</mark>.</pre>", "The text of the tool result.")
}
