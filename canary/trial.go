package canary

import (
	"fmt"
	"slices"
	"time"
)

// addTrial reads one step of f from r. By length, a step is a donor and then the
// trial's probe; otherwise it is plain probes, the scenario, and then twins. It
// returns the step's last failing probe, and false if the step showed nothing.
func (s *State) addTrial(f *FollowUp, r Result) (Probe, bool) {
	f.Steps++
	var (
		trial   Trial
		failing Probe
		began   bool
		seen    = slices.Contains(r.Checked, f.Scenario)
	)
	for i, p := range r.Probes {
		if p.Outcome.Status != OverLimit && p.Outcome.Status != Unsent {
			f.Spent += p.Tokens
		}
		inTrial := p.Scenario == f.Scenario
		if f.Scenario.ByLength() {
			inTrial = i == len(r.Probes)-1 && i > 0
			trial.Tokens, trial.Backend = p.Tokens, p.Backend()
		}
		if !inTrial {
			if p.Marked() && (began || f.Scenario.ByLength()) {
				f.Between.add(p.Outcome.Answer == Wrong)
			} else if p.Marked() {
				f.Baseline.add(p.Outcome.Answer == Wrong)
			}
			continue
		}
		began = true
		shown := f.Kind == TruncatedPrompt && s.lostAnEnd(p) ||
			slices.ContainsFunc(r.Findings, func(x Finding) bool { return x.ProbeID == p.ID && f.about(x.Kind) })
		if p.Marked() {
			trial.Answers.add(p.Outcome.Answer == Wrong)
		}
		if shown || p.Outcome.Answer == Wrong {
			failing = p
		}
		trial.Shown = trial.Shown || shown
		seen = seen || shown || p.Marked() || p.Covers()
	}
	if slices.ContainsFunc(r.Findings, func(x Finding) bool { return x.ProbeID == 0 && f.about(x.Kind) }) {
		trial.Shown, seen = true, true
	}
	// A leak outranks the wrong answers or the lesser leak that led to it, and needs no further proof.
	for _, x := range r.Findings {
		if x.Kind.Verdict() == Leak && f.Retest == nil && f.Kind.Grave() && kindRank(x.Kind) < kindRank(f.Kind) {
			f.Kind, f.Confirmed = x.Kind, true
		}
	}
	if !seen {
		f.Voids++
		return failing, false
	}
	f.Voids, f.Trials = 0, append(slices.Clip(f.Trials), trial)
	return failing, true
}

// about reports whether a finding of that kind is the trouble that f follows.
func (f FollowUp) about(kind Kind) bool {
	foreign := kind.Verdict() == Leak || kind == MarkerFragment
	return kind == f.Kind || foreign && (f.Kind.Grave() || f.Kind == MarkerFragment)
}

// finding reports the symptom that f has just proven, with p as its evidence.
func (f FollowUp) finding(p Probe) *Finding {
	answers, _ := f.odds(f.fumbleRate())
	between := "the same kinds of prompt, sent alone,"
	if f.Scenario.ByLength() {
		between = "shorter probes between them"
	}
	finding := p.Finding(f.Kind, "%s %s, %d of %d; %s were right, %d of %d.",
		symptomOf(f.Kind), f.where(), answers.Wrong, answers.Total(), between, f.Between.Right, f.Between.Total())
	return &finding
}

// unsteadyFinding reports wrong answers that are neither proven nor chance. No
// one probe is its evidence; p only names the target and the round.
func (f FollowUp) unsteadyFinding(p Probe, answers Tally, now time.Time) *Finding {
	return &Finding{
		Kind: UnsteadyAnswers, Target: p.Target, At: now, RoundID: p.RoundID, Scenario: f.Scenario, Band: f.Band, Tokens: f.Tokens,
		Summary: fmt.Sprintf("Answers were wrong %s %s, against %s elsewhere: too often for chance, and too seldom to page.",
			answers.wrongOf(), f.where(), f.Baseline.plus(f.Between).wrongOf()),
	}
}

func (f FollowUp) where() string {
	if f.Scenario.ByLength() {
		return "at " + FormatTokens(f.Tokens) + " tokens"
	}
	return "in the " + string(f.Scenario) + " scenario"
}
