package summary

import (
	"slices"

	"crosstalk/canary"
	"crosstalk/evidence/ledger"
)

// Concern is one reason for a reader to look at a target, as things stood when the pack was made.
type Concern struct {
	Name ConcernName `json:"name"`
	// About holds the kinds of finding, the shortfalls or the objectives behind it.
	About []string `json:"about,omitempty"`
}

// ConcernName says what a concern is.
type ConcernName string

// The concerns. A kind of finding is unconfirmed if its incident ended without clean
// probes behind that, or if it never had one.
const (
	LeakUnresolved     ConcernName = "leak_unresolved"
	LeakUnconfirmed    ConcernName = "leak_unconfirmed"
	LeakMended         ConcernName = "leak_mended"
	WarningUnresolved  ConcernName = "warning_unresolved"
	WarningUnconfirmed ConcernName = "warning_unconfirmed"
	WarningAccepted    ConcernName = "warning_accepted"
	WarningEnded       ConcernName = "warning_ended"
	FalseAlarm         ConcernName = "false_alarm"
	Unseen             ConcernName = "unseen"     // The result is blind, or there is no data.
	Incomplete         ConcernName = "incomplete" // There are shortfalls besides.
	Unlisted           ConcernName = "unlisted"   // A template's list of models could not be read for a time.
	Late               ConcernName = "late"       // A response missed its objective.
	Removed            ConcernName = "removed"    // The target was no longer served when the period ended.
)

func (l *Log) concerns() (concerns []Concern) {
	t := &l.target
	if t.StandIn {
		return []Concern{{Name: Unlisted}}
	}
	note := func(name ConcernName, about ...string) {
		if i := slices.IndexFunc(concerns, func(c Concern) bool { return c.Name == name }); i >= 0 {
			concerns[i].About = append(concerns[i].About, about...)
		} else {
			concerns = append(concerns, Concern{name, about})
		}
	}
	kinds := l.standingKinds()
	for _, kind := range kinds {
		note(l.fateOf(kind), kind)
	}
	if t.Result == Leak && !slices.ContainsFunc(kinds, isLeak) {
		note(LeakUnconfirmed)
	}
	if t.Result == Blind || t.Result == NoData {
		note(Unseen)
	} else {
		for _, s := range t.Shortfalls {
			note(Incomplete, string(s))
		}
	}
	for _, step := range t.lateSteps() {
		note(Late, step)
	}
	if t.removed() {
		note(Removed)
	}
	return concerns
}

// fateOf says what became of a kind of finding, by its latest incident. A false alarm
// does not hide an earlier, true one.
func (l *Log) fateOf(kind string) ConcernName {
	var last *Incident
	for _, i := range l.target.Incidents {
		if i.Kind == kind && (i.StoodIn(l.scope) || i.Findings > 0) && (last == nil || canary.Resolution(i.Resolution) != canary.FalseAlarm) {
			last = i
		}
	}
	unresolved, unconfirmed, mended := WarningUnresolved, WarningUnconfirmed, WarningEnded
	if isLeak(kind) {
		unresolved, unconfirmed, mended = LeakUnresolved, LeakUnconfirmed, LeakMended
	}
	if last != nil && last.Resolved == nil {
		return unresolved
	}
	if last == nil || l.loose[kind] > last.Resolved.At {
		if !isLeak(kind) && l.acceptedAt(kind, l.loose[kind]) {
			return WarningAccepted
		}
		return unconfirmed
	}
	switch r := canary.Resolution(last.Resolution); {
	case r == canary.FalseAlarm:
		return FalseAlarm
	case r == canary.Cleared, r == canary.Fixed && last.Verified:
		return mended
	case r == canary.Accepted && !isLeak(kind):
		return WarningAccepted
	default:
		return unconfirmed
	}
}

// acceptedAt reports whether a kind was an accepted risk at that time.
func (l *Log) acceptedAt(kind string, at ledger.Time) (accepted bool) {
	for _, e := range l.target.Events {
		if e.At > at || e.Detail["kind"] != kind {
			continue
		}
		switch canary.EventType(e.Type) {
		case canary.RiskAccepted:
			accepted = at < ledger.ParseTime(e.Detail["until"])
		case canary.AcceptanceWithdrawn:
			accepted = false
		}
	}
	return accepted
}

func (t *Target) removed() (removed bool) {
	for _, e := range t.Events {
		switch canary.EventType(e.Type) {
		case canary.TargetRemoved:
			removed = true
		case canary.ConfigChanged:
			removed = false
		}
	}
	return removed
}
