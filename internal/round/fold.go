package round

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"crosstalk/canary"
	"crosstalk/canary/endpoint"
	"crosstalk/canary/scenario"
	"crosstalk/store"
)

// fold ends a served round: it fills in how the round went, and applies what it
// saw to the target's state as that is now, other rounds having run meanwhile.
func (w *work) fold(round *canary.Round, state *canary.State) store.Aftermath {
	now := w.now()
	switch {
	case w.cutShort != nil:
		round.State, round.Reason = canary.Failed, failure(w.cutShort)
		if errors.Is(w.cutShort, errReplaced) || w.pass == nil {
			return store.Aftermath{}
		}
		w.result.Troubles = nil // It is not the endpoint's fault that cells went untried.
	case w.unplanned != "":
		round.State, round.Verdict, round.Reason = canary.Completed, canary.Blind, w.unplanned
		state.Trouble = w.unplanned
		return w.withoutPlan(state, now)
	case w.skipped != "":
		round.State, round.Reason = canary.Skipped, w.skipped
		if w.plan != nil {
			state.Replan(w.prober.target, w.plan.Window, w.plan.Cells, now)
		}
		return store.Aftermath{}
	default:
		round.State = canary.Completed
	}

	after := store.Aftermath{Allowance: &store.Allowance{Daily: w.plan.Daily, Paced: w.plan.Paced}}
	// The state knows its holds; as troubles they would outlast them.
	maps.DeleteFunc(w.result.Troubles, func(_ canary.CellKey, reason string) bool { return reason == heldReason })
	state.Trouble = ""
	state.Replan(w.prober.target, w.plan.Window, w.plan.Cells, now)
	for _, p := range w.result.Probes {
		state.Learn(p)
	}
	after.Findings = w.learn(state, w.pass, w.result, now)
	w.foldFollowUp(state, &after, now)
	w.foldEngine(state, &after, now)
	if w.cutShort != nil {
		return after
	}
	round.Verdict, round.Reason = verdictOf(w.result, after.Findings)
	w.planNext(state, &after, now)
	return after
}

// withoutPlan keeps follow-ups from spinning while the endpoint cannot be planned for.
func (w *work) withoutPlan(state *canary.State, now time.Time) store.Aftermath {
	for _, f := range slices.Clone(state.FollowUps) {
		state.Postpone(f, now.Add(time.Minute))
	}
	return store.Aftermath{}
}

// learn applies a result, whose findings are noted, to a state, and returns the findings that come of that.
func (s *session) learn(state *canary.State, pass *scenario.Run, result canary.Result, now time.Time) []canary.Finding {
	target := s.prober.target
	result.Checked = pass.Checked
	findings := state.Fold(target, result, now)
	noteUnusable(state, result.Probes)

	state.Untested = pass.StillUntested(state.Untested)
	return findings
}

// noteUnusable notes the tenants and pinned backends none of whose short, plain
// probes were answered. Other probes can fail for reasons of their own.
func noteUnusable(state *canary.State, probes []canary.Probe) {
	type party struct{ tenant, backend string }
	failed, answered := map[party]string{}, map[party]bool{}
	for _, p := range probes {
		who := party{tenant: p.Tenant}
		if p.Pinned != "" {
			who = party{backend: p.Pinned}
		}
		switch status := p.Outcome.Status; {
		case status == canary.Answered:
			answered[party{tenant: p.Tenant}], answered[who] = true, true
		case p.Scenario == canary.Ladder && p.Band.Short() && status != canary.Unsent && status != canary.Interrupted:
			failed[who] = endpoint.Explain(p.Outcome.Receipt)
		}
	}
	for who, trouble := range failed {
		if !answered[who] {
			state.Unusable(who.tenant, who.backend, trouble)
		}
	}
}

func (w *work) foldFollowUp(state *canary.State, after *store.Aftermath, now time.Time) {
	switch {
	case w.followUp == nil:
	case w.cutShort != nil:
		state.Postpone(*w.followUp, now.Add(time.Second))
	default:
		w.result.Checked = w.pass.Checked
		var finding *canary.Finding
		if finding, after.Conclusion = state.Advance(*w.followUp, w.result, now); finding != nil {
			after.Findings = append(after.Findings, *finding)
		}
		if c := after.Conclusion; c != nil && c.Held {
			c.Text += " Probing there is held until a person retests."
		}
	}
}

func (w *work) foldEngine(state *canary.State, after *store.Aftermath, now time.Time) {
	if w.pass.Engine == nil {
		return
	}
	// A long round's reading may be older than the one that is stored.
	before := state.Engine.Fingerprint()
	if w.round.Kind != canary.ShortRound && before != "" && before != w.pass.Engine.Fingerprint() && now.Sub(w.result.StartedAt) > w.plan.Lines[0].Interval {
		return
	}
	changed, settled := state.NoteEngine(*w.pass.Engine, now)
	if changed {
		text := "The engine reports " + w.pass.Engine.Fingerprint()
		if before != "" {
			text += "; it was " + before
		}
		after.Events = append(after.Events, canary.Event{
			At: now, Type: canary.EngineChanged, Target: w.round.Target, Actor: canary.System, Text: text + ".",
		})
	}
	if settled && w.round.Kind == canary.ShortRound {
		after.Next = append(after.Next, store.NextRound{Kind: canary.RolloutRound, At: now})
	}
}

// planNext moves the turns on, and queues the rounds that this one leads to.
func (w *work) planNext(state *canary.State, after *store.Aftermath, now time.Time) {
	switch w.round.Kind {
	case canary.ShortRound:
		state.ShortTurn++
		answering := slices.ContainsFunc(w.result.Probes, func(p canary.Probe) bool { return p.Outcome.Answer == canary.Right })
		if answering && len(w.plan.Choose(w.plan.Behind(state, now), w.plan.AccountOf(canary.CatchUpRound), state, w.spent, now)) > 0 {
			after.Next = append(after.Next, store.NextRound{Kind: canary.CatchUpRound, At: now})
		}
	case canary.DeepRound, canary.RolloutRound, canary.CatchUpRound, canary.ScenarioRound:
		state.DeepTurn++
	}
	if len(w.pass.Sessions) == 0 {
		return
	}
	for i, wait := range w.prober.target.ReturnAfter {
		task, _ := json.Marshal(visit{Sessions: w.pass.Sessions, Nth: i + 2}) // Intents always marshal.
		after.Next = append(after.Next, store.NextRound{Kind: canary.VisitRound, At: now.Add(wait), Task: string(task)})
	}
}

// verdictOf judges a round by its own probes and findings.
func verdictOf(result canary.Result, more []canary.Finding) (canary.Verdict, string) {
	findings := slices.Concat(result.Findings, more)
	for _, kind := range canary.Kinds() {
		if i := slices.IndexFunc(findings, func(f canary.Finding) bool { return f.Kind == kind }); i >= 0 {
			return kind.Verdict(), findings[i].Summary
		}
	}
	troubles, tenants := maps.Clone(result.Troubles), map[string]bool{}
	for key := range result.Clean() {
		delete(troubles, key)
	}
	for _, p := range result.Probes {
		if p.Covers() {
			tenants[p.Tenant] = true
		}
	}
	reasons := slices.DeleteFunc(slices.Sorted(maps.Values(troubles)), func(r string) bool { return r == heldReason })
	switch {
	case len(reasons) > 0:
		return canary.Blind, reasons[0]
	case len(tenants) == 0, len(tenants) < 2 && result.Kind.Scheduled():
		return canary.Blind, "Fewer than two tenants answered correctly."
	default:
		return canary.Pass, ""
	}
}

// failure words why a round was cut short. The database's own message stays in the log.
func failure(cause error) string {
	switch {
	case errors.Is(cause, context.Canceled):
		return "Crosstalk was stopped."
	case errors.Is(cause, errDatabaseDown):
		return sentence(errDatabaseDown)
	default:
		return sentence(cause)
	}
}

func sentence(err error) string {
	text := err.Error()
	return strings.ToUpper(text[:1]) + strings.TrimSuffix(text[1:], ".") + "."
}
