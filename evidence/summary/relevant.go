package summary

import (
	"cmp"
	"slices"

	"crosstalk/canary"
	"crosstalk/evidence/ledger"
)

// Relevant returns, in order of time, those of a log's events that bear on the
// period: its own, what was still in force at its start, and the whole timeline of
// each incident that was unresolved or acted on in it. An accepted risk comes with its
// withdrawal, however late.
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
	risks := risksIn(events, scope)
	return slices.DeleteFunc(events, func(e *ledger.Event) bool {
		kind := canary.EventType(e.Type)
		keep := scope.Holds(e.At) || e.IncidentID != 0 && incidents[e.IncidentID] || e == config || e == pause && kind == canary.Paused ||
			risks[e] || e.At < scope.From && kind == canary.Silenced && silences[e.Get("silence_id")]
		return !keep
	})
}

// risksIn picks, from events in order of time, the acceptances that were made or in
// force in the period, and the withdrawals that ended them.
func risksIn(events []*ledger.Event, scope Scope) map[*ledger.Event]bool {
	risks := map[*ledger.Event]bool{}
	withdrawals := map[string]*ledger.Event{} // The next of each kind.
	for _, e := range slices.Backward(events) {
		switch canary.EventType(e.Type) {
		case canary.AcceptanceWithdrawn:
			withdrawals[e.Get("kind")] = e
		case canary.RiskAccepted:
			end, withdrawal := e.Until(), withdrawals[e.Get("kind")]
			withdrawn := withdrawal != nil && withdrawal.At < end
			if withdrawn {
				end = withdrawal.At
			}
			if risks[e] = scope.Holds(e.At) || e.At < scope.From && end > scope.From; risks[e] && withdrawn {
				risks[withdrawal] = true
			}
		}
	}
	return risks
}

// Needed returns the ids of the events that a pack must hold, given all of a log's
// and those that it holds anyway. Besides the relevant ones, those are whatever ends
// something that it would otherwise show as lasting, and every reset of the keys.
func Needed(events, held []*ledger.Event, scope Scope) map[int64]bool {
	needed := map[int64]bool{}
	resolvedAt := map[ledger.Time]bool{} // A removal at that moment was the cause.
	for _, e := range Relevant(events, scope) {
		if needed[e.ID] = true; canary.EventType(e.Type) == canary.Resolved {
			resolvedAt[e.At] = true
		}
	}
	incidents, silences, accepted := map[int64]bool{}, map[string]bool{}, map[string]bool{}
	for _, e := range held {
		incidents[e.IncidentID], silences[e.Get("silence_id")] = true, true
		if canary.EventType(e.Type) == canary.RiskAccepted {
			accepted[e.Get("kind")] = true
		}
	}
	var resumed int64 // The last before the period.
	for _, e := range events {
		switch canary.EventType(e.Type) {
		case canary.Resolved:
			needed[e.ID] = needed[e.ID] || incidents[e.IncidentID]
		case canary.SilenceEnded:
			needed[e.ID] = needed[e.ID] || silences[e.Get("silence_id")]
		case canary.AcceptanceWithdrawn:
			needed[e.ID] = needed[e.ID] || accepted[e.Get("kind")]
		case canary.TargetRemoved:
			needed[e.ID] = needed[e.ID] || resolvedAt[e.At]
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

func removedAt(events []*ledger.Event, at ledger.Time) bool {
	return slices.ContainsFunc(events, func(e *ledger.Event) bool { return e.At == at && canary.EventType(e.Type) == canary.TargetRemoved })
}
