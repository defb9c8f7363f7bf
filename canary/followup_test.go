package canary

import (
	"math/rand/v2"
	"slices"
	"testing"
)

// follow gives a wrong answer at 99% of the window, and plays its follow-up
// against a model that answers rightly when right says so.
func follow(right func(tokens int) bool) (s *State, finding *Finding, spent int) {
	s = planned()
	r := ladder(testWindow/2, noon)
	r.Probes = append(r.Probes, answered("alpha", testWindow*99/100, false))
	s.Fold(testTarget, r, noon)
	for f, ok := s.NextFollowUp(noon); ok; f, ok = s.NextFollowUp(noon) {
		tokens := f.NextTokens(testWindow)
		donor := f.DonorTokens(tokens)
		spent += tokens + donor
		step := Result{Probes: []Probe{answered("bravo", donor, right(donor)), answered("alpha", tokens, right(tokens))}}
		if found, _ := s.Advance(f, step, noon); found != nil {
			finding = found
		}
	}
	return s, finding, spent
}

func TestBoundaryIsLocatedWithinItsBudget(t *testing.T) {
	t.Parallel()
	for _, pool := range []int{540_000, 681_280, 800_000, 950_000} {
		s, finding, spent := follow(func(tokens int) bool { return tokens <= pool })
		if finding == nil || finding.Kind != WrongAnswer || len(s.Faults) != 1 {
			t.Fatalf("pool %d: finding = %v, faults = %v", pool, finding, s.Faults)
		}
		f := s.Faults[0]
		if f.Lengths.Low > pool || f.Tokens[0] <= pool || f.Tokens[0]-f.Lengths.Low > testWindow/50 || spent > 15*testWindow {
			t.Errorf("pool %d: %q for %d tokens", pool, f.Conclusion, spent)
		}
		if !s.Holds(Ladder, pool+1, "") || !s.Holds(Overflow, testWindow+1, "") || s.Holds(Ladder, pool*9/10, "") {
			t.Errorf("pool %d: the hold covers %v", pool, f.Lengths)
		}
	}
}

func TestOneFumbleDoesNotMisplaceTheBoundary(t *testing.T) {
	t.Parallel()
	const pool = 681_280
	fumbled := false
	s, _, _ := follow(func(tokens int) bool {
		if tokens > 600_000 && tokens <= pool && !fumbled {
			fumbled = true
			return false
		}
		return tokens <= pool
	})
	if f := s.Faults[0]; !fumbled || f.Lengths.Low > pool || f.Tokens[0] <= pool {
		t.Errorf("%q does not hold %d", f.Conclusion, pool)
	}
}

func TestFumblesAreNeverConfirmed(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		if _, finding, _ := follow(func(int) bool { return random.Float64() > 0.05 }); finding != nil && finding.Kind.Grave() {
			t.Fatalf("a model that fumbles one time in twenty gave %q", finding.Summary)
		}
	}
}

func TestModelThatAnswersNothingIsNotPagedFor(t *testing.T) {
	t.Parallel()
	if _, finding, _ := follow(func(int) bool { return false }); finding != nil {
		t.Errorf("got %q, though no shorter probe succeeded", finding.Summary)
	}
}

func TestRetestRunsLongerForARarerFault(t *testing.T) {
	t.Parallel()
	for failures, want := range map[Tally]int{{Wrong: 8}: 3, {}: 5, {Right: 20}: 65} {
		s := planned()
		s.Note(answered("alpha", 1000, false).Finding(CrossTenantLeak, "leak"))
		s.Faults = []Fault{{Kind: CrossTenantLeak, Scenario: Ladder, Tokens: []int{1000}, Failures: failures, Held: true}}
		s.Retest(CrossTenantLeak)
		trials, result := 0, RetestResult("")
		for f, ok := s.NextFollowUp(noon); ok; f, ok = s.NextFollowUp(noon) {
			trials++
			if _, c := s.Advance(f, Result{Probes: []Probe{answered("bravo", 500, true), answered("alpha", 1000, true)}}, noon); c != nil {
				result = c.Retest
			}
		}
		if trials != want || result != RetestPassed || s.Holds(Ladder, 1000, "") {
			t.Errorf("after %v: %s in %d trials, want a pass in %d, and the hold lifted", failures, result, trials, want)
		}
	}
}

func TestScenarioFailuresAreWeighedAgainstTwins(t *testing.T) {
	t.Parallel()
	burst := func(wrong int) (probes []Probe) {
		for i := range 40 {
			p := answered("alpha", 1000+i, i >= wrong)
			p.Scenario = Burst
			probes = append(probes, p)
		}
		return probes
	}
	for name, c := range map[string]struct {
		wrong      int
		twinsRight bool
		want       Kind
	}{
		"many wrong, and right when alone": {12, true, WrongAnswer},
		"some wrong, and right when alone": {4, true, UnsteadyAnswers},
		"wrong when alone too":             {12, false, ""},
	} {
		s := planned()
		for range 8 {
			s.Fold(testTarget, ladder(shortTokens, noon), noon)
		}
		first := ladder(shortTokens, noon)
		first.Probes = append(first.Probes, burst(c.wrong)...)
		s.Fold(testTarget, first, noon)
		var got Kind
		for f, ok := s.NextFollowUp(noon); ok; f, ok = s.NextFollowUp(noon) {
			var step Result
			for range 8 {
				step.Probes = append(step.Probes, answered("alpha", 256, true))
			}
			step.Probes = append(step.Probes, burst(c.wrong)...)
			for range 4 {
				step.Probes = append(step.Probes, answered("alpha", 1000, c.twinsRight))
			}
			if finding, _ := s.Advance(f, step, noon); finding != nil {
				got = finding.Kind
			}
		}
		if got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestRelapseAfterAPassedRetestIsFollowedAgain(t *testing.T) {
	t.Parallel()
	s, _, _ := follow(func(tokens int) bool { return tokens <= 681_280 })
	s.Faults[0].Held = false
	s.Fold(testTarget, Result{Kind: DeepRound, Probes: []Probe{answered("alpha", 900_000, false)}}, noon)
	if f, ok := s.NextFollowUp(noon); !ok || f.Tokens != 900_000 {
		t.Errorf("next follow-up = %+v, %v; want one at 900k", f, ok)
	}
}

func TestLeakPastTheWindowIsHeld(t *testing.T) {
	t.Parallel()
	leaking := func() Result {
		p := answered("alpha", testWindow+20_000, false)
		p.Scenario, p.Purpose, p.Outcome.Answer, p.Outcome.Verdict = Overflow, ToBeRejected, "", Leak
		return Result{Probes: []Probe{answered("bravo", 1000, true), p}, Findings: []Finding{p.Finding(CrossTenantLeak, "leak")}}
	}
	s := planned()
	s.Note(leaking().Findings[0])
	s.Fold(testTarget, leaking(), noon)
	for f, ok := s.NextFollowUp(noon); ok; f, ok = s.NextFollowUp(noon) {
		s.Advance(f, leaking(), noon)
	}
	if !s.Holds(Overflow, testWindow+1, "") || s.Holds(Overflow, testWindow, "") {
		t.Errorf("faults = %+v, want a hold on what is past the window alone", s.Faults)
	}
}

func TestWrongAnswerThatCannotBeRepeatedIsBlind(t *testing.T) {
	t.Parallel()
	s, r := planned(), ladder(testWindow, noon)
	r.Probes = append(r.Probes, answered("alpha", 900_000, false))
	s.Fold(testTarget, r, noon)
	f, _ := s.NextFollowUp(noon)
	s.Advance(f, Result{BrokeUntil: noon.AddDate(0, 0, 1)}, noon)
	wantStanding(t, s, noon, Blind)
}

func TestRetestKeepsTheWayThatFailed(t *testing.T) {
	t.Parallel()
	s, p := planned(), answered("alpha", 900_000, false)
	p.Delivery.Stream = true
	r := Result{Kind: DeepRound, Probes: []Probe{p}, Findings: []Finding{p.Finding(CrossTenantLeak, "leak")}}
	s.Note(r.Findings[0])
	s.Fold(testTarget, r, noon)
	s.Retest(CrossTenantLeak)
	if f, _ := s.NextFollowUp(noon); f.Retest == nil || !f.Stream || f.Tenant != "alpha" {
		t.Errorf("retest = %+v, want alpha's, streamed", f)
	}
}

func TestRetestCountsForTheTwinsThatItTests(t *testing.T) {
	t.Parallel()
	s, _, _ := follow(func(tokens int) bool { return tokens <= 681_280 })
	leak := func(kind Kind, scenario Scenario) {
		f := answered("alpha", 900_000, false).Finding(kind, "leak")
		f.Scenario = scenario
		s.Note(f)
	}
	retest := func(meanwhile func()) (c *Conclusion) {
		s.Retest(WrongAnswer)
		meanwhile()
		for f, ok := s.NextFollowUp(noon); ok; f, ok = s.NextFollowUp(noon) {
			_, c = s.Advance(f, Result{Probes: []Probe{answered("bravo", 500, true), answered("alpha", f.NextTokens(testWindow), true)}}, noon)
		}
		return c
	}
	leak(CrossTenantLeak, Ladder)
	leak(CrossRequestLeak, Burst) // No trial of a long prompt repeats this one.
	if c := retest(func() {}); c.Retest != RetestPassed || !slices.Equal(c.Kinds, []Kind{WrongAnswer, CrossTenantLeak}) {
		t.Errorf("conclusion = %+v, want a pass for the two kinds seen in long prompts", c)
	}
	if c := retest(func() { leak(CrossTenantLeak, Ladder) }); !slices.Equal(c.Kinds, []Kind{WrongAnswer}) {
		t.Errorf("conclusion = %+v, want none for a twin that was seen again meanwhile", c)
	}
}
