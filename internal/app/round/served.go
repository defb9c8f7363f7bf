package round

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"crosstalk/canary"
	"crosstalk/canary/scenario"
	"crosstalk/canary/schedule"
	"crosstalk/internal/base/wait"
	"crosstalk/store"
)

// RunQueued claims a queued round and runs it to its recorded end. It does
// nothing for one that is claimed or over, so a job may be delivered twice.
// lookup returns nil for a target that this process's config lacks.
func (r *Runner) RunQueued(ctx context.Context, id int64, lookup func(target string) *Prober) error {
	var p *Prober
	start := time.Now()
	claimed, err := r.store.Claim(ctx, id, func(target string) (*canary.Target, string) {
		if p = lookup(target); p == nil {
			return nil, ""
		}
		return &p.target, p.snapshot
	}, r.now())
	switch {
	case errors.Is(err, store.ErrOtherEndpoint) && p == nil:
		return r.passOn(ctx, claimed.Round, "The target is no longer in the config.")
	case errors.Is(err, store.ErrOtherEndpoint):
		return r.passOn(ctx, claimed.Round, "No replica with the target's latest config took it. Give all the same config, and reload them.")
	case err != nil:
		return ignoreOver(err)
	}

	running, s, done := r.begin(ctx, claimed.Round, p)
	defer done()
	s.state = claimed.State
	s.waitedSince(start)
	w := &work{session: s, task: claimed.Task, spent: claimed.Spent}
	if err := w.do(running); err != nil {
		s.halt(err)
	}
	w.cutShort = s.stopped(running)
	w.result = s.take()
	start = time.Now()
	if err = s.end(ctx, w.fold); err == nil && s.round.Kind == canary.ShortRound && w.plan != nil {
		s.waitedSince(start)
		s.noteDelay(w.plan.Lines[0].Interval)
	}
	return ignoreOver(err)
}

// ErrNotOurs means that a round needs a config that this process lacks. Another
// replica may have it, so the round should be offered again shortly.
var ErrNotOurs = errors.New("the round needs another config")

// passOn leaves a round to the other replicas for a while, and then skips it.
func (r *Runner) passOn(ctx context.Context, round canary.Round, reason string) error {
	if r.now().Sub(round.Slot) < 2*store.Lease {
		return ErrNotOurs
	}
	round.State, round.Reason = canary.Skipped, reason
	return ignoreOver(r.store.EndRound(ctx, &round, r.now(), func(*canary.State) store.Aftermath { return store.Aftermath{} }))
}

func ignoreOver(err error) error {
	if errors.Is(err, store.ErrRoundOver) {
		return nil
	}
	return err
}

// end records the round's end, waiting for the database unless the process is
// stopping. What waits on disk goes in first, or its probes would count as lost.
func (s *session) end(ctx context.Context, fold func(*canary.Round, *canary.State) store.Aftermath) error {
	for {
		round := s.round
		var after store.Aftermath
		txCtx, cancel := context.WithTimeout(context.WithoutCancel(ctx), commitTimeout)
		err := s.spool.replay(txCtx, s.log, s.now())
		if err == nil {
			err = s.store.EndRound(txCtx, &round, s.now(), func(state *canary.State) store.Aftermath {
				after = fold(&round, state)
				return after
			})
		}
		cancel()
		if err == nil {
			for _, f := range after.Findings {
				s.hooks.Finding(f)
			}
			s.hooks.Round(round)
		}
		if err == nil || errors.Is(err, store.ErrRoundOver) || s.round.Kind == canary.CheckRound || !wait.Sleep(ctx, time.Second) {
			return err
		}
	}
}

// work is what a served round did, kept until it can be folded into the state.
type work struct {
	*session
	task  string
	spent schedule.Spent
	// windows holds what the endpoint reported as the round began.
	windows []int

	// At most one of these is set: why nothing was tried, why nothing could be,
	// or why the round did not finish.
	skipped, unplanned string
	cutShort           error

	pass     *scenario.Run
	followUp *canary.FollowUp
	result   canary.Result
}

// visit is the task of a round that returns to planted sessions.
type visit struct {
	Sessions []canary.Intent `json:"sessions"`
	Nth      int             `json:"nth"`
}

func (w *work) do(ctx context.Context) (err error) {
	target, now := w.prober.target, w.now()
	if w.state.Paused {
		w.skipped = "The target was paused."
		return nil
	}
	if w.windows, err = w.prober.readWindow(ctx, w.state); err == nil {
		w.prober.settleWindow(w.state, w.windows)
		w.plan, err = w.prober.planFor(w.state)
	}
	if err != nil {
		w.unplanned = sentence(err)
		return nil
	}
	if err := w.takeShare(ctx); err != nil {
		return fmt.Errorf("%w: %w", errDatabaseDown, err)
	}
	w.state.Replan(target, w.plan.Window, w.plan.Cells, now)
	w.plan = w.plan.Today(w.state, now)
	w.account, w.holds = w.plan.AccountOf(w.round.Kind), w.state

	switch w.round.Kind {
	case canary.ShortRound:
		w.short(ctx)
	case canary.FollowUpRound, canary.RetestRound:
		w.step(ctx)
	case canary.VisitRound:
		return w.visit(ctx)
	case canary.CatchUpRound:
		w.deep(ctx, w.plan.Behind(w.state, now))
	default:
		w.deep(ctx, w.plan.Line(w.round.Kind, w.round.Scenario).Deep)
	}
	return nil
}

func (w *work) short(ctx context.Context) {
	switch {
	case w.state.HoldsAll():
		w.skipped = canary.Gap{Cause: canary.CauseHeld}.String()
	case !w.plan.ShortDue(w.spent, w.now()):
		w.skipped = "The budget is paced over the day, and had not saved enough for it."
	default:
		w.pass = w.run(w.state.ShortTurn)
		w.cover(ctx, w.pass, w.plan.Added(w.state))
	}
}

func (w *work) deep(ctx context.Context, wanted []canary.CellKey) {
	free := slices.DeleteFunc(slices.Clone(wanted), func(key canary.CellKey) bool {
		// A band that is held only in part is still probed below the fault.
		return w.state.Holds(key.Scenario, key.Band.Low+1, "") || key.Scenario == canary.Overflow && w.state.Holds(key.Scenario, w.state.Window*9/10, "")
	})
	chosen := w.plan.Choose(free, w.account, w.state, w.spent, w.now())
	switch {
	case len(wanted) == 0 && w.round.Kind == canary.CatchUpRound:
		w.skipped = "There was nothing left to catch up on."
	case len(wanted) > 0 && len(free) == 0:
		w.skipped = canary.Gap{Cause: canary.CauseHeld}.String()
	case len(free) > 0 && len(chosen) == 0:
		w.skipped = "The day's budget did not cover it."
	default:
		w.pass = w.run(w.state.DeepTurn)
		// What is put off goes to a catch-up round, which must get through it.
		w.pass.Yield = w.round.Kind != canary.CatchUpRound && !w.state.Suspects(canary.WrongAnswer)
		w.cover(ctx, w.pass, chosen)
	}
}

// cover runs the scenarios, and accounts for the cells that they gave up on.
func (s *session) cover(ctx context.Context, run *scenario.Run, deep []canary.CellKey) {
	left, cause := deep, canary.CauseNotTried
	if run.Cover(ctx, deep) {
		left, cause = run.Deferred, canary.CauseDeferred
	}
	for _, key := range left {
		if s.stopped(ctx) == nil {
			s.noteGap(key, canary.Gap{Cause: cause})
		}
	}
}

func (w *work) step(ctx context.Context) {
	f, ok := w.state.NextFollowUp(w.now())
	if !ok {
		w.skipped = "There was nothing left to follow up."
		return
	}
	if f.Retest != nil {
		w.holds = nil
	}
	w.followUp, w.pass, w.locating = &f, w.run(w.state.DeepTurn), f.Confirmed && f.Retest == nil
	w.pass.Trial(ctx, f)
}

func (w *work) visit(ctx context.Context) error {
	var v visit
	if err := json.Unmarshal([]byte(w.task), &v); err != nil {
		return fmt.Errorf("read the sessions to visit: %w", err)
	}
	if !w.prober.target.Runs(canary.Return) {
		w.skipped = "The scenario was switched off."
		return nil
	}
	w.pass = w.run(w.state.DeepTurn)
	if w.pass.Visit(ctx, v.Sessions, v.Nth); !w.session.result.BrokeUntil.IsZero() {
		w.skipped = "The day's budget did not cover it."
	}
	return nil
}
