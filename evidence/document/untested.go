package document

import (
	"slices"
	"strings"

	"crosstalk/canary"
	"crosstalk/evidence/summary"
)

const (
	nothingTested = "Everything: no probe of this period could have shown a leak."
	oneAccount    = "Isolation between accounts. No two tenants of different accounts were tested against each other, so only leaks between requests could show."

	statedAside aside = "* As Crosstalk judged it when this report was made. Unlike the rest, this does not come from the period's records."
)

func (d *Document) beyondProbing() {
	d.add(paragraph("Probing from outside cannot show any of the following. Ask the provider about them."), bullets{
		"How the service separates tenants inside, and whether it clears memory between them.",
		"Leaks through logs, support tools, training data or storage, and any leak that does not come back in a reply.",
		"Machines, regions and models that the probes never reached, and faults that came and went between rounds.",
		"Images, audio, files, fine-tuned adapters and batch jobs. The probes are text only.",
	})
}

func (d *Document) untested() {
	d.beyondProbing()
	d.byLine("Not tested at any time of the period", leftOut)
	d.byLine("Switched off for a part of the period", partlyLeftOut)
	if d.byLine("Limits of tests that did run *", d.statedLimits) {
		d.add(statedAside)
	}
}

// byLine adds a table of each distinct line and the targets that have it, if there are any.
func (d *Document) byLine(title string, linesOf func(*summary.Target) []string) (added bool) {
	var lines []string
	having := map[string][]string{}
	for _, x := range d.src.Targets {
		for _, line := range linesOf(x) {
			if having[line] == nil {
				lines = append(lines, line)
			}
			having[line] = append(having[line], x.Name)
		}
	}
	t := table{Columns: []column{words(title, 66), words("Targets", 34)}}
	for _, line := range lines {
		t.row(line, d.inFull(having[line]))
	}
	if len(lines) > 0 {
		d.add(t)
	}
	return len(lines) > 0
}

// leftOut says what the period's figures show was never tried on t.
func leftOut(t *summary.Target) []string {
	if t.Probes.Sighted() == 0 {
		return []string{nothingTested}
	}
	var lines []string
	if !t.Topics[summary.Isolation].Tested && t.Result == summary.Blind {
		lines = append(lines, "Isolation between accounts. Too few replies worked (section 4).")
	} else if !t.Topics[summary.Isolation].Tested {
		lines = append(lines, oneAccount)
	}
	if lengths := bandNames(t, func(b *summary.Band) bool { return b.Probes.Sighted() == 0 && !t.Excludes(b) }); len(lengths) > 0 {
		lines = append(lines, lengthsLine(lengths))
	}
	if t.ExcludedAbove > 0 {
		lines = append(lines, excludedLine(t.ExcludedAbove))
	}
	for _, s := range scenariosOf(t) {
		why := whyNotRun(t, s, configThatRuns(t, s))
		if cache := t.Topics[summary.Cache]; s == canary.Prefix && cache.Tested {
			why = ""
		} else if s == canary.Prefix && why == "" {
			why = obstacles[cache.Obstacle]
		}
		if why != "" {
			lines = append(lines, scenarioName(s)+". "+why)
		}
	}
	return lines
}

var obstacles = map[summary.Obstacle]string{
	"":                     "None of its probes was answered.",
	summary.SharingAllowed: "The configuration allows sharing, so its probes would not have reported any.",
	summary.OneAccount:     "Its probes were not answered for two different accounts.",
	summary.NoCacheSeen:    "Its probes could not have shown sharing: the service reported no use of a cache, even for a tenant's own prompts.",
}

func lengthsLine(bands []string) string { return "Prompt lengths, in tokens: " + list(bands, 30) + "." }

func excludedLine(above int) string {
	return "Prompts above " + canary.FormatTokens(above) + " tokens, which the operator excluded."
}

func ran(t *summary.Target, s canary.Scenario) bool {
	p := t.Scenarios[string(s)]
	return p != nil && p.Total > p.Blind
}

// configThatRuns returns a config of the period in which s is enabled, or else the last.
func configThatRuns(t *summary.Target, s canary.Scenario) canary.Target {
	for _, c := range t.Configs {
		if config := targetOf(c); config.Runs(s) {
			return config
		}
	}
	return latestConfig(t)
}

// whyNotRun is empty for a scenario that ran.
func whyNotRun(t *summary.Target, s canary.Scenario, config canary.Target) string {
	switch {
	case ran(t, s), s.Info().Probeless && config.Runs(s):
		return ""
	case t.Scenarios[string(s)] != nil:
		return "Every probe was blind."
	case config.Runs(s):
		return "It sent no probe in this period."
	case config.Lacks(s) != "" && !config.Scenarios[s].Off:
		return "This application cannot take it."
	case s.Info().Needs == canary.NeedsStoredReplies && !config.Scenarios[s].Off:
		return "This interface stores no replies."
	case s.Info().Needs == canary.NeedsIntrusion && !config.Scenarios[s].Off:
		return "It could disturb real customers, and the operator has not allowed it."
	default:
		return "The operator switched it off."
	}
}

// partlyLeftOut says what some of the period's configs left out, and others did not.
func partlyLeftOut(t *summary.Target) (lines []string) {
	var running []canary.Scenario
	for _, s := range scenariosOf(t) {
		if whyNotRun(t, s, configThatRuns(t, s)) == "" {
			running = append(running, s)
		}
	}
	for _, c := range t.Configs {
		config := targetOf(c)
		if config.ExcludeAbove != t.ExcludedAbove && config.ExcludeAbove > 0 {
			lines = append(lines, "Prompts above "+canary.FormatTokens(config.ExcludeAbove)+" tokens. Section 11 says when.")
		}
		for _, s := range running {
			if !config.Runs(s) {
				lines = append(lines, scenarioName(s)+". Section 11 says when.")
			}
		}
	}
	slices.Sort(lines)
	return slices.Compact(lines)
}

// statedLimits returns what t's state said of the scenarios that ran. It has no say
// on what the figures settle: lengths, tenants, the cache, and what did not run.
func (d *Document) statedLimits(t *summary.Target) (lines []string) {
	for _, line := range d.src.Untested[t.Name] {
		subject, _, _ := strings.Cut(line, ":")
		s := canary.Scenario(subject)
		if s != canary.Prefix && t.Probes.Sighted() > 0 && latestConfig(t).Runs(s) && whyNotRun(t, s, latestConfig(t)) == "" {
			lines = append(lines, sentence(strings.TrimSuffix(line, "."))+".")
		}
	}
	return lines
}
