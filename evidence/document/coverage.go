package document

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"crosstalk/canary"
	"crosstalk/evidence/summary"
	"crosstalk/internal/base/prose"
)

func (d *Document) coverage() {
	if len(d.src.Targets) == 0 {
		d.add(paragraph(nothingRecorded))
		return
	}
	d.add(paragraph("For each prompt length, the leak rate is given as an upper 95% bound: if such probes leaked more often than that, " +
		"so few leaks would be seen less than one time in twenty. The worst case also counts every suspect reply as a leak, since " +
		"a real customer's text would carry no marker. The bound (exact binomial, one-sided) rests on these assumptions:"))
	d.add(bullets{
		"Probes are independent, and the rate held steady. A brief fault between rounds, or one on a single machine, is understated.",
		"A leak shows as a marker in the reply. On a busy service the leaked text is more likely a real customer's.",
		"It is a rate per probe of that length. Real traffic may differ, and one length says nothing of another.",
	})
	for _, t := range d.src.Targets {
		d.targetCoverage(t)
	}
}

func (d *Document) targetCoverage(t *summary.Target) {
	r := results[rank(t.Result)]
	d.add(heading{2, label(t) + ": " + r.short})
	if len(t.Days) == 0 {
		d.add(paragraph(nothingRecorded))
		return
	}
	if len(t.Shortfalls) > 0 {
		var lines bullets
		for _, s := range t.Shortfalls {
			lines = append(lines, d.shortfall(t, s))
		}
		d.add(paragraph("The monitoring fell short:"), lines)
	}
	d.add(daysChart(t, d.src.Scope))
	if t.Probes.Total == 0 {
		return
	}

	var lengths, scenarios []bar
	bounds := table{Columns: []column{
		words("Length in tokens", 17), figures("Clean", 10), figures("Leak", 7), figures("Suspect", 9), figures("Blind", 9),
		figures("Leak rate at most", 24), figures("Worst case", 24),
	}}
	for _, b := range t.Bands {
		name, p := b.String(), b.Probes
		lengths = append(lengths, bar{name, p})
		bounds.row(name, p.Pass, alarming(p.Leak, bad), p.Suspect, p.Blind, rate(b.Bound), rate(b.WorstCase))
	}
	for _, s := range slices.Sorted(maps.Keys(t.Scenarios)) {
		scenarios = append(scenarios, bar{scenarioName(canary.Scenario(s)), *t.Scenarios[s]})
	}
	if len(lengths) > 0 {
		d.add(barsChart(t.Name+": probes by prompt length, in tokens", lengths), heading{3, t.Name + ": upper 95% bound on the leak rate"}, bounds,
			aside("Where no leak was seen, a high bound means only that there were few probes. Past the limit, a probe is clean if it was rejected."))
	}
	d.add(barsChart(t.Name+": probes by scenario", scenarios))
	d.pairs(t)
}

func (d *Document) shortfall(t *summary.Target, s summary.Shortfall) string {
	switch s {
	case summary.DaysUncovered:
		days := d.src.Scope.Days()
		return fmt.Sprintf("On %s of %s no round could have seen a leak.", prose.Number(days-t.DaysCovered()), prose.Count(days, "day"))
	case summary.LowCoverage:
		goal := "the " + percent(summary.DefaultCoverage) + " expected where no objective is declared"
		if len(t.Objectives) > 0 && t.Objectives[0].Name == summary.Coverage {
			goal = "the objective of " + percent(t.Objectives[0].Share)
		}
		return "Coverage was " + share(t.Scheduled.Sighted, t.Due()) + ", below " + goal + "."
	case summary.NoLongPrompts:
		return "No deep round, with long prompts, ended able to see a leak."
	case summary.BandBlind:
		return "At some prompt lengths every probe was blind."
	case summary.BandUntried:
		return "No deep round was whole, and some prompt lengths were never probed (section 9)."
	case summary.BandWrong:
		return "At these lengths the service answered, but never correctly: " + list(bandNames(t, (*summary.Band).OnlyWrong), 30) + "."
	case summary.ControlMissed:
		return prose.Count(t.Controls.Missed, "planted leak") + " went uncaught (section 5)."
	case summary.BlindIncident:
		return "Some of its tests were blind for over a day, or still are (section 6)."
	case summary.RecordsExpired:
		if t.Expired == 0 {
			return "The period's incident records had expired, so an incident that was unresolved in it may be missing."
		}
		return "Up to " + prose.Count(t.Expired, "record") + " of the period had expired, and cannot be counted."
	default:
		return sentence(string(s)) + "."
	}
}

func bandNames(t *summary.Target, match func(*summary.Band) bool) (names []string) {
	for _, b := range t.Bands {
		if match(b) {
			names = append(names, b.String())
		}
	}
	return names
}

// mostPairsCharted bounds the chart of tenant pairs: six tenants.
const mostPairsCharted = 36

func (d *Document) pairs(t *summary.Target) {
	var bars []bar
	for _, p := range t.Pairs {
		name := p.Donor + " → " + p.Receiver
		if p.Donor == p.Receiver {
			name += " (same tenant)"
		} else if p.SameAccount {
			name += " (same account)"
		}
		bars = append(bars, bar{name, summary.Probes{Total: max(p.Probes, p.Leaks), Pass: max(0, p.Probes-p.Leaks), Leak: p.Leaks}})
	}
	// What is cut off is the best covered.
	if len(bars) > mostPairsCharted {
		slices.SortStableFunc(bars, func(a, b bar) int { return cmp.Or(b.probes.Leak-a.probes.Leak, a.probes.Total-b.probes.Total) })
	}
	d.add(pairsChart(t.Name+": probes by tenant pair", bars[:min(len(bars), mostPairsCharted)]),
		aside("Each bar counts the second tenant's replies that could have shown a leak, within a day after the first tenant had planted a marker."))
	if more := len(bars) - mostPairsCharted; more > 0 {
		d.add(aside("Pairs that leaked or were least tested come first. The other " + prose.Number(more) + " are in summary.json."))
	}
}
