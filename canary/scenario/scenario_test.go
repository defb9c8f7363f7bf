package scenario

import (
	"context"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"crosstalk/canary"
)

const testWindow = 1 << 20

// stage answers every probe rightly, and then lets a test change the result.
type stage struct {
	rehearsal
	change   func(Step, *Result)
	sent     []Step
	findings []canary.Finding
	engine   canary.Engine
}

func (s *stage) Engine(context.Context, canary.EngineKind) (canary.Engine, error) {
	return s.engine, nil
}

func (s *stage) Send(ctx context.Context, width int, steps []Step) []Result {
	results := s.rehearsal.Send(ctx, width, steps)
	for i, step := range steps {
		if s.sent = append(s.sent, step); s.change != nil {
			s.change(step, &results[i])
		}
	}
	return results
}

func (s *stage) Report(_ context.Context, f canary.Finding) { s.findings = append(s.findings, f) }

func newRun(s *stage, turn int) *Run {
	state := &canary.State{Window: testWindow}
	for _, bytes := range []int{1000, 8000, 400_000} {
		state.Calibration.Learn(bytes, bytes/4)
	}
	return &Run{
		Target: canary.Target{Tenants: []canary.Tenant{{Name: "alpha"}, {Name: "bravo"}}, Caps: canary.Caps{Concurrency: 16}},
		State:  state, Sender: s, Turn: turn, Rand: rand.New(rand.NewPCG(uint64(turn), 0)), Now: time.Now,
	}
}

func TestRungsShiftUntilNoStretchIsUntried(t *testing.T) {
	t.Parallel()
	lengths, edges := []int{testWindow / 2}, map[[2]any]bool{}
	for turn := range 13 {
		s := &stage{}
		r := newRun(s, turn)
		r.Cover(t.Context(), Cells(r.Target, testWindow))
		for _, step := range s.sent {
			if step.Tokens > testWindow/2 && step.Tokens <= testWindow {
				lengths = append(lengths, step.Tokens)
			}
			if step.Tokens == testWindow*99/100 {
				edges[[2]any{step.Tenant.Name, step.Delivery.Stream}] = true
			}
		}
	}
	slices.Sort(lengths)
	for i := 1; i < len(lengths); i++ {
		if gap := lengths[i] - lengths[i-1]; gap > testWindow*7/100 {
			t.Errorf("nothing was tried between %d and %d", lengths[i-1], lengths[i])
		}
	}
	if len(edges) != 4 {
		t.Errorf("the edge was probed as %v, want each tenant streamed and not", edges)
	}
}

func TestTimingTestTellsASharedCacheFromNoise(t *testing.T) {
	t.Parallel()
	for _, shared := range []bool{true, false} {
		for turn := range 20 {
			noise, seen := rand.New(rand.NewPCG(uint64(turn), 7)), map[uint64]string{}
			s := &stage{change: func(step Step, p *Result) {
				p.Outcome.FirstToken = 200*time.Millisecond + time.Duration(noise.ExpFloat64()*float64(60*time.Millisecond))
				if by := seen[step.Prompt.SharedSeed]; by == step.Tenant.Name || shared && by != "" {
					p.Outcome.FirstToken -= 150 * time.Millisecond
				}
				seen[step.Prompt.SharedSeed] = step.Tenant.Name
			}}
			r := newRun(s, turn)
			r.Target.PrefixTiming = true
			if r.prefix(t.Context()); len(s.findings) > 0 != shared {
				t.Errorf("shared = %v, turn %d: %d findings", shared, turn, len(s.findings))
			}
		}
	}
}

func TestPrefixTestSaysWhenItWasVacuous(t *testing.T) {
	t.Parallel()
	r := newRun(&stage{}, 0)
	if r.prefix(t.Context()); r.StillUntested(nil)["prefix"] == "" {
		t.Error("no tenant hit its own prefix, and the test is not listed as untested")
	}
}

func TestIdenticalPromptsShowOnlyARealCache(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		answer func(Step, *rand.Rand) byte
		found  bool
	}{
		"a cache keyed on the body": {func(s Step, _ *rand.Rand) byte { return byte(s.Prompt.Seed) + byte(s.Delivery.ReplyTokens) }, true},
		"a model that never varies": {func(s Step, _ *rand.Rand) byte { return byte(s.Prompt.Seed) }, false},
		"a model with two answers":  {func(_ Step, r *rand.Rand) byte { return byte(r.IntN(2)) }, false},
	} {
		for turn := range 200 {
			random := rand.New(rand.NewPCG(uint64(turn), 7))
			s := &stage{change: func(step Step, p *Result) {
				p.AnswerSum[0], p.AnswerBytes, p.Outcome.ReplyID = c.answer(step, random), 60, ""
			}}
			if newRun(s, turn).lookalike(t.Context()); len(s.findings) > 0 != c.found {
				t.Fatalf("%s: %d findings", name, len(s.findings))
			}
		}
	}
}

func TestWorkerThatTellsTooLittleIsListedAsUntested(t *testing.T) {
	t.Parallel()
	for want, decode := range map[string]canary.Worker{
		"": {Role: "decode", Version: "0.5.22", Pool: testWindow},
		"the KV pool of some workers, which do not tell it": {Role: "decode", Version: "0.5.22"},
		"the version of some workers, which do not tell it": {Role: "decode", Pool: testWindow},
	} {
		prefill := canary.Worker{Role: "prefill", Version: "0.5.22", Pool: testWindow}
		r := newRun(&stage{engine: canary.Engine{Kind: canary.SGLang, Workers: []canary.Worker{prefill, decode}}}, 0)
		r.Target.Engine = canary.EngineAuto
		if r.capacity(t.Context(), true); r.StillUntested(nil)["capacity"] != want {
			t.Errorf("untested = %q, want %q", r.StillUntested(nil)["capacity"], want)
		}
	}
}

func TestALockedRouterIsListedAsUntested(t *testing.T) {
	t.Parallel()
	prefill := canary.Worker{Role: "prefill", Version: "0.5.22", Pool: testWindow}
	r := newRun(&stage{engine: canary.Engine{Kind: canary.SGLang, Workers: []canary.Worker{prefill}, Router: canary.Router{Locked: true}}}, 0)
	r.Target.Engine = canary.EngineAuto
	r.capacity(t.Context(), true)
	if got := r.StillUntested(nil)["capacity"]; !strings.Contains(got, "set engine_key") {
		t.Errorf("untested = %q", got)
	}
}

func TestADroppedSaltIsNamedOnlyWhereItIsReliedOn(t *testing.T) {
	t.Parallel()
	for _, tc := range []struct {
		api         canary.API
		field       string
		drops, want bool
	}{
		{canary.OpenAIChat, "cache_salt", true, true},
		{canary.OpenAIChat, "cache_salt", false, false},
		{canary.OpenAIChat, "priority", true, false},
		{canary.OpenAICompletions, "cache_salt", true, false},
	} {
		r := newRun(&stage{}, 0)
		r.Target.API, r.State.Engine.Router.DropsSalt = tc.api, tc.drops
		r.Target.Tenants = []canary.Tenant{{Name: "alpha", Body: map[string]canary.Secret{tc.field: `"a"`}}, {Name: "bravo"}}
		r.prefix(t.Context())
		if got := r.StillUntested(nil)["prefix"]; strings.Contains(got, "drops cache_salt") != tc.want {
			t.Errorf("%+v: untested = %q", tc, got)
		}
	}
}

func TestShortRoundsGoShortestFirstAndThenToAShortPrompt(t *testing.T) {
	t.Parallel()
	for turn := range 8 {
		s := &stage{}
		newRun(s, turn).Cover(t.Context(), nil)
		last := slices.IndexFunc(s.sent, func(step Step) bool { return step.Scenario == canary.Control })
		control := s.sent[last]
		ladder := slices.DeleteFunc(s.sent[:last], func(step Step) bool { return step.Purpose == canary.ToListen })
		if !slices.IsSortedFunc(ladder, func(a, b Step) int { return a.Tokens - b.Tokens }) || control.Tokens*4 > ladder[len(ladder)-1].Tokens {
			t.Errorf("turn %d sent %+v", turn, s.sent)
		}
	}
}

func TestEachListenerOfAShortRoundFollowsAStrangersMarker(t *testing.T) {
	t.Parallel()
	for turn := range 8 {
		s, listening := &stage{}, map[string]bool{}
		newRun(s, turn).Cover(t.Context(), nil)
		for i, step := range s.sent {
			if step.Purpose == canary.ToListen && s.sent[i-1].HasMarker() && s.sent[i-1].Tenant.Name != step.Tenant.Name {
				listening[step.Tenant.Name] = true
			}
		}
		if len(listening) != 2 {
			t.Errorf("in turn %d only %v listened after a stranger's marker", turn, listening)
		}
	}
}

func TestTenantsTakeTurnsAtALeakWithinOneTenant(t *testing.T) {
	t.Parallel()
	for kind, want := range map[canary.Kind][]string{
		canary.CrossRequestLeak: {"bravo", "alpha", "bravo"},
		canary.CrossTenantLeak:  {"alpha", "alpha", "alpha"},
	} {
		var receivers []string
		for steps := range 3 {
			s := &stage{}
			newRun(s, 0).Trial(t.Context(), canary.FollowUp{Kind: kind, Scenario: canary.Ladder, Tokens: 9000, Tenant: "alpha", Steps: steps})
			receivers = append(receivers, s.sent[1].Tenant.Name)
		}
		if !slices.Equal(receivers, want) {
			t.Errorf("%s: receivers = %v, want %v", kind, receivers, want)
		}
	}
}

func TestOneBackendsEdgeDoesNotCoverAnothers(t *testing.T) {
	t.Parallel()
	r := newRun(&stage{change: func(step Step, p *Result) {
		if step.Scenario == canary.Overflow && step.Backend.Name == "b" {
			p.Outcome = canary.Outcome{Verdict: canary.Blind, Receipt: canary.Receipt{Status: canary.ServerError}}
		}
	}}, 0)
	r.Target.Backends = []canary.Backend{{Name: "a"}, {Name: "b"}}
	r.underWindow(t.Context())
	if got, want := r.Unreached(), canary.KeyOf(canary.Overflow, canary.BandOf(testWindow, testWindow)); !slices.Equal(got, []canary.CellKey{want}) {
		t.Errorf("unreached = %v, want %v", got, want)
	}
}

func TestEveryScenarioSendsProbesAndHasDecisiveSteps(t *testing.T) {
	t.Parallel()
	s := &stage{}
	r := newRun(s, 0)
	r.Target.API, r.Target.Intrusive = canary.OpenAIResponses, true
	r.Cover(t.Context(), Cells(r.Target, testWindow))
	r.Target.API, r.Target.Application = canary.HTTP, &canary.Application{
		Request: canary.AppStep{Uses: []string{canary.ConversationValue}}, Setup: []canary.AppStep{{Uses: []string{canary.DocumentValue}}},
	}
	r.Cover(t.Context(), Cells(r.Target, testWindow))
	for _, name := range canary.Scenarios() {
		sent := slices.DeleteFunc(slices.Clone(s.sent), func(step Step) bool { return step.Scenario != name })
		if info := name.Info(); info.Probeless != (len(sent) == 0) {
			t.Errorf("%s sent %d probes", name, len(sent))
		} else if !info.InShortRounds && !slices.ContainsFunc(sent, func(step Step) bool { return step.Role == canary.AsReceiver }) {
			t.Errorf("%s has no receiver, so it would be clean whatever became of its steps", name)
		}
	}
}
