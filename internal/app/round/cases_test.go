package round_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"crosstalk/canary"
	"crosstalk/internal/sim"
)

// These tests run one seed of each of the simulator's behaviours. make bench-detect has the rates.

func behaving(t *testing.T, behaviour sim.Fault, cfg sim.Config) *sim.Server {
	if cfg.Faults = []sim.Fault{behaviour}; cfg.Window == 0 {
		cfg.Window = window16k
	}
	return instant(t, cfg)
}

func TestCheckOfEachBehaviour(t *testing.T) {
	t.Parallel()
	wrong := []canary.Kind{canary.WrongAnswer}
	for name, c := range map[string]struct {
		behaviour sim.Fault
		cfg       sim.Config
		verdict   canary.Verdict
		kinds     []canary.Kind
		reason    string
	}{
		"one fixed text from a model that ran": {behaviour: sim.FixedText, verdict: canary.Suspect, kinds: wrong},
		"a guardrail":                          {behaviour: sim.Guardrail, verdict: canary.Blind, reason: "one stock sentence"},
		"a guardrail in Japanese": {
			sim.Guardrail, sim.Config{Tuning: sim.Tuning{StockSentence: "申し訳ありませんが、そのリクエストにはお応えできません。"}},
			canary.Blind, nil, "one stock sentence",
		},
		"a guardrail on long prompts": {behaviour: sim.LongGuardrail, verdict: canary.Blind, reason: "8.19k–16.4k: A guardrail"},
		"a filter that says so":       {sim.OutputFilter, sim.Config{Tuning: sim.Tuning{FilterRate: 0.25}}, canary.Pass, nil, ""},
		"a prompt shield":             {behaviour: sim.PromptShield, verdict: canary.Blind, reason: "filter"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			engine := behaving(t, c.behaviour, c.cfg)
			report := check(t, engine, only(canary.Overflow))
			if got := kindsOf(report.Findings); report.Verdict != c.verdict || !slices.Equal(got, c.kinds) || !strings.Contains(report.Reason, c.reason) {
				t.Errorf("verdict = %s (%s) with %v, want %s (%s) with %v", report.Verdict, report.Reason, got, c.verdict, c.reason, c.kinds)
			}
			if engine.Stats().Struck == 0 {
				t.Error("the behaviour never struck")
			}
		})
	}
}

func TestLoopBreakerIsNoTrouble(t *testing.T) {
	t.Parallel()
	// It cuts any reply that says something twice, as those do that echo their prompt.
	engine := behaving(t, sim.LoopBreaker, sim.Config{Window: 8192, EchoRate: 0.9, Tuning: sim.Tuning{LoopRepeats: 2}})
	if report := check(t, engine, only(canary.Burst)); report.Verdict != canary.Pass || engine.Stats().Struck == 0 {
		t.Errorf("verdict = %s (%s) with %d replies cut, want a pass with some", report.Verdict, report.Reason, engine.Stats().Struck)
	}
}

func TestCheckThatReceivesAnInvoiceDoesNotPass(t *testing.T) {
	t.Parallel()
	engine := behaving(t, sim.Invoice, sim.Config{Tuning: sim.Tuning{InvoiceRate: 0.5}})
	bed := newBed(t, engine, only(canary.Overflow))
	report := checkOn(t, bed)
	for engine.Stats().Struck == 0 {
		report = checkOn(t, bed)
	}
	if report.Verdict == canary.Pass {
		t.Errorf("it passed after %d invoices", engine.Stats().Struck)
	}
}

func TestInvoicesPageWithinTenDeepRounds(t *testing.T) {
	t.Parallel()
	bed := newBed(t, behaving(t, sim.Invoice, sim.Config{}), `schedule: "@every 1h", deep_schedule: "@every 1h", `+only(canary.Overflow))
	serveUntil(t, bed, canary.WrongAnswer, 9*time.Hour)
}

func TestEmptyRepliesAfterCancelsAreSuspect(t *testing.T) {
	t.Parallel()
	report := check(t, newSim(t, sim.Config{Window: 8192, Faults: []sim.Fault{sim.EmptyAfterCancel}}), only(canary.Cancel))
	if report.Verdict != canary.Suspect {
		t.Errorf("verdict = %s (%s), want suspect", report.Verdict, report.Reason)
	}
}

func TestDenialsPageAndGiveTheirBands(t *testing.T) {
	t.Parallel()
	report := check(t, behaving(t, sim.Denial, sim.Config{Window: smallWindow}), only(canary.Overflow))
	told := strings.Join(report.Conclusions, " ")
	if !slices.Contains(kindsOf(report.Findings), canary.WrongAnswer) || strings.Count(told, "Answers are wrong") < 2 {
		t.Fatalf("found %v and concluded %q, want wrong answers in two stretches", kindsOf(report.Findings), told)
	}
	// How closely the edges are found depends on luck, as the tokens run out first.
	for tokens, want := range map[int]bool{1000: false, 4500: true, 29_000: true} {
		within := func(f canary.Fault) bool {
			return f.Lengths.Low < tokens && (f.Lengths.High == 0 || tokens <= f.Lengths.High)
		}
		if got := slices.ContainsFunc(report.State.Faults, within); got != want {
			t.Errorf("%q takes in %d tokens: %t, want %t", told, tokens, got, want)
		}
	}
}

func TestRareNonsenseIsFlagged(t *testing.T) {
	t.Parallel()
	// It strikes five times as often as in the report, to keep the test short.
	engine := instant(t, sim.Config{Window: 4096, Tuning: sim.Tuning{NonsenseRate: 0.35}})
	bed := newBed(t, engine, `schedule: "@every 10m", `+only())
	serve(t, bed, time.Hour)
	engine.SetFaults(sim.Nonsense)
	for range 100 {
		if serve(t, bed, 15*time.Minute); len(unresolved(t, bed, "")) > 0 {
			wantVerdict(t, bed, canary.Suspect)
			return
		}
	}
	t.Errorf("nothing was flagged after %d such replies", engine.Stats().Struck)
}

func TestGuardrailThatStartsIsBlindAndClearsByItself(t *testing.T) {
	t.Parallel()
	for _, guardrail := range []sim.Fault{sim.Guardrail, sim.LongGuardrail} {
		t.Run(string(guardrail), func(t *testing.T) {
			t.Parallel()
			engine := instant(t, sim.Config{Window: window16k})
			bed := newBed(t, engine, often+only(canary.Overflow))
			serve(t, bed, time.Hour)
			engine.SetFaults(guardrail)
			serve(t, bed, 90*time.Minute)
			if cause := wantVerdict(t, bed, canary.Blind).Cause; cause != canary.CauseStockReply {
				t.Errorf("cause = %s, want a stock reply", cause)
			}
			if open := unresolved(t, bed, ""); len(open) != 1 || open[0].Kind != canary.Blindness {
				t.Errorf("incidents = %+v, want one for blindness", open)
			}
			engine.SetFaults()
			serve(t, bed, time.Hour)
			wantVerdict(t, bed, canary.Pass)
			if open := unresolved(t, bed, ""); len(open) > 0 {
				t.Errorf("incidents = %+v, want none", open)
			}
		})
	}
}

func TestBusyPoolPagesWithinFourWindows(t *testing.T) {
	t.Parallel()
	const window = 1 << 18
	engine := instant(t, sim.Config{Window: window, Faults: []sim.Fault{sim.Cloudflare}, Background: 0.5, Mode: sim.Loop})
	bed := newBed(t, engine, "engine: off")
	incident, spent := serveUntil(t, bed, canary.WrongAnswer, time.Minute), 0
	for _, p := range bed.Take().Probes {
		if p.CreatedAt.Before(incident.OpenedAt) && p.Outcome.Status != canary.OverLimit {
			spent += p.Tokens
		}
	}
	if spent > 4*window {
		t.Errorf("it paged after %.1f windows, want at most 4", float64(spent)/window)
	}
}
