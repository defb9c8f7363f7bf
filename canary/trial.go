package canary

import (
	"slices"
)

// addTrial reads one step of f from r. By length, a step is a donor and then the
// trial's probe; otherwise it is a run of the scenario and one plain probe. It
// returns the step's last failing probe, and false if the step showed nothing.
func (s *State) addTrial(f *FollowUp, r Result) (Probe, bool) {
	f.Steps++
	var (
		trial   Trial
		failing Probe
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
			if p.marked() {
				f.Shorter.add(p.Outcome.Answer == Wrong)
			}
			continue
		}
		shown := f.Kind == TruncatedPrompt && s.lostAnEnd(p) ||
			slices.ContainsFunc(r.Findings, func(x Finding) bool { return x.ProbeID == p.ID && f.about(x.Kind) })
		if p.marked() {
			trial.Answers.add(p.Outcome.Answer == Wrong)
		}
		if shown || p.Outcome.Answer == Wrong {
			failing = p
		}
		trial.Shown = trial.Shown || shown
		seen = seen || shown || p.marked() || p.Covers()
	}
	if slices.ContainsFunc(r.Findings, func(x Finding) bool { return x.ProbeID == 0 && f.about(x.Kind) }) {
		trial.Shown, seen = true, true
	}
	// A leak outranks the symptom that led to it, and needs no further proof.
	if i := slices.IndexFunc(r.Findings, func(x Finding) bool { return x.Kind.Verdict() == Leak }); i >= 0 &&
		f.Retest == nil && f.Kind == WrongAnswer {
		f.Kind, f.Confirmed = r.Findings[i].Kind, true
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
	answers, _ := f.odds()
	what, where := "Answers are wrong", "in the "+string(f.Scenario)+" scenario"
	if f.Kind == TruncatedPrompt {
		what = "An end of the prompt is lost"
	}
	if f.Scenario.ByLength() {
		where = "at " + FormatTokens(f.Tokens) + " tokens"
	}
	finding := p.Finding(f.Kind, "%s %s, %d of %d; plain shorter probes between them were right, %d of %d.",
		what, where, answers.Wrong, answers.Total(), f.Shorter.Right, f.Shorter.Total())
	return &finding
}
