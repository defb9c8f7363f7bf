package document

import (
	"fmt"
	"maps"
	"slices"

	"crosstalk/evidence/summary"
	"crosstalk/internal/base/prose"
)

const nothingRecorded = "No data: nothing is recorded for this period."

func (d *Document) totals() {
	s := d.src.Summary
	if len(s.Targets) == 0 {
		d.add(paragraph(nothingRecorded))
		return
	}
	if !d.opensWithEachTarget() {
		d.add(heading{2, "Results"}, d.resultsTable(s.Targets))
	}
	d.adviceInFull()

	rounds := table{Columns: []column{
		words("Target", 22), words("Rounds", 13), figures("Total", 12), figures("Completed", 13), figures("Failed", 9),
		figures("Skipped", 10), figures("Missed", 9), figures("Could see", 12),
	}}
	probes := table{Columns: []column{
		words("Target", 26), figures("Total", 13), figures("Clean", 13), figures("Leak", 10), figures("Suspect", 11), figures("Blind", 11), figures("Not judged", 16),
	}}
	roundCells := func(name, which string, r summary.Rounds) []any {
		return []any{name, which, r.Total, r.Completed, r.Failed, r.Skipped, r.Missed, r.Sighted}
	}
	probeCells := func(name string, p summary.Probes) []any {
		return []any{name, p.Total, p.Pass, alarming(p.Leak, bad), p.Suspect, p.Blind, p.Unjudged}
	}
	for _, t := range s.Targets {
		rounds.row(roundCells(label(t), "Scheduled", t.Scheduled)...)
		if t.Other.Total > 0 {
			rounds.row(roundCells(label(t), "Other", t.Other)...)
		}
		probes.row(probeCells(label(t), t.Probes)...)
	}
	rounds.total(roundCells("All", "", s.Scheduled.Plus(s.Other))...)
	probes.total(probeCells("All", s.Probes)...)

	r := s.Scheduled
	d.add(heading{2, "Rounds"}, paragraph(fmt.Sprintf("Scheduled rounds reconcile: %s scheduled = %s completed + %s failed + %s skipped + %s missed.",
		prose.Number(r.Total), prose.Number(r.Completed), prose.Number(r.Failed), prose.Number(r.Skipped), prose.Number(r.Missed))))
	if s.Unrecorded > 0 {
		d.add(paragraph("About " + prose.Count(s.Unrecorded, "further round") + " fell due and left no record. They count against coverage, and are in section 4."))
	}
	d.add(rounds, aside("Failed rounds began and could not finish. Skipped ones were left out on purpose. Missed ones fell due while Crosstalk was "+
		"not running. Could see counts the completed rounds that could have seen a leak. Other rounds are spot checks, follow-ups, "+
		"retests and return visits. The last row's total is the number of rows in rounds.csv."))
	if n := s.Scheduled.Fumbled + s.Other.Fumbled; n > 0 {
		d.add(aside("Could see includes " + prose.Count(n, "round") + " that rounds.csv calls blind for a few wrong answers alone. " +
			"No probe there was blind, and most were clean. The wrong answers count as suspect probes."))
	}
	d.add(heading{2, "Probes"}, probes, aside("Total = clean + leak + suspect + blind + not judged, and is the number of rows in probes.csv. "+
		"Not judged are self-tests, requests cancelled on purpose, load, and requests that were never sent. Every reply is searched for leaks all the same."))

	findings := table{Columns: []column{words("Target", 20), words("Kind", 27), figures("Findings", 10), words("The first of them", 43)}}
	for _, t := range s.Targets {
		kinds := slices.Sorted(maps.Keys(t.Findings))
		slices.SortStableFunc(kinds, func(a, b string) int { return gravity(a) - gravity(b) })
		for _, kind := range kinds {
			findings.row(label(t), kindName(kind), t.Findings[kind], t.FirstFindings[kind])
		}
	}
	d.add(heading{2, "Findings"})
	d.addTable(findings, "There were no findings.", "")
}
