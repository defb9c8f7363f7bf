package alert

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"crosstalk/canary"
	"crosstalk/internal/base/receiver"
	"crosstalk/store"
)

// words says what m is about.
func words(m store.Message, at site) receiver.Words {
	x := m.Subjects[0]
	w := receiver.Words{Title: headline(m.Subjects), URL: at.pageOf(m.Subjects), RunbookURL: at.runbook(x.Kind)}
	var which string
	if len(m.Subjects) > 1 {
		which = listing("Incidents", m.Subjects, longList)
	}

	switch m.Notice {
	case store.NoticeConcluded:
		w.Title, w.Body = "Follow-up: "+w.Title, m.Text
	case store.NoticeUpdated:
		if w.Title = "Update: " + w.Title; len(m.News) == 0 {
			w.Body = paragraphs(m.Text, which)
		}
	case store.NoticeAcknowledged:
		w.Title = "Acknowledged: " + w.Title
		w.Body = paragraphs(m.Actor+" is on it.", listing("Not yet acknowledged", m.Untaken, shortList), which)
	case store.NoticeResolved:
		w.Title, w.Body = "Resolved: "+w.Title, paragraphs(resolution(m), listing("Still open", m.Standing, shortList), which)
	case store.NoticeReminder:
		w.Title = "Not yet acknowledged: " + w.Title
		fallthrough
	default:
		a := adviceFor(x.Kind)
		w.Guidance = []receiver.Fact{{Name: "How sure", Value: a.certainty}, {Name: "Do first", Value: a.firstStep}}
		if x.Kind == canary.Blindness && len(m.Subjects) > 1 {
			w.Body = reasons(m.Subjects, 5, longList)
		} else {
			w.Body, w.Facts = paragraphs(x.Summary, which), factsOf(x)
		}
	}
	w.Body = paragraphs(w.Body, digest(m.News))
	return w
}

func factsOf(x store.Subject) (facts []receiver.Fact) {
	add := func(name, value string) {
		if value != "" {
			facts = append(facts, receiver.Fact{Name: name, Value: receiver.Clip(Printable(value), 600)})
		}
	}
	f := x.First
	add("Target", x.Target)
	if f.Donor == nil {
		add("Tenant", f.Tenant)
	} else {
		donor := cmp.Or(f.Donor.Tenant, "no longer on record")
		if f.Donor.Target != "" && f.Donor.Target != x.Target {
			donor += " on " + f.Donor.Target
		}
		add("Donor tenant", donor)
		add("Receiver tenant", f.Tenant)
	}
	if f.Tokens > 0 {
		add("Length", canary.FormatTokens(f.Tokens)+" tokens")
	}
	add("Request id", f.RequestID)
	add("Scenario", string(f.Scenario))
	add("Backend", f.Backend)
	add("Follow-up", x.Conclusion)
	add("Acknowledged by", x.AcknowledgedBy)
	return facts
}

func resolution(m store.Message) string {
	x, tested := m.Subjects[0], 0
	for _, x := range m.Subjects {
		if x.Verified {
			tested++
		}
	}
	x.Verified = tested == len(m.Subjects)
	switch {
	case x.Kind == databaseDown:
		return "The database is back, and probing has resumed."
	case x.Resolution == canary.Cleared && x.Verified:
		return "It cleared, and a retest confirmed that."
	case m.Actor == canary.System:
		return endings(m.Subjects)
	}
	verified := "No retest has verified it."
	if x.Verified {
		verified = "A retest verified it."
	} else if tested > 0 {
		verified = fmt.Sprintf("Retests verified %d of the %d incidents.", tested, len(m.Subjects))
	}
	text := fmt.Sprintf("%s resolved it as %s. %s", m.Actor, strings.ReplaceAll(string(x.Resolution), "_", " "), verified)
	return strings.TrimSpace(text + "\n" + m.Text)
}

// endings says why Crosstalk ended the incidents. Where the causes differ, each
// comes with its targets.
func endings(subjects []store.Subject) string {
	ended := slices.Clone(subjects)
	for i := range ended {
		ended[i].Summary = ended[i].Resolution.Ending()
	}
	if !slices.ContainsFunc(ended, func(x store.Subject) bool { return x.Resolution != ended[0].Resolution }) {
		return ended[0].Summary
	}
	return reasons(ended, 5, longList)
}
