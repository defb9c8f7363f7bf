package document

import (
	"cmp"
	"slices"

	"crosstalk/canary"
	"crosstalk/evidence/ledger"
	"crosstalk/evidence/summary"
	"crosstalk/internal/base/prose"
)

func ofType(events []summary.Event, t canary.EventType) []summary.Event {
	return slices.DeleteFunc(slices.Clone(events), func(e summary.Event) bool { return canary.EventType(e.Type) != t })
}

// parseStamp rewrites a time in an event's detail, and returns "" for anything else.
func parseStamp(text string) string {
	if t := ledger.ParseTime(text); t != 0 {
		return stamp(t)
	}
	return ""
}

// withdrawnAt returns when a later event ended an accepted risk early, or zero.
func withdrawnAt(risk summary.Event, later []summary.Event) ledger.Time {
	for _, e := range ofType(later, canary.AcceptanceWithdrawn) {
		if e.Detail["kind"] == risk.Detail["kind"] && e.At < ledger.ParseTime(risk.Detail["until"]) {
			return e.At
		}
	}
	return 0
}

func (d *Document) actions() {
	type action struct {
		target string
		summary.Event
	}
	var all []action
	for _, e := range d.src.Administration.Events {
		all = append(all, action{"All", e})
	}
	risks := table{Columns: []column{words("Target and risk", 28), words("Owner", 14), words("From, until", 20), words("Reason", 38)}}
	for _, t := range d.src.Targets {
		for _, e := range t.Events {
			all = append(all, action{label(t), e})
		}
		for i, e := range t.Events {
			if canary.EventType(e.Type) != canary.RiskAccepted {
				continue
			}
			until, reason := parseStamp(e.Detail["until"]), e.Text+"\nRecorded by "+e.Actor+"."
			if at := withdrawnAt(e, t.Events[i+1:]); at != 0 {
				until, reason = stamp(at), reason+" Withdrawn early: it was to last until "+until+"."
			}
			risks.row(label(t)+"\n"+kindName(e.Detail["kind"]), e.Detail["owner"], stamp(e.At)+"\n"+until, reason)
		}
		if slices.ContainsFunc(t.Configs, func(c *summary.Config) bool { return targetOf(c).SharedCacheAccepted }) {
			risks.row(label(t)+"\n"+kindName(string(canary.SharedCache)), "The operator", "While so configured", "The configuration declares that tenants may share the prompt cache.")
		}
	}
	d.add(heading{2, "Accepted risks"})
	d.addTable(risks, "No risk was accepted for this period.", "")

	slices.SortFunc(all, func(a, b action) int { return cmp.Or(cmp.Compare(a.At, b.At), cmp.Compare(a.ID, b.ID)) })
	t := table{Columns: []column{words("When", 12), words("Target", 17), words("Action", 17), words("By", 14), words("Detail", 40)}}
	expiries := 0
	for _, a := range all {
		switch kind := canary.EventType(a.Type); {
		case kind == canary.Expired:
			expiries++
		case kind == canary.RiskAccepted, kind == canary.AcceptanceWithdrawn:
		case kind == canary.Drilled, kind == canary.LeakedOut, kind == canary.ConfigChanged && a.At < d.src.Scope.From:
		default:
			t.row(stamp(a.At), a.target, eventName(a.Event), a.Actor, eventDetail(a.Event))
		}
	}
	d.add(heading{2, "Pauses, silences, changes and access to replies"})
	d.addTable(t, "There were none outside the incidents above.", "events.csv")
	if len(t.Rows) > 0 {
		d.add(aside("A pause stops the probes. A silence stops only the alerts. Actions that belong to an incident are in its timeline."))
	}
	if expiries > 0 {
		d.add(paragraph("Retention deleted old records or reply text " + prose.Count(expiries, "time") + ". Each is in events.csv."))
	}
}
