package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"crosstalk/canary"
	"crosstalk/canary/scenario"
	"crosstalk/canary/schedule"
	"crosstalk/internal/app/discovery"
	"crosstalk/internal/app/round"
	"crosstalk/internal/base/config"
	"crosstalk/internal/base/prose"
)

type planCommand struct {
	source
	Targets []string `name:"target" placeholder:"NAME" help:"Plan only these targets."`
}

func (c *planCommand) Run(ctx context.Context, con *console) error {
	cfg, err := c.load(con, config.Flags{})
	if err != nil {
		return err
	}
	cfg = discovery.Once(ctx, cfg, nil)
	picked, err := pickTargets(cfg, c.Targets)
	if err != nil {
		return err
	}
	isPicked := func(t canary.Target) bool {
		return slices.ContainsFunc(picked, func(p canary.Target) bool { return p.Name == t.Name })
	}
	// A target's part of a shared budget depends on the others that share it.
	targets := slices.DeleteFunc(slices.Clone(cfg.Targets), func(t canary.Target) bool { return !isPicked(t) && !t.Budget.Shared() })
	plans, errs := round.Plans(ctx, targets)
	var failures []error
	for i, err := range errs {
		if err != nil && isPicked(targets[i]) {
			failures = append(failures, fmt.Errorf("target %q: %w", targets[i].Name, err))
		}
	}
	if plans, err = schedule.Together(slices.DeleteFunc(plans, func(p *schedule.Plan) bool { return p == nil })); err != nil {
		return err
	}
	shown := slices.DeleteFunc(slices.Clone(plans), func(p *schedule.Plan) bool { return !isPicked(p.Target) })
	if len(shown) == 0 {
		return errors.Join(failures...)
	}
	var out bytes.Buffer
	for _, plan := range shown {
		writePlan(&out, plan, rateWarnings(plan, plans))
	}
	fmt.Fprintln(&out, "Costs are for a healthy endpoint, with every reply at its whole allowance. A model that reasons needs a\n"+
		"larger one, which is learnt as it answers; set reply_tokens to plan for it. A month is 30.5 days.")
	writeTotals(&out, shown, len(failures))
	_, err = out.WriteTo(con.out)
	return errors.Join(append(failures, err)...)
}

func writePlan(out io.Writer, p *schedule.Plan, warnings []string) {
	t, budget := p.Target, p.Target.Budget
	cost := func(s canary.Spend) string {
		if s.Money > 0 {
			return canary.FormatTokens(s.Tokens) + " (" + budget.FormatMoney(s.Money) + ")"
		}
		return canary.FormatTokens(s.Tokens)
	}
	fmt.Fprintf(out, "%s: %s, window of %s tokens, %s\n\n", t.Name, t.Subject(), canary.FormatTokens(p.Window), prose.Count(len(t.Tenants), "tenant"))
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "  ROUND\tSCHEDULE\tPROBES\tTOKENS A ROUND\tTOKENS A DAY")
	for _, line := range p.Lines {
		name := string(line.Kind)
		if line.Scenario != "" {
			name = string(line.Scenario)
		}
		fmt.Fprintf(table, "  %s\t%s\t%d\t%s\t%s\n", name, line.Spec, line.Probes, cost(line.Cost), cost(line.Cost.Times(line.PerDay())))
	}
	fmt.Fprintf(table, "  all\t\t\t\t%s\n\n", cost(p.Scheduled()))
	_ = table.Flush() // It writes to a buffer.

	if n := t.Application.RequestsAround(); n > 0 {
		fmt.Fprintf(out, "  Each probe takes %s to set up and clean up.\n", prose.Count(n, "more request"))
	}
	switch {
	case !budget.Declared():
		fmt.Fprintf(out, "  Budget: %s a day, the default: what the schedules need, and a reserve for when something is found.\n", budget.Format(p.Daily))
	case p.Paced:
		fmt.Fprintf(out, "  Budget: %s a day, less than the schedules need. Short rounds are thinned out, and deep probes take turns.\n", budget.Format(p.Daily))
	default:
		fmt.Fprintf(out, "  Budget: %s a day, which covers the schedules.\n", budget.Format(p.Daily))
	}
	shared := t.SharedBudgets()
	for _, pool := range slices.Sorted(maps.Keys(shared)) {
		owner := "the fleet"
		if pool != canary.WholeFleet {
			owner = "pool " + pool
		}
		fmt.Fprintf(out, "  That is its part of the %s a day of %s.\n", budget.Format(shared[pool]), owner)
	}
	fmt.Fprintf(out, "  Short rounds %s, deep rounds %s, follow-ups %s, rollouts and catch-ups %s.\n",
		budget.Format(p.Shares[canary.ShortAccount]), budget.Format(p.Shares[canary.DeepAccount]),
		budget.Format(p.Shares[canary.FollowUpAccount]), budget.Format(p.Shares[canary.ExtraAccount]))
	fmt.Fprintf(out, "  On a busy pool, a fault in the longest prompts %s.\n\n", pageDelay(p))
	for _, warning := range warnings {
		fmt.Fprintf(out, "  Warning: %s\n\n", warning)
	}

	fmt.Fprintln(table, "  SCENARIO\tTOKENS\tCOVERED")
	for _, c := range p.Cells {
		length, covered := "", "every "+spanOf(c.Every)
		if c.Band != (canary.Band{}) {
			length = c.Band.String()
		}
		if c.OutOfReach != "" {
			covered = "never: out of the budget's reach"
		}
		fmt.Fprintf(table, "  %s\t%s\t%s\n", c.Scenario, length, covered)
	}
	_ = table.Flush()
	if outOfReach(p) {
		fmt.Fprintln(out, "\n  The target will be blind. Raise the budget, or leave out what it cannot reach with exclude_above or scenarios.")
	}
	if leftOut := scenario.LeftOut(t); len(leftOut) > 0 {
		fmt.Fprintln(out, "\n  Not tested")
		for _, subject := range slices.Sorted(maps.Keys(leftOut)) {
			fmt.Fprintf(out, "    %s: %s\n", subject, leftOut[subject])
		}
	}
	fmt.Fprintln(out)
}

// rateWarnings names each declared rate that is too low for the short rounds of p and
// of the other plans in its pool.
func rateWarnings(p *schedule.Plan, plans []*schedule.Plan) (warnings []string) {
	caps, rounds := p.Target.Caps, "short rounds"
	tokens, requests := p.ShortRate()
	for _, other := range plans {
		if other != p && caps.Pool != "" && other.Target.Caps.Pool == caps.Pool {
			t, r := other.ShortRate()
			tokens, requests, rounds = tokens+t, requests+r, fmt.Sprintf("the short rounds of pool %q", caps.Pool)
		}
	}
	check := func(unit string, needed float64, allowed int) {
		if allowed > 0 && needed > float64(allowed) {
			warnings = append(warnings, fmt.Sprintf("%s alone need %.0f %s a minute, and %[3]s_per_minute allows %d.\n"+
				"  Slots will be skipped, and deep rounds will wait. Lengthen schedule, or raise the limit.", rounds, math.Ceil(needed), unit, allowed))
		}
	}
	check("tokens", tokens, caps.TokensPerMinute)
	check("requests", requests, caps.RequestsPerMinute)
	return warnings
}

// pageDelay says how long the budget holds up the trials that a page needs.
func pageDelay(p *schedule.Plan) string {
	switch days, ok := p.DaysToPage(); {
	case !ok:
		return "cannot page, as no day's budget covers a trial of it; the target turns blind instead"
	case days == 0:
		return "pages on the day of its first bad reply"
	default:
		return fmt.Sprintf("pages up to %s after its first bad reply, as the trials wait for the budget", prose.Count(days, "day"))
	}
}

// spanOf writes a duration as a person would say it.
func spanOf(d time.Duration) string {
	for _, unit := range []struct {
		name string
		size time.Duration
	}{{"day", 24 * time.Hour}, {"hour", time.Hour}, {"minute", time.Minute}} {
		if d == unit.size {
			return unit.name
		} else if d > unit.size {
			return strings.TrimSuffix(fmt.Sprintf("%.1f", float64(d)/float64(unit.size)), ".0") + " " + unit.name + "s"
		}
	}
	return prose.Count(int(d.Seconds()), "second")
}
