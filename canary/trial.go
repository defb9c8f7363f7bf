package canary

import (
	"fmt"
	"slices"
	"time"
)

// addTrial reads one step of f from r, and reports whether it showed anything. By
// length, a step is a donor, the trial's probe and any comparisons. Otherwise it
// is plain probes, the scenario, and then twins.
func (s *State) addTrial(f *FollowUp, r Result) bool {
	f.Steps++
	var trial Trial
	began, seen := false, slices.Contains(r.Checked, f.Scenario)
	for i, p := range r.Probes {
		if _, refused := p.Doubt(); !refused && p.Outcome.Status != OverLimit && p.Outcome.Status != Unsent {
			f.Spent += p.Tokens
		}
		m := p.counted()
		if p.Outcome.Status != Answered && !r.anyRight() {
			m = "" // An endpoint that sends nothing at all is down.
		}
		switch {
		case f.inTrial(r.Probes, i):
		case p.Role == AsSpacer, m == Astray && f.Scenario.ByLength() && !p.Band.Short():
			continue // The same fault may reach this far.
		case began || f.Scenario.ByLength():
			f.Between.count(m)
			continue
		default:
			if p.Band.Short() {
				f.Baseline.count(m)
			}
			continue
		}
		began = true
		if f.Scenario.ByLength() {
			trial.Tokens, trial.Backend = p.Tokens, p.Backend()
		}
		shown := s.shows(*f, p, r.Findings)
		if trial.Answers.count(m); shown || m == Astray || m.wrong() && f.Lead.plus(trial.Answers).Astray == 0 {
			f.Evidence = new(p.Finding(f.Kind, ""))
		}
		trial.Shown = trial.Shown || shown
		seen = seen || m != "" || p.Covers() || p.Heard() && r.anyRight()
	}
	if slices.ContainsFunc(r.Findings, func(x Finding) bool { return x.ProbeID == 0 && f.about(x.Kind) }) {
		trial.Shown = true
	}
	// A leak outranks the wrong answers or the lesser leak that led to it, and needs no further proof.
	for _, x := range r.Findings {
		if x.Kind.Verdict() == Leak && f.Retest == nil && f.Kind.Grave() && x.Kind.rank() < f.Kind.rank() {
			f.Kind, f.Confirmed = x.Kind, true
		}
	}
	// A run that went well says nothing if its decisive steps never reached the engine.
	if !trial.Shown && (!seen || !f.Scenario.ByLength() && !f.bad(trial) && slices.Contains(r.Unreached, f.key())) {
		f.Voids++
		return false
	}
	f.Voids, f.Trials = 0, append(slices.Clip(f.Trials), trial)
	return true
}

// inTrial reports whether a step's ith probe is one of those that f is about. A
// step without roles is a donor and then the trial.
func (f FollowUp) inTrial(probes []Probe, i int) bool {
	switch {
	case !f.Scenario.ByLength():
		return probes[i].Scenario == f.Scenario
	case slices.ContainsFunc(probes, func(p Probe) bool { return p.Role != "" }):
		return probes[i].Role == AsReceiver
	default:
		return i > 0 && i == len(probes)-1
	}
}

// shows reports whether p had f's symptom, where that is more than a wrong answer.
func (s *State) shows(f FollowUp, p Probe, findings []Finding) bool {
	return f.Kind == TruncatedPrompt && s.lostAnEnd(p) || f.Kind == CapacityMismatch && p.TooLong() && s.fitsEasily(p) ||
		slices.ContainsFunc(findings, func(x Finding) bool { return x.ProbeID == p.ID && f.about(x.Kind) })
}

// about reports whether a finding of that kind is the trouble that f follows.
func (f FollowUp) about(kind Kind) bool {
	foreign := kind.Verdict() == Leak || kind == MarkerFragment
	return kind == f.Kind || foreign && (f.Kind.Grave() || f.Kind == MarkerFragment)
}

// report returns a finding made by the step in r, with f's latest failure as its evidence.
func (f FollowUp) report(kind Kind, r Result, now time.Time, format string, args ...any) *Finding {
	finding := Finding{Scenario: f.Scenario, Band: f.Band, Tokens: f.Tokens}
	if f.Evidence != nil {
		finding = *f.Evidence
	}
	if len(r.Probes) > 0 {
		finding.Target, finding.RoundID = r.Probes[0].Target, r.Probes[0].RoundID
	}
	finding.Kind, finding.At, finding.Summary = kind, now, fmt.Sprintf(format, args...)
	finding.Scenario, finding.Band = f.Scenario, f.Band
	return &finding
}

// finding reports the symptom that f has just proven.
func (f FollowUp) finding(r Result, now time.Time) *Finding {
	symptom, answers := f.Kind.Info().symptom, f.fresh()
	if f.proof() == byThePast {
		all := answers.plus(f.Between)
		return f.report(f.Kind, r, now, "%s %s and in the shortest prompts too, %d of %d; before that they were right, %d of %d.",
			symptom, f.where(), all.Wrong, all.Total(), f.Past.Right, f.Past.Total())
	}
	if f.astray() {
		answers = answers.plus(f.Lead)
	}
	others, compared := "the same kinds of prompt, sent alone,", f.Between
	if f.Scenario.ByLength() {
		others = "shorter probes between them"
	}
	if compared.Total() == 0 {
		others, compared = "other probes", f.Baseline
	}
	astray := ""
	if answers.Astray > 0 {
		astray = fmt.Sprintf(", and %d were no attempt at the question", answers.Astray)
	}
	return f.report(f.Kind, r, now, "%s %s, %d of %d%s; %s were right, %d of %d.",
		symptom, f.where(), answers.Wrong, answers.Total(), astray, others, compared.Right, compared.Total())
}

// unsteadyFinding reports wrong answers that are neither proven nor chance: those
// of a follow-up that has ended, or those that have added up across rounds.
func (s *State) unsteadyFinding(f FollowUp, r Result, now time.Time) *Finding {
	const verdict = "too often for chance, and too seldom to page"
	if s.paging(now) || f.Evidence == nil && len(r.Probes) == 0 {
		return nil
	}
	if answers, unsteady := f.unsteady(); unsteady {
		return f.report(UnsteadyAnswers, r, now, "Answers were wrong %s %s, against %s elsewhere: %s.",
			answers.wrongOf(), f.where(), f.Baseline.plus(f.Between).wrongOf(), verdict)
	}
	rare, where := s.Rare, "of late"
	if own := &s.cell(f.key()).Answers.Rare; own.LogOdds >= rareOdds {
		rare, where, *own = *own, "in "+f.key().String(), Weight{}
	}
	if !f.astray() || rare.LogOdds < rareOdds {
		return nil
	}
	return f.report(UnsteadyAnswers, r, now, "Replies %s were noise, empty or about something else %s, where a healthy model is allowed 1 in %.0f: %s.",
		where, rare.Seen.wrongOf(), 1/leastAstrayRate, verdict)
}

func (f FollowUp) where() string {
	if f.Scenario.ByLength() {
		return "at " + FormatTokens(f.Tokens) + " tokens"
	}
	return "in the " + string(f.Scenario) + " scenario"
}
