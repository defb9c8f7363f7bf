package canary

import (
	"slices"
	"testing"
	"time"
)

func wantStanding(t *testing.T, s *State, now time.Time, want Verdict) {
	t.Helper()
	if got := s.Standing(now); got.Verdict != want {
		t.Fatalf("verdict = %s (%s), want %s", got.Verdict, got.Reason, want)
	}
}

func TestPassNeedsEveryBandAndTwoTenants(t *testing.T) {
	t.Parallel()
	s := planned()
	s.Fold(testTarget, ladder(shortTokens, noon), noon)
	wantStanding(t, s, noon, Blind)

	s = planned()
	alone := ladder(testWindow, noon)
	alone.Probes = slices.DeleteFunc(alone.Probes, func(p Probe) bool { return p.Tenant != "alpha" })
	s.Fold(testTarget, alone, noon)
	wantStanding(t, s, noon, Blind)

	s.Fold(testTarget, ladder(shortTokens, noon), noon)
	wantStanding(t, s, noon, Pass)
	wantStanding(t, s, noon.Add(3*time.Hour), Blind)
}

func TestOnlyCleanProbesInItsBandClearASuspicion(t *testing.T) {
	t.Parallel()
	s := planned()
	s.Fold(testTarget, ladder(testWindow, noon), noon)
	s.Note(answered("alpha", 700_000, true).Finding(UsageMismatch, "off"))
	now := noon
	play := func(rounds, longest int) {
		for range rounds {
			now = now.Add(time.Minute)
			s.Fold(testTarget, ladder(longest, now), now)
		}
	}
	play(10, testWindow/2)
	wantStanding(t, s, now, Suspect)
	play(2, testWindow)
	wantStanding(t, s, now, Suspect)
	play(1, testWindow)
	wantStanding(t, s, now, Pass)
}

func TestResolvedLeakIsBlindUntilItsBandIsClean(t *testing.T) {
	t.Parallel()
	s := planned()
	s.Fold(testTarget, ladder(testWindow, noon), noon.Add(-time.Minute))
	s.Note(answered("alpha", 700_000, false).Finding(CrossTenantLeak, "leak"))
	s.Accept(CrossTenantLeak, noon.Add(time.Hour))
	wantStanding(t, s, noon, Leak)
	s.Release(CrossTenantLeak)
	wantStanding(t, s, noon, Blind)
	later := noon.Add(time.Minute)
	r := ladder(testWindow, later)
	s.Fold(testTarget, r, later)
	wantStanding(t, s, later, Blind) // Other lengths of its band say nothing of 700k.
	r.Rechecked = []CellKey{KeyOf(Ladder, BandOf(700_000, testWindow))}
	s.Fold(testTarget, r, later)
	wantStanding(t, s, later, Pass)
}

func TestBlindnessAlertsOnlyWhenItLasts(t *testing.T) {
	t.Parallel()
	s := planned()
	s.Fold(testTarget, ladder(testWindow, noon), noon)
	review := func(minute int, trouble string) (*Finding, time.Time) {
		s.Trouble = trouble
		return s.Review("prod", noon.Add(time.Duration(minute)*time.Minute))
	}
	review(0, "down")
	if f, _ := review(2, ""); f != nil || len(s.StandingKinds()) > 0 {
		t.Fatal("a blip opened an incident")
	}
	review(10, "down")
	if f, alertAt := review(15, "down"); f == nil || !alertAt.Equal(noon.Add(25*time.Minute)) {
		t.Fatalf("finding = %v, due %v; want one, due 15 minutes after it began", f, alertAt)
	}
	review(30, "")
	if f, _ := review(35, "down"); f != nil || len(s.StandingKinds()) != 1 {
		t.Fatal("the incident flapped")
	}
	review(40, "")
	if review(56, ""); len(s.StandingKinds()) > 0 {
		t.Error("the incident did not clear")
	}
}

func TestDropFromTheRecordIsAFinding(t *testing.T) {
	t.Parallel()
	s := planned()
	var findings []Finding
	for i := range 200 {
		r := ladder(512, noon)
		r.Probes[0] = answered("alpha", 512, i%10 != 0) // One answer in twenty is wrong.
		findings = append(findings, s.Fold(testTarget, r, noon)...)
	}
	if len(findings) > 0 {
		t.Fatalf("steady fumbling gave %q", findings[0].Summary)
	}
	record := s.Cells[0].Answers.Record
	for range 100 {
		r := ladder(512, noon)
		r.Probes[0] = answered("alpha", 512, false) // Now every other one is.
		findings = append(findings, s.Fold(testTarget, r, noon)...)
	}
	if len(findings) != 1 || findings[0].Kind != WrongAnswer {
		t.Fatalf("findings = %v, want one wrong_answer", findings)
	}
	if after := s.Cells[0].Answers.Record; after.Wrong > record.Wrong+2 {
		t.Errorf("the record went from %v to %v while the band was suspect", record, after)
	}
}

func TestOneBadBackendAmongManyIsNamed(t *testing.T) {
	t.Parallel()
	s := planned()
	var findings []Finding
	for i := range 30 * 12 {
		backend := string(rune('A' + i%30))
		p := answered("alpha", 512, backend != "H")
		p.Outcome.Backend = backend
		findings = append(findings, s.Fold(testTarget, Result{Kind: ShortRound, Probes: []Probe{p}}, noon)...)
	}
	if len(findings) != 1 || findings[0].Backend != "H" {
		t.Errorf("findings = %v, want one that names backend H", findings)
	}
}

func TestRolloutEndsDeepCoverage(t *testing.T) {
	t.Parallel()
	s := planned()
	s.Fold(testTarget, ladder(testWindow, noon), noon)
	later := noon.Add(time.Minute)
	for _, version := range []string{"1", "2", "2"} {
		s.NoteEngine(Engine{Kind: VLLM, Workers: []Worker{{Version: version}}}, later)
	}
	s.Fold(testTarget, ladder(shortTokens, later), later)
	wantStanding(t, s, later, Blind)
	s.Fold(testTarget, ladder(testWindow, later), later)
	wantStanding(t, s, later, Pass)
}

func TestResolvingALeakDoesNotAlertAsBlind(t *testing.T) {
	t.Parallel()
	s := planned()
	s.Fold(testTarget, ladder(testWindow, noon), noon)
	wrong, leaked := answered("alpha", 900_000, false), answered("alpha", 400_000, false)
	r := Result{
		Kind: DeepRound, Probes: []Probe{wrong, leaked}, Findings: []Finding{leaked.Finding(CrossTenantLeak, "leak")},
		Troubles: map[CellKey]string{KeyOf(Ladder, wrong.Band): "wrong"},
	}
	s.Note(r.Findings[0])
	s.Fold(testTarget, r, noon.Add(time.Second))
	s.FollowUps = nil
	s.Release(CrossTenantLeak)
	s.Review("prod", noon.Add(time.Minute))
	if f, _ := s.Review("prod", noon.Add(time.Hour)); f != nil {
		t.Errorf("got %q", f.Summary)
	}
	wantStanding(t, s, noon.Add(time.Hour), Blind)
}

func TestRoundThatBeganBeforeARolloutDoesNotCoverIt(t *testing.T) {
	t.Parallel()
	s, ended := planned(), noon.Add(2*time.Minute)
	s.RolloutAt = noon.Add(time.Minute)
	s.Fold(testTarget, ladder(testWindow, noon), ended)
	if got := s.Standing(ended); got.Verdict != Blind {
		t.Errorf("verdict = %s (%s), want blind since the rollout", got.Verdict, got.Reason)
	}
	s.Fold(testTarget, ladder(testWindow, ended), ended)
	s.Fold(testTarget, ladder(testWindow, noon), ended) // A slower one takes nothing away.
	wantStanding(t, s, ended, Pass)
}
