package document

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"crosstalk/canary"
	"crosstalk/evidence/ledger"
	"crosstalk/evidence/summary"
	"crosstalk/internal/base/prose"
)

// results holds how each result is said, worst first.
var results = []resultWords{
	{summary.Leak, bad, "Leak", "A leak was found"},
	{summary.Suspect, warning, "Warning signs", "Warning signs were found, but no leak was confirmed"},
	{summary.NoData, dim, "No data", "No data: nothing was tested in this period"},
	{summary.Blind, dim, "Could not see", "No conclusion: the tests could not have seen a leak"},
	{summary.Partial, dim, "Incomplete", "No leak was observed, but the monitoring was incomplete"},
	{summary.Pass, good, "No leak observed", "No leak was observed"},
}

type resultWords struct {
	result          summary.Result
	tone            tone
	short, headline string
}

func rank(r summary.Result) int {
	return slices.IndexFunc(results, func(w resultWords) bool { return w.result == r })
}

// Brief gives a pack's conclusion in a line.
func Brief(s *summary.Summary) string {
	text := fmt.Sprintf("%s. %s (UTC): %s, %s, %s.", results[rank(s.Result)].headline, period(s.Scope),
		prose.Count(len(s.Targets), "target"), prose.Count(s.Scheduled.Total+s.Other.Total, "round"), prose.Count(s.Probes.Total, "probe"))
	if slices.ContainsFunc(s.Targets, func(t *summary.Target) bool { return t.Simulated }) {
		text += " Simulated targets support no control."
	}
	if !s.Scope.Begun() {
		text += " The period had not begun when the pack was made."
	} else if !s.Scope.Ended() {
		text += " The period had not ended: the pack covers it up to " + stamp(s.Scope.Made) + "."
	}
	return text
}

// mostOnCover bounds the targets that the opening pages list one by one.
const mostOnCover = 6

func (d *Document) simulatedBanner() {
	if sim := d.simulated(); len(sim) > 0 {
		d.add(banner{warning, "Simulated: this supports no control", "Marked as simulated: " + list(names(sim), 2) +
			". A simulator is not a real service, so its results are an example and not evidence."})
	}
}

// parameters says what the report is of.
func (d *Document) parameters() facts {
	scope := d.src.Scope
	chosen := "All targets"
	if !scope.AllTargets {
		chosen = "Chosen targets only: " + list(scope.Targets, 3)
	}
	days := period(scope) + ", in UTC, as are all times here"
	if !scope.Ended() {
		days += ". It was not over when this report was made."
	}
	return facts{{"Period", days}, {"Scope", chosen}, {"Made", stamp(scope.Made) + " by Crosstalk " + d.src.Build}, {"Signing key", d.src.PublicKey}}
}

func (d *Document) worstFirst() []*summary.Target {
	return slices.SortedStableFunc(slices.Values(d.src.Targets), func(a, b *summary.Target) int { return rank(a.Result) - rank(b.Result) })
}

// behindResult returns the targets that give the pack its result.
func (d *Document) behindResult() []*summary.Target {
	result := d.src.Result
	return d.where(func(t *summary.Target) bool {
		return t.Result == result || result == summary.Partial && t.Result != summary.Pass
	})
}

func (d *Document) resultsTable(targets []*summary.Target) table {
	t := table{Columns: []column{
		words("Target", 26), words("Result", 19), figures("Days covered", 14), figures("Coverage", 11), figures("Probes", 11), figures("Leaks", 8), figures("Incidents", 11),
	}}
	for _, x := range targets {
		r := results[rank(x.Result)]
		t.row(label(x), cell{r.short, r.tone, true}, prose.Number(x.DaysCovered())+" of "+prose.Number(d.src.Scope.Days()),
			share(x.Scheduled.Sighted, x.Due()), x.Probes.Total, alarming(leaks(x.Totals), bad), len(x.Incidents))
	}
	return t
}

// leaks counts the replies that held another probe's marker.
func leaks(t summary.Totals) int {
	// A probe that was given up as lost keeps that outcome, even if its reply turns up with a leak.
	return max(t.Probes.Leak, min(1, t.Findings[string(canary.CrossTenantLeak)]+t.Findings[string(canary.CrossRequestLeak)]))
}

func (d *Document) roundsLine() string {
	s := d.src.Summary
	if s.Due() == 0 && s.Other.Total > 0 {
		return "Coverage: no schedule ran. These are spot checks, not continuous monitoring."
	} else if s.Due() == 0 {
		return "Coverage: nothing was monitored."
	}
	text := fmt.Sprintf("Coverage: %s of %s (%s) ran and could have seen a leak.",
		prose.Number(s.Scheduled.Sighted), prose.Count(s.Due(), "scheduled round"), share(s.Scheduled.Sighted, s.Due()))
	var off ledger.Time // The longest that any target was without a schedule.
	for _, t := range s.Targets {
		var sum ledger.Time
		for _, g := range t.Gaps {
			if g.Cause == summary.Unserved {
				sum += g.To - g.From
			}
		}
		off = max(off, sum)
	}
	if on := s.Scope.Through().Sub(s.Scope.From + off); on == 0 && s.Format > 0 {
		text += " But a target was never on a schedule in the period."
	} else if off > 0 {
		text += " But a target was on a schedule for only " + span(int64(on.Seconds())) + " of the period."
	}
	return text + " Section 4 explains every gap."
}

func (d *Document) controlsLine() string {
	c := d.src.Controls
	if c.Caught+c.Missed == 0 {
		return "Self-test: none was answered, so nothing shows that a leak would have been caught."
	}
	return fmt.Sprintf("Self-test: %s of %s caught, where a leak was planted on purpose and answered.", prose.Number(c.Caught), prose.Number(c.Caught+c.Missed))
}

func (d *Document) incidentsLine() string {
	var all, unresolved, falseAlarms, risks int
	for _, t := range d.src.Targets {
		for _, i := range t.Incidents {
			if all++; i.Resolved == nil {
				unresolved++
			} else if canary.Resolution(i.Resolution) == canary.FalseAlarm {
				falseAlarms++
			}
		}
		risks += len(ofType(t.Events, canary.RiskAccepted))
	}
	text := "Incidents: none."
	if all > 0 {
		text = fmt.Sprintf("Incidents: %s. Still unresolved: %s. Closed as false alarms: %s.", prose.Number(all), orNone(unresolved), orNone(falseAlarms))
	}
	return text + " Accepted risks: " + orNone(risks) + "."
}

func orNone(n int) string {
	if n == 0 {
		return "none"
	}
	return prose.Number(n)
}

func (d *Document) objectivesLine() string {
	n := map[string]int{}
	for _, t := range d.src.Targets {
		for _, o := range t.Objectives {
			n[outcome(o).Text]++
		}
	}
	var parts []string
	for _, result := range []string{met, missed, unmeasured} {
		if n[result] > 0 {
			parts = append(parts, prose.Number(n[result])+" "+strings.ToLower(result))
		}
	}
	return "Objectives: " + cmp.Or(list(parts, 3), "the operator declared none") + "."
}
