package summary

import (
	"slices"

	"crosstalk/canary"
)

// assess adds what format 1 lacked: one statement of what was tested and of what
// needs attention, from all the period's records and configs, for every section of a
// report to draw on.
func (l *Log) assess() {
	t := &l.target
	l.correctRemovals()
	t.StandIn = len(t.Configs) > 0 && !slices.ContainsFunc(t.Configs, func(c *Config) bool { return c.settings.Template != t.Name })
	t.ExcludedAbove = excludedThroughout(t.Configs)
	for i, p := range t.Pairs {
		t.Pairs[i].SameAccount = p.Donor != p.Receiver && !l.apart(p.Donor, p.Receiver)
	}
	window := 0
	for _, c := range t.Configs {
		window = max(window, c.settings.ContextTokens)
	}
	t.Bands = t.BandsUpTo(max(window, t.longestBand()))
	l.assessLengths()
	t.Result = resultOf(t, l.scope)
	// A round is blind if any part of it is, and its other probes still show something.
	if t.Result == Blind && t.Probes.mostlyClean() && t.Controls.Missed == 0 && t.betweenAccounts() {
		t.Result = Partial
	}
	t.Topics = l.topics()
	t.Concerns = l.concerns()
}

// apart reports whether some config that has both tenants takes them for strangers.
func (l *Log) apart(a, b string) bool {
	known := slices.DeleteFunc(slices.Clone(l.target.Configs), func(c *Config) bool { return !c.settings.has(a) || !c.settings.has(b) })
	return len(known) == 0 || slices.ContainsFunc(known, func(c *Config) bool { return c.settings.apart(a, b) })
}

// betweenAccounts reports whether strangers were tested against each other.
func (t *Target) betweenAccounts() bool {
	return slices.ContainsFunc(t.Pairs, func(p Pair) bool { return p.Donor != p.Receiver && !p.SameAccount && p.Probes+p.Leaks > 0 })
}

// excludedThroughout returns the length above which every config left prompts out, or zero.
func excludedThroughout(configs []*Config) (tokens int) {
	for _, c := range configs {
		if c.settings.ExcludeAbove == 0 {
			return 0
		}
		tokens = max(tokens, c.settings.ExcludeAbove)
	}
	return tokens
}

// assessLengths makes the shortfalls agree with the bands.
func (l *Log) assessLengths() {
	t := &l.target
	some := func(match func(*Band) bool) bool { return slices.ContainsFunc(t.Bands, match) }
	if !l.long && some(func(b *Band) bool { return !b.band().Short() && b.Probes.Sighted() > 0 }) {
		t.Shortfalls = slices.DeleteFunc(t.Shortfalls, func(s Shortfall) bool { return s == NoLongPrompts })
		if some(func(b *Band) bool { return b.Probes.Total == 0 && !b.band().Past() && !t.Excludes(b) }) {
			t.Shortfalls = append(t.Shortfalls, BandUntried)
		}
	}
	if some((*Band).OnlyWrong) {
		t.Shortfalls = append(t.Shortfalls, BandWrong)
	}
}

// Excludes reports whether the operator left b out for the whole period.
func (t *Target) Excludes(b *Band) bool {
	return t.ExcludedAbove > 0 && b.Low >= int64(t.ExcludedAbove)
}

// correctRemovals gives their true cause to the incidents that release 1 recorded as
// cleared at the moment that their target was removed.
func (l *Log) correctRemovals() {
	for _, i := range l.target.Incidents {
		if canary.Resolution(i.Resolution) != canary.Cleared || !removedAt(l.events, i.Resolved.At) {
			continue
		}
		i.Resolution = string(canary.Removed)
		for n, e := range i.Timeline {
			if canary.EventType(e.Type) == canary.Resolved {
				e.Detail["resolution"] = i.Resolution
				i.Timeline[n].Text = "The record says cleared, but the target was removed at that moment."
			}
		}
	}
}
