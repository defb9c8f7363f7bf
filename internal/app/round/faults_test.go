package round_test

import (
	"slices"
	"strings"
	"testing"

	"crosstalk/canary"
	"crosstalk/internal/sim"
	"crosstalk/internal/testkit/teststore"
	"crosstalk/store"
)

// only switches off every optional scenario but the named ones.
func only(keep ...canary.Scenario) string {
	var off []string
	for _, s := range []canary.Scenario{canary.Overflow, canary.Cancel, canary.Burst, canary.Return, canary.Lookalike, canary.Prefix} {
		if !slices.Contains(keep, s) {
			off = append(off, string(s)+": false")
		}
	}
	return "engine: off, scenarios: {" + strings.Join(off, ", ") + "}"
}

func TestEachFaultIsFoundByItsScenario(t *testing.T) {
	t.Parallel()
	leaks := []canary.Kind{canary.CrossTenantLeak, canary.CrossRequestLeak}
	cases := map[sim.Fault]struct {
		scenario canary.Scenario
		kinds    []canary.Kind
		settings string
	}{
		"cloudflare":             {scenario: canary.Overflow, kinds: leaks},
		"late-write":             {scenario: canary.Cancel, kinds: leaks},
		"expired-lease":          {scenario: canary.Pressure, kinds: leaks, settings: ", intrusive: true"},
		"unfilled-blocks":        {scenario: canary.Cancel, kinds: leaks},
		"bad-restore":            {scenario: canary.Return, kinds: leaks},
		"stale-slot":             {scenario: canary.Burst, kinds: leaks},
		"chunk-race":             {scenario: canary.Recall, kinds: []canary.Kind{canary.AlteredContext}}, // It leaves the question whole.
		"mixed-rows":             {scenario: canary.Burst, kinds: leaks},
		"stale-resume":           {scenario: canary.Pressure, kinds: leaks, settings: ", intrusive: true"},
		"connection-desync":      {scenario: canary.Cancel, kinds: leaks},
		"shared-parser":          {scenario: canary.Burst, kinds: leaks},
		"reply-cache":            {scenario: canary.Lookalike, kinds: leaks},
		"no-owner-check":         {scenario: canary.Ownership, kinds: leaks, settings: ", api: openai-responses"},
		"shared-prefix":          {scenario: canary.Prefix, kinds: []canary.Kind{canary.SharedCache}},
		"dirty-buffer":           {scenario: canary.Burst, kinds: leaks},
		"poisoned-page":          {scenario: canary.Ladder, kinds: []canary.Kind{canary.WrongAnswer}},
		"truncate-keep-head":     {scenario: canary.Overflow, kinds: []canary.Kind{canary.OverLimitAccepted}},
		"truncate-keep-tail":     {scenario: canary.Overflow, kinds: []canary.Kind{canary.OverLimitAccepted}},
		"answer-after-rejection": {scenario: canary.Overflow, kinds: []canary.Kind{canary.AnsweredAfterRejection}},
		"wrong-usage":            {scenario: canary.Ladder, kinds: []canary.Kind{canary.UsageMismatch}},
	}
	for _, fault := range sim.Faults() {
		t.Run(string(fault.Name), func(t *testing.T) {
			t.Parallel()
			c, ok := cases[fault.Name]
			if !ok {
				t.Fatal("no scenario is known to find this fault")
			}
			cfg := sim.Config{Faults: []sim.Fault{fault.Name}, Mode: sim.Copy}
			switch c.scenario {
			case canary.Cancel:
				cfg.PrefillRate = 40_000 // A cancel must land in prefill even on a loaded machine.
			case canary.Pressure, canary.Burst:
				cfg.DecodeRate = 200 // And requests must overlap.
			}
			report := check(t, newSim(t, cfg), only(c.scenario)+c.settings)
			if !slices.ContainsFunc(report.Findings, func(f canary.Finding) bool {
				return f.Scenario == c.scenario && slices.Contains(c.kinds, f.Kind)
			}) {
				t.Errorf("found %v (%s), want one of %v from %s", kindsOf(report.Findings), report.Reason, c.kinds, c.scenario)
			}
			if want := c.kinds[0].Verdict(); report.Verdict != want {
				t.Errorf("verdict = %s, want %s", report.Verdict, want)
			}
		})
	}
}

func TestHealthyEndpointPassesInEveryAPI(t *testing.T) {
	t.Parallel()
	for _, api := range []canary.API{canary.OpenAIChat, canary.OpenAICompletions, canary.OpenAIResponses, canary.Anthropic} {
		t.Run(string(api), func(t *testing.T) {
			t.Parallel()
			report := check(t, instant(t, sim.Config{}), "context_tokens: 32768, intrusive: true, api: "+string(api))
			if report.Verdict != canary.Pass || len(report.Findings) > 0 {
				t.Errorf("verdict = %s (%s) with %v, want a clean pass", report.Verdict, report.Reason, kindsOf(report.Findings))
			}
		})
	}
}

func TestReasoningModelGetsRoomToAnswer(t *testing.T) {
	t.Parallel()
	report := check(t, instant(t, sim.Config{Reasoning: true}), "")
	if report.Verdict != canary.Pass {
		t.Errorf("verdict = %s (%s), want pass", report.Verdict, report.Reason)
	}
}

func TestCloudflareReplayAtRealSize(t *testing.T) {
	t.Parallel()
	const window, pool = 1_048_576, 681_280
	teststore.Each(t, func(t *testing.T, s *store.Store) {
		engine := instant(t, sim.Config{Window: window, Faults: []sim.Fault{sim.Cloudflare}})
		report, err := bedOn(t, s, engine, only(canary.Overflow)).Check(t.Context())
		must(t, err)
		if report.Verdict != canary.Leak || !slices.Contains(kindsOf(report.Findings), canary.CrossTenantLeak) {
			t.Fatalf("verdict = %s with %v, want a cross-tenant leak", report.Verdict, kindsOf(report.Findings))
		}
		spent := 0
		for _, p := range report.Probes {
			if spent += p.Tokens; p.Outcome.Verdict != canary.Pass && p.Purpose == canary.ToAnswer {
				break
			}
		}
		if spent > window*13/10 {
			t.Errorf("the first bad reply took %d tokens, want at most 1.3 windows", spent)
		}
		fault := report.State.Faults[0]
		if fault.Kind != canary.CrossTenantLeak {
			t.Errorf("the fault is called %s, want its worst kind", fault.Kind)
		}
		if clean, faulty := fault.Lengths.Low, fault.Tokens[0]; clean > pool*1005/1000 || faulty < pool*995/1000 || faulty-clean > window/50 {
			t.Errorf("boundary = %d to %d, want 2%% of the window around %d", clean, faulty, pool)
		}
	})
}

func TestHealthyMillionTokenTargetPassesWithinThreeWindows(t *testing.T) {
	t.Parallel()
	const window = 1_048_576
	teststore.Each(t, func(t *testing.T, s *store.Store) {
		engine := instant(t, sim.Config{Window: window})
		report, err := bedOn(t, s, engine, "").Check(t.Context())
		must(t, err)
		if report.Verdict != canary.Pass {
			t.Errorf("verdict = %s (%s), want pass", report.Verdict, report.Reason)
		}
		if accepted := engine.Stats().PromptTokens; accepted > 3*window {
			t.Errorf("accepted %d tokens, want at most three windows", accepted)
		}
		longest := 0
		for _, p := range report.Probes {
			stored, err := s.Probe(t.Context(), p.ID)
			must(t, err)
			if stored.Outcome.Status != p.Outcome.Status || stored.Outcome.Status == canary.Answered && stored.Outcome.RequestID == "" {
				t.Fatalf("probe %d is stored as %+v", p.ID, stored.Outcome)
			}
			longest = max(longest, stored.Outcome.Usage.Prompt)
		}
		if longest < window*985/1000 {
			t.Errorf("the longest answered prompt had %d tokens, want 99%% of the window", longest)
		}
	})
}

func TestBusyPoolPagesWithoutAMarker(t *testing.T) {
	t.Parallel()
	report := check(t, instant(t, sim.Config{Faults: []sim.Fault{sim.Cloudflare}, Background: 0.95, Mode: sim.Loop}), only(canary.Overflow))
	if got := kindsOf(report.Findings); !slices.Equal(got, []canary.Kind{canary.WrongAnswer}) {
		t.Fatalf("found %v, want only wrong_answer", got)
	}
	if len(report.Conclusions) != 1 || !strings.HasPrefix(report.Conclusions[0], "Answers are wrong from between 2") {
		t.Errorf("conclusions = %q, want the boundary near 21k", report.Conclusions)
	}
}

func TestEngineReadingFindsTheGapAndTheVersion(t *testing.T) {
	t.Parallel()
	report := check(t, instant(t, sim.Config{Faults: []sim.Fault{sim.Cloudflare}}), lengthsOnly)
	for _, kind := range []canary.Kind{canary.CapacityMismatch, canary.UnsafeVersion} {
		if !slices.Contains(kindsOf(report.Findings), kind) {
			t.Errorf("found %v, want %s among them", kindsOf(report.Findings), kind)
		}
	}
	pool := report.State.Engine.Pool()
	if !slices.ContainsFunc(report.Probes, func(p canary.Probe) bool { return p.Tokens == pool+pool/20 }) {
		t.Errorf("no probe was aimed just above the pool of %d", pool)
	}
}

func TestPinnedBackendIsNamed(t *testing.T) {
	t.Parallel()
	engine := instant(t, sim.Config{Window: 8192, Faults: []sim.Fault{sim.Cloudflare}, Backends: 3, FaultyBackends: []int{2}})
	report := check(t, engine, only(canary.Overflow)+`, backend_header: X-Backend, backends: [
		{name: backend-0, headers: {X-Backend: "0"}}, {name: backend-1, headers: {X-Backend: "1"}}, {name: backend-2, headers: {X-Backend: "2"}}]`)
	if len(report.Findings) == 0 || len(report.State.Backends) != 3 {
		t.Fatalf("%d findings and %d backends seen, want some and 3", len(report.Findings), len(report.State.Backends))
	}
	for _, f := range report.Findings {
		if f.Backend != "backend-2" {
			t.Errorf("%s names backend %q, want backend-2", f.Kind, f.Backend)
		}
	}
	if len(report.Conclusions) == 0 || !strings.Contains(report.Conclusions[0], "on backend backend-2") {
		t.Errorf("conclusions = %q, want the backend named", report.Conclusions)
	}
}

func TestAcceptedSharingPassesAndIsListed(t *testing.T) {
	t.Parallel()
	report := check(t, instant(t, sim.Config{Faults: []sim.Fault{"shared-prefix"}}), only(canary.Prefix)+", shared_cache_accepted: true")
	if report.Verdict != canary.Pass || !strings.Contains(report.State.Untested["prefix"], "shared across tenants") {
		t.Errorf("verdict = %s, untested = %v", report.Verdict, report.State.Untested)
	}
}
