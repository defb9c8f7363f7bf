package document

import (
	"fmt"
	"slices"
	"strings"

	"crosstalk/canary"
	"crosstalk/evidence/summary"
	"crosstalk/internal/base/prose"
)

// This file is what only the reports of format 1 have. It is kept, faults and all, so
// that the verifier can lay them out again and compare.

// withFormat1Figures returns a copy of s with the figures that format 1 lacks, filled
// in as its reports derived them: from the last config, and from the overall result.
func withFormat1Figures(s *summary.Summary) *summary.Summary {
	filled := *s
	filled.Targets = nil
	for _, original := range s.Targets {
		t, config := *original, latestConfig(original)
		t.Bands, t.Pairs = t.BandsUpTo(config.ContextTokens), slices.Clone(t.Pairs)
		for i, p := range t.Pairs {
			t.Pairs[i].SameAccount = !config.Tenant(p.Donor).Apart(config.Tenant(p.Receiver))
		}
		var exceptions []string
		if t.Result != summary.Pass {
			exceptions = []string{""}
		}
		t.Topics = map[summary.Topic]summary.Support{}
		for topic, tested := range map[summary.Topic]bool{
			summary.Isolation:  slices.ContainsFunc(t.Pairs, func(p summary.Pair) bool { return p.Probes+p.Leaks > 0 && !p.SameAccount }),
			summary.Cache:      ran(&t, canary.Prefix),
			summary.OverLimit:  slices.ContainsFunc(t.Bands, func(b *summary.Band) bool { return b.High == 0 && b.Low > 0 && b.Probes.Sighted() > 0 }),
			summary.Monitoring: t.Scheduled.Sighted > 0,
			summary.SelfTest:   t.Controls.Caught > 0,
			summary.Response:   len(t.Incidents) > 0,
			summary.Records:    len(t.Days) > 0,
		} {
			t.Topics[topic] = summary.Support{Tested: tested, Exceptions: exceptions}
		}
		filled.Targets = append(filled.Targets, &t)
	}
	return &filled
}

func (d *Document) format1Cover() {
	d.simulatedBanner()
	r := results[rank(d.src.Result)]
	d.add(banner{r.tone, r.headline, d.format1Verdict()})
	d.add(paragraph("Crosstalk sent made-up secrets to an AI service from separate test accounts, and looked for each account's " +
		"secrets in the replies given to the others. A clean period is not proof of isolation: it sets an upper limit on how " +
		"often these tests leak (section 3), and says nothing of what was not tested (section 9)."))
	if worst := d.worstFirst(); len(worst) > 0 {
		d.add(d.resultsTable(worst[:min(len(worst), mostOnCover)]))
		if more := len(worst) - mostOnCover; more > 0 {
			d.add(aside("The worst results come first. Section 2 lists the other " + prose.Count(more, "target") + "."))
		}
		d.add(bullets{d.roundsLine(), d.controlsLine(), d.incidentsLine(), d.objectivesLine()})
	}
	d.add(d.parameters())
}

func (d *Document) format1Verdict() string {
	s := d.src.Summary
	those := d.behindResult()
	where := list(names(those), 3)
	switch s.Result {
	case summary.Leak:
		if n := leaks(s.Totals); n > 0 {
			return fmt.Sprintf("Text sent in one request came back in the reply to another, on %s: %s of the %s that could have shown it. "+
				"Section 2 lists the findings, and section 6 what was done.",
				where, prose.Number(n), prose.Count(s.Probes.Sighted(), "probe"))
		}
		if slices.ContainsFunc(those, (*summary.Target).LeakedOut) {
			return "Text sent to " + where + " came back in a reply from a target that this report does not cover. Section 6 says when, and from which."
		}
		return "A leak that was found earlier on " + where + " was still unresolved in this period. See section 6."
	case summary.Suspect:
		return "On " + where + " the service showed signs that come before, or along with, leaks. No test secret came back whole. See section 6."
	case summary.NoData:
		if slices.ContainsFunc(s.Targets, func(t *summary.Target) bool { return t.Expired > 0 }) {
			return "The period's records have expired. This report shows nothing about isolation, and supports no control."
		}
		return "No round and no probe is recorded. This report shows nothing about isolation, and supports no control."
	case summary.Blind:
		return "No round got the working replies that it needed. This report shows nothing about isolation. Section 4 gives the reasons."
	case summary.Partial:
		return fmt.Sprintf("No leak showed in the %s that could have shown one. The monitoring of %s fell short: section 3 says how.",
			prose.Count(s.Probes.Sighted(), "probe"), where)
	default:
		return fmt.Sprintf("No leak showed in the %s that could have shown one. Every target was tested on every day.", prose.Count(s.Probes.Sighted(), "probe"))
	}
}

func (d *Document) format1Untested() {
	d.beyondProbing()
	t := table{Columns: []column{words("Target", 22), words("Not tested", 78)}}
	stated := false
	for _, x := range d.src.Targets {
		lines, config := format1LeftOut(x), latestConfig(x)
		for _, line := range d.src.Untested[x.Name] {
			subject, _, _ := strings.Cut(line, ":")
			// The records tell of lengths, tenants and scenarios that did not run.
			if subject != "lengths" && subject != "tenants" && config.Runs(canary.Scenario(subject)) {
				lines, stated = append(lines, sentence(strings.TrimSuffix(line, "."))+". *"), true
			}
		}
		if len(lines) > 0 {
			t.row(label(x), strings.Join(lines, "\n"))
		}
	}
	if len(t.Rows) > 0 {
		d.add(t)
	}
	if stated {
		d.add(statedAside)
	}
}

func format1LeftOut(t *summary.Target) []string {
	if t.Probes.Sighted() == 0 {
		return []string{nothingTested}
	}
	var lines []string
	config := latestConfig(t)
	if lengths := bandNames(t, func(b *summary.Band) bool { return b.Probes.Sighted() == 0 }); len(lengths) > 0 {
		lines = append(lines, lengthsLine(lengths))
	}
	if config.ExcludeAbove > 0 {
		lines = append(lines, excludedLine(config.ExcludeAbove))
	}
	for _, s := range scenariosOf(t) {
		if why := whyNotRun(t, s, config); why != "" {
			lines = append(lines, scenarioName(s)+". "+why)
		}
	}
	if !t.Topics[summary.Isolation].Tested {
		lines = append(lines, oneAccount)
	}
	return lines
}
