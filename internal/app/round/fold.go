package round

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"

	"crosstalk/canary"
	"crosstalk/canary/scenario"
	"crosstalk/store"
)

// fold ends a served round: it fills in how the round went, and applies what it
// saw to the target's state as that is now, other rounds having run meanwhile.
func (w *work) fold(round *canary.Round, state *canary.State) store.Aftermath {
	now := w.now()
	// The transaction may be rolled back, and fold then starts from the same again.
	defer func(seen canary.Result) { w.result = seen }(w.result)
	switch {
	case w.cutShort != nil:
		round.State, round.Reason = canary.Failed, failure(w.cutShort)
		if errors.Is(w.cutShort, errReplaced) || w.pass == nil {
			return store.Aftermath{}
		}
		w.result.Gaps = nil // It is not the endpoint's fault that cells went untried.
	case w.unplanned != "":
		round.State, round.Verdict, round.Reason = canary.Completed, canary.Blind, w.unplanned
		state.Trouble = w.unplanned
		return w.withoutPlan(state, now)
	case w.skipped != "":
		round.State, round.Reason = canary.Skipped, w.skipped
		if w.plan != nil {
			w.replan(state, now)
		}
		return store.Aftermath{}
	default:
		round.State = canary.Completed
	}

	w.replan(state, now)
	after := store.Aftermath{Allowance: &store.Allowance{Daily: w.plan.Daily, Paced: w.plan.Paced}}
	for _, p := range w.result.Probes {
		state.Learn(p)
	}
	w.foldEdge(state, &after, now)
	w.result, after.Findings = w.learn(state, w.pass, w.result, now)
	w.foldFollowUp(state, &after, now)
	w.foldEngine(state, &after, now)
	if w.cutShort != nil {
		return after
	}
	round.Verdict, round.Reason = verdictOf(w.result, after.Findings)
	w.planNext(state, &after, now)
	return after
}

// replan plans for the window that the state settles on. Another round may have
// read a different one meanwhile.
func (w *work) replan(state *canary.State, now time.Time) {
	state.Share = w.state.Share
	if w.prober.settleWindow(state, w.windows); state.Window != w.plan.Window {
		if plan, err := w.prober.planFor(state); err == nil {
			w.plan = plan
		}
	}
	state.Trouble, w.plan = "", w.plan.Today(state, now)
	state.Replan(w.prober.target, w.plan.Window, w.plan.Cells, now)
}

// withoutPlan keeps follow-ups from spinning while the endpoint cannot be planned for.
func (w *work) withoutPlan(state *canary.State, now time.Time) store.Aftermath {
	for _, f := range slices.Clone(state.FollowUps) {
		state.Postpone(f, now.Add(time.Minute))
	}
	return store.Aftermath{}
}

// learn applies a result, whose findings are noted, to a state. It returns the
// result as the state sees it, and the findings that come of that.
func (s *session) learn(state *canary.State, pass *scenario.Run, result canary.Result, now time.Time) (canary.Result, []canary.Finding) {
	result.Checked, result.Unreached, result.Rechecked = pass.Checked, pass.Unreached(), pass.Rechecked
	result = state.Settle(result)
	findings := state.Fold(s.prober.target, result, now)
	state.Untested = pass.StillUntested(state.Untested)
	state.ListEdge()
	return result, findings
}

func (w *work) foldFollowUp(state *canary.State, after *store.Aftermath, now time.Time) {
	switch {
	case w.followUp == nil:
	case w.cutShort != nil:
		state.Postpone(*w.followUp, now.Add(time.Second))
	default:
		var finding *canary.Finding
		if finding, after.Conclusion = state.Advance(*w.followUp, w.result, now); finding != nil {
			after.Findings = append(after.Findings, *finding)
		}
		if c := after.Conclusion; c != nil && c.Held {
			c.Text += " " + canary.HoldNote
		}
	}
}

func (w *work) foldEdge(state *canary.State, after *store.Aftermath, now time.Time) {
	if w.pass.Edge == nil {
		return
	}
	if moved := state.NoteEdge(*w.pass.Edge); moved != "" {
		after.Events = append(after.Events, canary.Event{At: now, Type: canary.EdgeMoved, Target: w.round.Target, Actor: canary.System, Text: moved})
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
	var reasons []string
	clean, tenants := result.Clean(), map[string]bool{}
	for key, g := range result.Gaps {
		if g.Cause != canary.CauseHeld && !clean[key] {
			reasons = append(reasons, g.String())
		}
	}
	slices.Sort(reasons)
	for _, p := range result.Probes {
		if p.Covers() {
			tenants[p.Tenant] = true
		}
	}
	switch {
	case len(reasons) > 0:
		return canary.Blind, reasons[0]
	case slices.ContainsFunc(result.Probes, func(p canary.Probe) bool { return p.Failed() && p.Outcome.Mark == canary.Astray }):
		return canary.Blind, canary.Gap{Cause: canary.CauseUnexplained, Detail: "it was no attempt at the question"}.String()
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
