package document

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"crosstalk/canary"
	"crosstalk/evidence/summary"
	"crosstalk/internal/base/prose"
)

const (
	// mostTimelines bounds the incidents that are told in full, and mostSteps each one's steps.
	mostTimelines = 100
	mostSteps     = 40
)

type targetIncident struct {
	target string
	*summary.Incident
}

func (d *Document) incidents() {
	var all []targetIncident
	findings, joined := 0, 0
	for _, t := range d.src.Targets {
		for _, i := range t.Incidents {
			all, joined = append(all, targetIncident{label(t), i}), joined+i.Findings
		}
	}
	for _, n := range d.src.Findings {
		findings += n
	}
	slices.SortFunc(all, func(a, b targetIncident) int { return cmp.Or(gravity(a.Kind)-gravity(b.Kind), cmp.Compare(a.ID, b.ID)) })

	t := table{Columns: []column{
		figures("No.", 6), words("Target and kind", 27), words("Opened", 12), words("Notified after", 12), words("Acknowledged after", 15),
		words("Resolved after", 12), words("Outcome", 16),
	}}
	after := func(s *summary.Step) string {
		if s == nil {
			return "–"
		}
		return span(s.Seconds)
	}
	for _, i := range all {
		t.row(fmt.Sprint(i.ID), i.target+"\n"+kindName(i.Kind), stamp(i.OpenedAt), after(i.Notified), after(i.Acknowledged), after(i.Resolved), resolution(i.Incident))
	}
	d.addTable(t, "No incident was open in this period.", "incidents.csv")
	if len(all) > 0 {
		d.add(aside("These were unresolved, or acted on, at some time of the period. Each is followed up to when this report was made, " +
			"but only the period's findings are counted. A dash means that the step was not taken."))
	}
	if alone := findings - joined; alone > 0 {
		d.add(paragraph(prose.Count(alone, "finding") + " joined no incident, having come from a spot check or being of an accepted kind. " +
			"Section 2 counts all findings, and findings.csv describes each."))
	}
	d.leaksOut()
	for _, i := range all[:min(len(all), mostTimelines)] {
		d.timeline(i)
	}
	if len(all) > mostTimelines {
		d.add(aside("The other incidents' timelines are in summary.json."))
	}
}

func resolution(i *summary.Incident) cell {
	switch r := canary.Resolution(i.Resolution); {
	case i.Resolved == nil:
		return cell{"Unresolved", bad, true}
	case r == canary.Cleared:
		return cell{Text: "Cleared by itself"}
	case r == canary.Fixed && i.Verified:
		return cell{Text: "Fixed, retest passed", Tone: good}
	case r == canary.Fixed:
		return cell{Text: "Fixed, not confirmed by a retest", Tone: warning}
	case unconfirmedEndings[r] != "":
		return cell{Text: unconfirmedEndings[r] + ", not shown to be mended", Tone: warning}
	default:
		return cell{Text: sentence(i.Resolution)}
	}
}

var unconfirmedEndings = map[canary.Resolution]string{
	canary.Removed:      "Target removed",
	canary.Reconfigured: "Configuration changed",
	canary.OnPause:      "Probing paused",
	canary.Superseded:   "Replaced by another incident",
	canary.Recalibrated: "Lengths misjudged",
}

// leaksOut lists the leaks whose finding and incident are another target's.
func (d *Document) leaksOut() {
	out := table{Columns: []column{words("When", 12), words("Sent to", 17), words("Detail", 71)}}
	for _, t := range d.src.Targets {
		for _, e := range ofType(t.Events, canary.LeakedOut) {
			out.row(stamp(e.At), label(t), eventDetail(e))
		}
	}
	if len(out.Rows) > 0 {
		d.add(heading{2, "Leaks into other targets"})
		d.addTable(out, "", "events.csv")
	}
}

func (d *Document) timeline(i targetIncident) {
	d.add(heading{3, fmt.Sprintf("Incident %d on %s: %s (%s, %s)", i.ID, i.target, kindName(i.Kind), i.Severity, prose.Count(i.Findings, "finding"))})
	t := table{Columns: []column{words("When", 20), words("Step", 17), words("By", 15), words("Detail", 48)}}
	for n, e := range i.Timeline {
		switch left := len(i.Timeline) - n; {
		case n < mostSteps/2 || left <= mostSteps/2:
			t.row(stamp(e.At), eventName(e), e.Actor, eventDetail(e))
		case n == mostSteps/2:
			t.row("", "…", "", prose.Count(len(i.Timeline)-mostSteps, "further step")+" can be found in summary.json.")
		}
	}
	d.add(t)
}

var eventWords = map[canary.EventType]string{
	canary.Concluded:     "Follow-up ended",
	canary.Noted:         "Note",
	canary.ConfigChanged: "Configured",
	canary.Revealed:      "Reply viewed",
	canary.Erased:        "Reply erased",
	canary.HoldPlaced:    "Legal hold placed",
	canary.HoldLifted:    "Legal hold lifted",
	canary.Silenced:      "Alerts silenced",
	canary.KeyRotated:    "Secret key changed",
	canary.KeysReset:     "Lost key replaced",
}

func eventName(e summary.Event) string {
	return cmp.Or(eventWords[canary.EventType(e.Type)], sentence(e.Type))
}

// detailWords says which of an event's details are shown, and how.
var detailWords = [][2]string{
	{"receiver", "Sent to"}, {"resolution", "Resolution:"}, {"probe_id", "Probe"}, {"replies", "Replies deleted:"}, {"rollout", "Rollout"},
	{"silence_id", "Silence"}, {"from", "From"}, {"until", "Until"}, {"labels", "Labels:"}, {"old_key", "Former signing key:"},
}

func eventDetail(e summary.Event) string {
	var parts []string
	for _, w := range detailWords {
		value := e.Detail[w[0]]
		if at := parseStamp(value); at != "" {
			value = at
		} else if w[0] == "resolution" {
			value = strings.ToLower(sentence(value))
		}
		if value != "" && (w[0] != "receiver" || !strings.Contains(e.Text, value)) {
			parts = append(parts, w[1]+" "+value+".")
		}
	}
	if canary.EventType(e.Type) == canary.Silenced && e.Detail["kind"] != "" {
		parts = append(parts, "Only: "+kindName(e.Detail["kind"])+".")
	}
	return strings.TrimSpace(strings.Join(parts, " ") + " " + e.Text)
}
