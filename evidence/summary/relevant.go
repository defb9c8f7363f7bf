package summary

import (
	"cmp"
	"slices"

	"crosstalk/canary"
	"crosstalk/evidence/ledger"
)

// Relevant returns, in order of time, those of a log's events that bear on the
// period: its own, what was still in force at its start, and the whole timeline of
// each incident that was unresolved or acted on in it.
func Relevant(events []*ledger.Event, scope Scope) []*ledger.Event {
	events = slices.SortedFunc(slices.Values(events), func(a, b *ledger.Event) int {
		return cmp.Or(cmp.Compare(a.At, b.At), cmp.Compare(a.ID, b.ID))
	})
	incidents, silences := map[int64]bool{}, map[string]bool{}
	var config, pause *ledger.Event // The last of each before the period.
	for _, e := range events {
		if e.At >= scope.End() {
			break
		}
		earlier := e.At < scope.From
		if e.IncidentID != 0 && !earlier {
			incidents[e.IncidentID] = true
		}
		switch canary.EventType(e.Type) {
		case canary.Opened:
			incidents[e.IncidentID] = true
		case canary.Resolved:
			incidents[e.IncidentID] = !earlier
		case canary.Silenced:
			silences[e.Get("silence_id")] = e.Until() > scope.From
		case canary.SilenceEnded:
			silences[e.Get("silence_id")] = !earlier
		case canary.ConfigChanged, canary.TargetRemoved:
			if earlier {
				config = e
			}
		case canary.Paused, canary.Resumed:
			if earlier {
				pause = e
			}
		}
	}
	return slices.DeleteFunc(events, func(e *ledger.Event) bool {
		kind := canary.EventType(e.Type)
		keep := scope.Holds(e.At) || e.IncidentID != 0 && incidents[e.IncidentID] || e == config || e == pause && kind == canary.Paused ||
			e.At < scope.From && (kind == canary.RiskAccepted && e.Until() > scope.From || kind == canary.Silenced && silences[e.Get("silence_id")])
		return !keep
	})
}

// Needed returns the ids of the events that a pack must hold, given all of a log's
// and those that it holds anyway. Besides the relevant ones, those are whatever ends
// something that it would otherwise show as lasting, and every reset of the keys.
func Needed(events, held []*ledger.Event, scope Scope) map[int64]bool {
	needed := map[int64]bool{}
	for _, e := range Relevant(events, scope) {
		needed[e.ID] = true
	}
	incidents, silences := map[int64]bool{}, map[string]bool{}
	for _, e := range held {
		incidents[e.IncidentID], silences[e.Get("silence_id")] = true, true
	}
	var resumed int64 // The last before the period.
	for _, e := range events {
		switch canary.EventType(e.Type) {
		case canary.Resolved:
			needed[e.ID] = needed[e.ID] || incidents[e.IncidentID]
		case canary.SilenceEnded:
			needed[e.ID] = needed[e.ID] || silences[e.Get("silence_id")]
		case canary.Resumed:
			if e.At < scope.From {
				resumed = e.ID
			}
		case canary.KeysReset:
			needed[e.ID] = true
		}
	}
	needed[resumed] = true
	return needed
}
