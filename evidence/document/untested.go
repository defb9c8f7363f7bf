package document

import (
	"fmt"
	"slices"
	"strings"

	"crosstalk/canary"
	"crosstalk/evidence/summary"
)

func (d *Document) untested() {
	d.add(paragraph("Probing from outside cannot show any of the following. Ask the provider about them."), bullets{
		"How the service separates tenants inside, and whether it clears memory between them.",
		"Leaks through logs, support tools, training data or storage, and any leak that does not come back in a reply.",
		"Machines, regions and models that the probes never reached, and faults that came and went between rounds.",
		"Images, audio, files, fine-tuned adapters and batch jobs. The probes are text only.",
	})
	t := table{Columns: []column{words("Target", 22), words("Not tested", 78)}}
	stated := false
	for _, x := range d.src.Targets {
		lines, config := leftOut(x), latestConfig(x)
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
		d.add(aside("* As Crosstalk judged it when this report was made. Unlike the rest, this does not come from the period's records."))
	}
}

// leftOut says what the records show was never tried on t.
func leftOut(t *summary.Target) []string {
	if t.Probes.Sighted() == 0 {
		return []string{"Everything: no probe of this period could have shown a leak."}
	}
	var lines, lengths []string
	config := latestConfig(t)
	for _, b := range allBands(t) {
		if b.Probes.Sighted() == 0 {
			lengths = append(lengths, canary.Band{Low: int(b.Low), High: int(b.High)}.String())
		}
	}
	if len(lengths) > 0 {
		lines = append(lines, "Prompt lengths, in tokens: "+list(lengths, 30)+".")
	}
	if config.ExcludeAbove > 0 {
		lines = append(lines, "Prompts above "+canary.FormatTokens(config.ExcludeAbove)+" tokens, which the operator excluded.")
	}
	for _, s := range scenariosOf(t) {
		why := "It sent no probe in this period."
		switch p := t.Scenarios[string(s)]; {
		case p != nil && p.Total > p.Blind, s.Info().Probeless && config.Runs(s):
			continue
		case p != nil:
			why = "Every probe was blind."
		case config.Runs(s):
		case config.Lacks(s) != "" && !config.Scenarios[s].Off:
			why = "This application cannot take it."
		case s.Info().Needs == canary.NeedsStoredReplies && !config.Scenarios[s].Off:
			why = "This interface stores no replies."
		case s.Info().Needs == canary.NeedsIntrusion && !config.Scenarios[s].Off:
			why = "It could disturb real customers, and the operator has not allowed it."
		default:
			why = "The operator switched it off."
		}
		lines = append(lines, fmt.Sprintf("%s. %s", scenarioName(s), why))
	}
	if !crossTenant(t) {
		lines = append(lines, "Isolation between accounts. No two tenants of different accounts were tested against each other, so only leaks between requests could show.")
	}
	return lines
}

// crossTenant reports whether tenants that the provider takes for strangers were tested against each other.
func crossTenant(t *summary.Target) bool {
	config := latestConfig(t)
	return slices.ContainsFunc(t.Pairs, func(p summary.Pair) bool {
		return p.Probes+p.Leaks > 0 && config.Tenant(p.Donor).Apart(config.Tenant(p.Receiver))
	})
}
