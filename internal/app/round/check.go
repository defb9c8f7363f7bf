package round

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"crosstalk/canary"
	"crosstalk/canary/scenario"
	"crosstalk/store"
)

// Report is what a check of one target saw.
type Report struct {
	Target  canary.Target
	Verdict canary.Verdict
	// Reason is empty only for Pass, and Cause is its code if the check is blind.
	Reason   string
	Cause    canary.Cause
	Probes   []canary.Probe
	Findings []canary.Finding
	// Conclusions are those of the follow-ups.
	Conclusions []string
	// State is what this check alone shows of the target.
	State *canary.State
	// Partial is set if the run was never meant to cover every cell.
	Partial bool
}

// CheckOptions change what a check does.
type CheckOptions struct {
	// Retest probes the bands that a server holds after a confirmed fault.
	Retest bool
	// Planned, if set, is told how many probes a healthy target will get.
	Planned func(probes int)
}

// checkFreshness keeps a slow check from going stale before it ends.
const checkFreshness = 30 * 24 * time.Hour

// Check runs every enabled scenario once, follows up what they show, and records
// it all. Its verdict rests on this run alone. It opens no incident, and leaves a
// server's view of the target as it is.
func (r *Runner) Check(ctx context.Context, p *Prober, opts CheckOptions) (*Report, error) {
	return r.oneOff(ctx, p, opts.Retest, func(ctx context.Context, c *checker) error {
		spent, err := r.store.Spent(ctx, p.target.Name, r.now())
		if err != nil {
			return err
		}
		wanted := c.plan.Line(canary.CheckRound, "").Deep
		chosen := c.plan.Choose(wanted, c.account, c.state, spent, r.now())
		for _, key := range wanted {
			if !slices.Contains(chosen, key) {
				c.noteGap(key, canary.Gap{Cause: canary.CauseBudget})
			}
		}
		pass := c.run(int(r.seed() % 10_000))
		pass.Ceiling, pass.Yield = 0, true
		if opts.Planned != nil {
			opts.Planned(scenario.Rehearse(p.target, *c.state, chosen, pass.Turn, 0).Probes)
		}
		c.cover(ctx, pass, chosen)
		c.absorb(pass, canary.CheckRound)
		c.followUp(ctx, pass.Turn)
		if len(pass.Deferred) > 0 && c.stopped(ctx) == nil {
			pass.Resume(ctx)
			c.absorb(pass, canary.CheckRound)
			c.followUp(ctx, pass.Turn)
		}
		for i := range c.state.Faults {
			c.state.Faults[i].Held = false // A hold outlasts a round only in a server.
		}
		for i := range c.state.Cells {
			cell := &c.state.Cells[i]
			if !cell.FaultAt.IsZero() && cell.CleanAt.IsZero() && cell.Trouble == "" {
				cell.Cause, cell.Trouble = canary.CauseWrong, canary.Gap{Cause: canary.CauseWrong}.String()
			}
			cell.FaultAt = time.Time{}
		}
		standing := c.state.Standing(r.now())
		c.Verdict, c.Reason, c.Cause = standing.Verdict, standing.Reason, standing.Cause
		return nil
	})
}

// Replay sends a recorded probe again, with a fresh marker and after a fresh
// donor. A probe that shows its fault only within its scenario gets the whole
// scenario. Like a retest, it goes into held bands.
func (r *Runner) Replay(ctx context.Context, p *Prober, in canary.Intent) (*Report, error) {
	return r.oneOff(ctx, p, true, func(ctx context.Context, c *checker) error {
		if known, err := r.store.State(ctx, p.target.Name); err == nil {
			c.state.Calibration, c.state.ReplyTokens = known.Calibration, known.ReplyTokens
		}
		pass := c.run(0)
		c.Partial = true
		if in.Scenario.ByLength() {
			pass.Replay(ctx, in)
		} else {
			pass.Trial(ctx, canary.FollowUp{Scenario: in.Scenario})
		}
		result := c.absorb(pass, canary.CheckRound)
		c.Verdict, c.Reason = verdictOf(result, nil)
		if last := len(result.Probes) - 1; in.Scenario.ByLength() && last >= 0 && c.Verdict != canary.Leak && result.Probes[last].Outcome.Answer == canary.Wrong {
			c.Verdict, c.Reason = canary.Suspect, "The answer was wrong again. One wrong answer may be a fumble; `crosstalk check --retest` repeats it."
		}
		return nil
	})
}

// checker is a session that reports to its caller.
type checker struct {
	*session
	Report
	// unstored holds the findings that are stored with the round's end.
	unstored []canary.Finding
}

func (r *Runner) oneOff(ctx context.Context, p *Prober, ignoreHolds bool, body func(context.Context, *checker) error) (*Report, error) {
	round, err := r.store.BeginCheck(ctx, p.target, r.now())
	if err != nil {
		return nil, err
	}
	running, s, done := r.begin(ctx, round, p)
	defer done()
	s.state, s.account = &canary.State{}, canary.CheckAccount
	s.state.AcceptDeclared(p.target)
	c := &checker{session: s, Report: Report{Target: p.target, State: s.state}}

	if err := c.start(running, ignoreHolds, body); err != nil {
		s.halt(err)
	}
	stopped := s.stopped(running)
	if errors.Is(stopped, errPaused) {
		c.Verdict, c.Reason, stopped = canary.Blind, "The target is paused; `crosstalk resume` ends that.", nil
		c.Cause = canary.CausePaused
	}
	// What was found stands, whatever became of the rest.
	found := slices.DeleteFunc(slices.Clone(c.Findings), func(f canary.Finding) bool { return c.state.Accepts(f.Kind, r.now()) })
	if canary.VerdictOf(found) != canary.Pass {
		c.Verdict, c.Reason = verdictOf(canary.Result{Findings: found}, nil)
	}
	err = s.end(ctx, func(round *canary.Round, _ *canary.State) store.Aftermath {
		round.State, round.Verdict, round.Reason = canary.Completed, c.Verdict, c.Reason
		if stopped != nil {
			round.State, round.Verdict, round.Reason = canary.Failed, "", failure(stopped)
		}
		return store.Aftermath{Findings: c.unstored}
	})
	if stopped != nil {
		err = stopped
	}
	if err != nil {
		err = fmt.Errorf("check target %q: %w", p.target.Name, err)
	}
	return &c.Report, err
}

func (c *checker) start(ctx context.Context, ignoreHolds bool, body func(context.Context, *checker) error) error {
	served, err := c.store.State(ctx, c.round.Target)
	if err != nil {
		return err
	}
	if served.Paused {
		return errPaused
	}
	c.state.Recalls = maps.Clone(served.Recalls) // One check is too short to make a record.
	if !ignoreHolds {
		c.holds = served
	}
	if c.plan, err = c.prober.Plan(ctx, c.state); err != nil {
		c.Verdict, c.Reason, c.Cause = canary.Blind, sentence(err), canary.CauseNoPlan
		return ctx.Err()
	}
	if err := c.takeShare(ctx); err != nil {
		return err
	}
	cells := slices.Clone(c.plan.Cells)
	for i := range cells {
		cells[i].Within, cells[i].OutOfReach = checkFreshness, ""
	}
	c.state.Replan(c.prober.target, c.plan.Window, cells, c.now())
	return body(ctx, c)
}

// absorb moves what the session has seen into the state and the report.
func (c *checker) absorb(pass *scenario.Run, kind canary.RoundKind) canary.Result {
	result := c.take()
	result.Kind = kind
	for _, f := range result.Findings {
		c.state.Note(f)
	}
	result, findings := c.learn(c.state, pass, result, c.now())
	c.Probes, c.Findings = append(c.Probes, result.Probes...), append(c.Findings, result.Findings...)
	c.found(findings...)
	return result
}

func (c *checker) found(findings ...canary.Finding) {
	c.Findings, c.unstored = append(c.Findings, findings...), append(c.unstored, findings...)
}

// followUp takes every follow-up to its end, without a server's pauses.
func (c *checker) followUp(ctx context.Context, turn int) {
	for c.stopped(ctx) == nil {
		f, ok := c.state.NextFollowUp(c.now().Add(checkFreshness))
		if !ok {
			return
		}
		pass := c.run(turn)
		pass.Trial(ctx, f)
		result := c.absorb(pass, canary.FollowUpRound)
		finding, conclusion := c.state.Advance(f, result, c.now())
		if finding != nil {
			c.found(*finding)
		}
		if conclusion != nil {
			// It tells again of the held faults that share its cause.
			c.Conclusions = slices.DeleteFunc(c.Conclusions, func(told string) bool { return strings.Contains(conclusion.Text, told) })
			c.Conclusions = append(c.Conclusions, conclusion.Text)
		}
	}
}
