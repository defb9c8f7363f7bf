package document

import (
	"cmp"
	"fmt"
	"slices"

	"crosstalk/canary"
	"crosstalk/evidence/summary"
	"crosstalk/internal/base/prose"
)

func (d *Document) gaps() {
	type targetGap struct {
		target string
		summary.Gap
	}
	var all []targetGap
	for _, t := range d.src.Targets {
		for _, g := range t.Gaps {
			all = append(all, targetGap{label(t), g})
		}
	}
	if len(all) > mostRows {
		slices.SortStableFunc(all, func(a, b targetGap) int { return cmp.Compare(b.To-b.From, a.To-a.From) })
		d.add(paragraph("There were " + prose.Count(len(all), "gap") + ". The longest come first."))
	}
	t := table{Columns: []column{words("Target", 17), words("Schedule", 10), words("From, to", 20), figures("Rounds", 9), words("Reason", 44)}}
	for _, g := range all {
		when, slots, reason := stamp(g.From), "–", g.Reason
		if g.To != g.From {
			when += "\n" + stamp(g.To)
		}
		if g.Slots > 0 {
			slots = prose.Number(g.Slots)
		}
		if g.Cause != summary.Unserved && g.Cause != summary.Unrecorded && g.Cause != summary.Expired {
			reason = sentence(g.Cause) + ". " + sentence(g.Reason)
		}
		if g.Clean > 0 {
			reason += "\nThe gap is partial: section 3 counts its " + prose.Count(g.Clean, "clean probe") + "."
		}
		t.row(g.target, cmp.Or(sentence(g.Schedule), "All"), when, slots, reason)
	}
	if len(d.src.Targets) == 0 {
		d.add(paragraph("The whole period is a gap: no target was monitored."))
		return
	}
	d.add(paragraph("A gap is a run of scheduled rounds that could not have seen a leak, or a time without any. Section 8 says who paused what, and why."))
	d.addTable(t, "There were no gaps.", "gaps.csv")
}

func (d *Document) controls() {
	d.add(heading{2, "Self-tests"}, paragraph("A self-test, or control probe, plants a leak on purpose: it carries a marker that the search has not been "+
		"told about. When the model repeats that marker, the search must catch it and trace it to its sender."))
	t := table{Columns: []column{words("Target", 40), figures("Sent", 15), figures("Caught", 15), figures("Not caught", 15), figures("No reply", 15)}}
	for _, x := range d.src.Targets {
		c := x.Controls
		t.row(label(x), c.Total, c.Caught, alarming(c.Missed, warning), c.Total-c.Caught-c.Missed)
	}
	d.addTable(t, nothingRecorded, "")

	d.add(heading{2, "Alert drills"})
	drills := table{Columns: []column{words("When", 20), words("By", 16), words("Receiver", 18), words("Result", 46)}}
	for _, e := range ofType(d.src.Administration.Events, canary.Drilled) {
		result := cell{Text: e.Text}
		if e.Detail["result"] != "sent" {
			result.Tone = warning
		}
		drills.row(stamp(e.At), e.Actor, e.Detail["receiver"], result)
	}
	d.addTable(drills, "No test alert was sent in this period.", "events.csv")
}

const (
	met        = "Met"
	missed     = "Missed"
	unmeasured = "Not measured"
)

func outcome(o summary.Objective) cell {
	switch {
	case o.Of == 0:
		return cell{Text: unmeasured, Tone: dim}
	case o.Met():
		return cell{met, good, true}
	default:
		return cell{missed, bad, true}
	}
}

func (d *Document) objectives() {
	t := table{Columns: []column{words("Target", 22), words("Objective", 31), words("Achieved", 32), words("Result", 15)}}
	var without []*summary.Target
	for _, x := range d.src.Targets {
		if len(x.Objectives) == 0 {
			without = append(without, x)
		}
		for _, o := range x.Objectives {
			goal := sentence(o.Name) + " within " + span(int64(o.Seconds))
			achieved := fmt.Sprintf("%s of %s in time", prose.Number(o.Within), prose.Count(o.Of, "critical incident"))
			if o.Name == summary.Coverage {
				goal = "Coverage of at least " + percent(o.Share)
				achieved = fmt.Sprintf("%s (%s of %s)", share(o.Within, o.Of), prose.Number(o.Within), prose.Count(o.Of, "round"))
			}
			if o.ByResolution > 0 {
				achieved += ". That includes " + prose.Number(o.ByResolution) + " that nobody acknowledged: being resolved in time counts instead."
			}
			if o.Of == 0 {
				achieved = "None fell due"
			}
			t.row(label(x), goal, achieved, outcome(o))
		}
	}
	d.addTable(t, "The operator declared no objectives for coverage or response times.", "")
	if len(t.Rows) == 0 {
		return
	}
	if len(without) > 0 {
		d.add(paragraph("None was declared for " + list(names(without), 20) + "."))
	}
	d.add(aside("Objectives are the operator's own. If one changed in the period, the strictest value is used. Response times count from " +
		"the opening of each critical incident of the period. A step that is overdue counts as late."))
}
