package document

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"crosstalk/canary"
	"crosstalk/evidence/summary"
	"crosstalk/internal/base/config"
	"crosstalk/internal/base/prose"
)

// targetOf reads a snapshot as far as this build can. configs.jsonl has all of it.
func targetOf(c *summary.Config) canary.Target {
	var t canary.Target
	_ = json.Unmarshal(c.Text, &t)
	return t
}

func latestConfig(t *summary.Target) canary.Target {
	if len(t.Configs) == 0 {
		return canary.Target{}
	}
	return targetOf(t.Configs[len(t.Configs)-1])
}

func (d *Document) configs() {
	if len(d.src.Targets) == 0 && len(d.src.Administration.Configs) == 0 {
		d.add(paragraph(nothingRecorded))
	}
	for _, t := range d.src.Targets {
		d.add(heading{2, label(t)})
		d.history(t.Configs, func(c *summary.Config) facts { return targetFacts(c, scenariosOf(t)) })
	}
	if configs := d.src.Administration.Configs; len(configs) > 0 {
		d.add(heading{2, "Alerts, access and retention"})
		d.history(configs, settingsFacts)
	}
}

// history gives the first config in full, and of each later one what changed.
func (d *Document) history(configs []*summary.Config, describe func(*summary.Config) facts) {
	if len(configs) == 0 {
		d.add(paragraph("None was in force in this period."))
	}
	for i, c := range configs {
		text := "In force from " + stamp(c.From)
		if c.Rounds > 0 {
			text += ", for " + prose.Count(c.Rounds, "round") + " of this period"
		}
		text += ". Its hash starts with " + shortHash(c.Hash) + "."
		shown := describe(c)
		if i > 0 {
			before := describe(configs[i-1])
			shown = slices.DeleteFunc(shown, func(f [2]string) bool { return slices.Contains(before, f) })
			text += " Settings that differ from the one before: " + list(changedKeys(configs[i-1].Text, c.Text), 12) + "."
		}
		if d.add(paragraph(text)); len(shown) > 0 {
			d.add(shown)
		}
	}
}

func shortHash(hash string) string { return hash[:min(12, len(hash))] }

func changedKeys(before, after []byte) []string {
	var a, b map[string]json.RawMessage
	_, _ = json.Unmarshal(before, &a), json.Unmarshal(after, &b) // What is no object has no keys.
	keys := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(keys)
	return slices.DeleteFunc(slices.Compact(keys), func(key string) bool { return string(a[key]) == string(b[key]) })
}

// scenariosOf lists the scenarios that the release which probed t is known to have
// had. A later one may not have existed in the period, unless it left a trace.
func scenariosOf(t *summary.Target) []canary.Scenario {
	return slices.DeleteFunc(canary.Scenarios(), func(s canary.Scenario) bool {
		_, configured := latestConfig(t).Scenarios[s]
		expected := s.Info().Needs == canary.NeedsSetup && latestConfig(t).Application != nil
		return s.Info().Later && !expected && t.Scenarios[string(s)] == nil && !configured
	})
}

func targetFacts(c *summary.Config, known []canary.Scenario) facts {
	t := targetOf(c)
	var tenants, scenarios []string
	for _, x := range t.Tenants {
		if x.Account != "" {
			x.Name += " (account " + x.Account + ")"
		}
		tenants = append(tenants, x.Name)
	}
	for _, s := range known {
		if t.Runs(s) {
			scenarios = append(scenarios, string(s))
		}
	}
	lengths := "As the service reports"
	if t.ContextTokens > 0 {
		lengths = prose.Count(t.ContextTokens, "token")
	}
	if t.ExcludeAbove > 0 {
		lengths += "; not tested above " + prose.Number(t.ExcludeAbove)
	}
	budget := "What the schedules need"
	if b := t.Budget; b.Money > 0 {
		budget = strings.TrimSpace(b.Currency+" "+strconv.FormatFloat(b.Money, 'f', -1, 64)) + " a day"
	} else if b.Tokens > 0 {
		budget = prose.Count(int(b.Tokens), "token") + " a day"
	}
	return facts{
		{"Model", fmt.Sprintf("%s at %s (%s)", t.Subject(), t.URL, t.API)},
		{"Length limit", lengths},
		{"Tenants", list(tenants, 40)},
		{"Schedules", "Short rounds " + scheduleWords(t.Schedule) + "; deep rounds " + scheduleWords(t.DeepSchedule)},
		{"Scenarios", sentence(list(scenarios, 40))},
		{"Budget", budget},
	}
}

func scheduleWords(spec string) string {
	if words, ok := strings.CutPrefix(spec, "@"); ok {
		return words
	}
	return `on the cron schedule "` + spec + `"`
}

func settingsFacts(c *summary.Config) facts {
	var cfg config.Config
	_ = json.Unmarshal(c.Text, &cfg) // As in targetOf.
	var receivers, access []string
	for _, r := range cfg.Alerts {
		receivers = append(receivers, fmt.Sprintf("%s (%s)", r.Name, r.Type))
	}
	for _, t := range cfg.Auth.Tokens {
		access = append(access, fmt.Sprintf("%s (%s)", t.Name, t.Role))
	}
	if cfg.Auth.Proxy != nil {
		access = append(access, "single sign-on")
	}
	checkpoints := "Not sent anywhere"
	if c := cfg.Evidence.Checkpoints; c != nil {
		checkpoints = "Sent outside the database " + scheduleWords(c.Schedule)
	}
	keep := cfg.Retention
	return facts{
		{"Alerts go to", cmp.Or(list(receivers, 20), "Nobody")},
		{"Access", cmp.Or(list(access, 20), "Anyone on the machine itself")},
		{"Checkpoints", checkpoints},
		{"Retention", fmt.Sprintf("Reply text %s, probe records %s, incident evidence %s",
			span(int64(keep.Replies.Seconds())), span(int64(keep.Probes.Seconds())), span(int64(keep.Incidents.Seconds())))},
	}
}
