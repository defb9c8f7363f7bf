package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"crosstalk/canary"
	"crosstalk/canary/scenario"
	"crosstalk/evidence"
	"crosstalk/internal/app/round"
	"crosstalk/internal/base/config"
	"crosstalk/store"
)

type checkCommand struct {
	source
	outputFlags
	Targets []string `name:"target" placeholder:"NAME" help:"Check only these targets."`
	Retest  bool     `help:"Also probe the bands that a server holds after a confirmed fault."`
}

type outputFlags struct {
	Format      string `enum:"text,json,junit" default:"text" help:"text, json or junit."`
	ShowReplies bool   `help:"Print the text of replies that were not clean, to standard error. It may be a stranger's private data, and each reveal is recorded."`
}

// targetsAtOnce is how many targets a check probes side by side.
const targetsAtOnce = 4

func (c *checkCommand) Run(ctx context.Context, con *console) error {
	cfg, err := c.load(con, config.Flags{})
	if err != nil {
		return err
	}
	s, err := con.openStore(ctx, cfg)
	if err != nil {
		return err
	}
	defer s.Close()
	targets, err := discoverTargets(ctx, cfg, s, c.Targets)
	if err != nil {
		return err
	}
	if err := round.StakeClaims(ctx, s, targets, time.Now()); err != nil {
		return err
	}
	return c.probeOnce(ctx, con, cfg, s, targets, func(r *round.Runner, p *round.Prober, planned func(int)) (*round.Report, error) {
		return r.Check(ctx, p, round.CheckOptions{Retest: c.Retest, Planned: planned})
	})
}

// probeOnce runs probe on each target, prints the reports, and returns the worst
// verdict as the exit status.
func (o outputFlags) probeOnce(ctx context.Context, con *console, cfg *config.Config, s *store.Store, targets []canary.Target,
	probe func(r *round.Runner, p *round.Prober, planned func(int)) (*round.Report, error),
) error {
	progress := newProgress(con.err)
	runner := round.New(round.Config{
		Store: s, DataDir: cfg.DataDir, Logger: con.logger(),
		Hooks: round.Hooks{Probe: progress.probe, Finding: progress.finding},
	})
	keeping, stopKeeping := context.WithCancel(context.WithoutCancel(ctx))
	var keeper sync.WaitGroup
	keeper.Go(func() { runner.Keep(keeping) })

	reports, errs := make([]*round.Report, len(targets)), make([]error, len(targets))
	var g errgroup.Group
	g.SetLimit(targetsAtOnce)
	for i, t := range targets {
		g.Go(func() error {
			p, err := round.NewProber(t)
			if err == nil {
				defer p.Close()
				reports[i], err = probe(runner, p, func(probes int) { progress.planned(t.Name, probes) })
			}
			if err != nil && ctx.Err() != nil {
				err = fmt.Errorf("the check of target %q was interrupted", t.Name)
			}
			if errs[i] = err; err != nil {
				reports[i] = unfinished(t, reports[i], err)
			}
			return nil
		})
	}
	_ = g.Wait() // The errors are in errs.
	progress.finish()
	stopKeeping()
	keeper.Wait()
	if ctx.Err() == nil {
		errs = append(errs, tidy(ctx, s, cfg.Retention))
	}

	// A run that was cut short still shows what it did, but never as a pass.
	err, verdict := errors.Join(errs...), worstOf(reports)
	if err != nil && verdict == canary.Pass {
		return err
	} else if err != nil {
		fmt.Fprintln(con.err, "crosstalk:", err)
	}
	if o.ShowReplies {
		if err := showReplies(context.WithoutCancel(ctx), con, s, reports); err != nil {
			fmt.Fprintln(con.err, "crosstalk:", err)
		}
	}
	write := map[string]func(*console, []*round.Report) error{"text": writeTables, "json": writeJSON, "junit": writeJUnit}[o.Format]
	if err := write(con, reports); err != nil {
		return fmt.Errorf("write the result: %w", err)
	}
	switch {
	case verdict == canary.Pass:
		return nil
	case verdict == canary.Blind && err != nil:
		return exitCode(couldNotRun)
	default:
		return exitCode(verdict.ExitCode())
	}
}

// tidy enters what was recorded in the ledger, and applies retention where no
// server does. A server's periods may be longer than this config's.
func tidy(ctx context.Context, s *store.Store, keep config.Retention) error {
	if err := evidence.Sequence(ctx, s); err != nil {
		return err
	}
	served, err := s.EverServed(ctx)
	if err == nil && !served {
		_, err = evidence.Expire(ctx, s, keep)
	}
	return err
}

// unfinished makes sure that a check that did not end, and the scenario that it
// was in, show as no better than blind.
func unfinished(t canary.Target, r *round.Report, err error) *round.Report {
	if r == nil {
		r = &round.Report{Target: t, State: &canary.State{}}
	}
	if !slices.ContainsFunc(r.Findings, func(f canary.Finding) bool { return acceptanceOf(r, f.Kind) == nil }) {
		r.Verdict, r.Reason = canary.Blind, "It did not finish: "+err.Error()+"."
	}
	if len(r.Probes) > 0 {
		last := r.Probes[len(r.Probes)-1]
		for i, c := range r.State.Cells {
			if c.Key() == canary.KeyOf(last.Scenario, last.Band) {
				r.State.Cells[i].Trouble = "Cut short."
			}
		}
	}
	// A scenario whose probes never left would blame the endpoint for what it did not see.
	r.State.Untested = scenario.LeftOut(t)
	return r
}

// acceptanceOf returns the acceptance that keeps a kind out of r's verdict, or nil.
func acceptanceOf(r *round.Report, kind canary.Kind) *canary.DeclaredAcceptance {
	if !r.State.Accepts(kind, time.Now()) || r.Partial {
		return nil
	}
	return new(r.Target.Acceptance(kind))
}

func describeAcceptance(a *canary.DeclaredAcceptance) string {
	return fmt.Sprintf("Accepted by %s until %s: %s", a.Owner, utcStamp(a.Until), a.Reason)
}

func worstOf(reports []*round.Report) canary.Verdict {
	var verdicts []canary.Verdict
	for _, r := range reports {
		verdicts = append(verdicts, r.Verdict)
	}
	return canary.Worst(verdicts...)
}

// mostShown bounds the replies that --show-replies prints for one target.
const mostShown = 20

func showReplies(ctx context.Context, con *console, s *store.Store, reports []*round.Report) error {
	actor := cmp.Or(osActor(), "unknown user")
	for _, r := range reports {
		shown := 0
		for _, verdict := range []canary.Verdict{canary.Leak, canary.Suspect, canary.Blind} {
			for _, p := range r.Probes {
				if p.Outcome.Verdict != verdict || shown == mostShown {
					continue
				}
				text, err := s.Reveal(ctx, p.ID, actor, "--show-replies", time.Now())
				if errors.Is(err, store.ErrNotFound) {
					continue // Nothing came back.
				} else if err != nil {
					return err
				}
				shown++
				// Quoting keeps a reply's control characters from reaching the terminal.
				fmt.Fprintf(con.err, "\nReply to probe %d (%s, tenant %s, %s):\n  answer: %q\n", p.ID, p.Target, p.Tenant, verdict, text.Answer)
				for _, field := range text.Fields {
					fmt.Fprintf(con.err, "  %q: %q\n", field.Name, field.Text)
				}
			}
		}
	}
	return nil
}
