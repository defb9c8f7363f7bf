package summary

import (
	"slices"

	"crosstalk/canary"
	"crosstalk/evidence/ledger"
)

func (l *Log) shortfalls() []Shortfall {
	t := &l.target
	coverage := Objective{Share: DefaultCoverage, Of: t.Due(), Within: t.Scheduled.Sighted}
	if len(t.Objectives) > 0 && t.Objectives[0].Name == Coverage {
		coverage = t.Objectives[0]
	}
	var shortfalls []Shortfall
	note := func(s Shortfall, applies bool) {
		if applies {
			shortfalls = append(shortfalls, s)
		}
	}
	note(DaysUncovered, t.DaysCovered() < l.scope.Days())
	note(LowCoverage, coverage.Of > 0 && !coverage.Met())
	note(NoLongPrompts, !l.long)
	note(BandBlind, slices.ContainsFunc(t.Bands, func(b *Band) bool { return b.Probes.Sighted() == 0 }))
	note(ControlMissed, t.Controls.Missed > 0)
	note(BlindIncident, slices.ContainsFunc(t.Incidents, func(i *Incident) bool {
		// A shorter spell is a matter of coverage.
		return canary.Kind(i.Kind) == canary.Blindness && i.StoodIn(l.scope) && (i.Resolved == nil || i.Resolved.At-i.OpenedAt > ledger.Day)
	}))
	note(RecordsExpired, t.Expired > 0 || l.incidentsExpired)
	return shortfalls
}

// stood reports whether the period has a finding, or an unresolved incident, of a
// kind with that verdict.
func stood(t *Target, scope Scope, verdict canary.Verdict) bool {
	for kind := range t.Findings {
		if canary.Kind(kind).Verdict() == verdict {
			return true
		}
	}
	return slices.ContainsFunc(t.Incidents, func(i *Incident) bool { return canary.Kind(i.Kind).Verdict() == verdict && i.StoodIn(scope) })
}

// LeakedOut reports whether a marker sent to the target came back on another in the period.
func (t *Target) LeakedOut() bool {
	return slices.ContainsFunc(t.Events, func(e Event) bool { return canary.EventType(e.Type) == canary.LeakedOut })
}

func resultOf(t *Target, scope Scope) Result {
	switch {
	case t.Probes.Leak > 0 || t.LeakedOut() || stood(t, scope, canary.Leak):
		return Leak
	case stood(t, scope, canary.Suspect):
		return Suspect
	case len(t.Days) == 0:
		return NoData
	case t.Probes.Pass == 0 || t.Scheduled.Sighted+t.Other.Sighted == 0:
		return Blind
	case len(t.Shortfalls) > 0:
		return Partial
	default:
		return Pass
	}
}

// overall passes only if there is a target, and every one passes.
func overall(targets []*Target) Result {
	n := map[Result]int{}
	for _, t := range targets {
		n[t.Result]++
	}
	switch {
	case n[Leak] > 0:
		return Leak
	case n[Suspect] > 0:
		return Suspect
	case n[NoData] == len(targets):
		return NoData
	case n[NoData]+n[Blind] == len(targets):
		return Blind
	case n[Pass] == len(targets):
		return Pass
	default:
		return Partial
	}
}
