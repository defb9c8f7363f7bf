package alert

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"crosstalk/canary"
	"crosstalk/store"
)

// page is a message put into words, for any receiver. All of it is plain text.
type page struct {
	store.Message
	baseURL  string
	kind     canary.Kind
	severity canary.Severity

	title string
	// body says what happened.
	body  string
	facts []fact
	// guidance says how sure it is and what to do first. Updates have none.
	guidance []fact
}

type fact struct{ name, value string }

// link has the form that PagerDuty takes.
type link struct {
	Href string `json:"href"`
	Text string `json:"text"`
}

func compose(m store.Message, baseURL string) page {
	if m.Notice == store.NoticeDrill {
		m.Subjects = []store.Subject{{Incident: canary.Incident{
			Kind: drill, Severity: canary.Critical, OpenedAt: m.CreatedAt,
			Summary: m.Actor + " is testing that Crosstalk's alerts arrive here.",
		}}}
	}
	x := m.Subjects[0]
	p := page{Message: m, baseURL: baseURL, kind: x.Kind, severity: x.Severity, title: headline(m.Subjects)}
	var which string
	if len(m.Subjects) > 1 {
		which = listing("Incidents", m.Subjects, longList)
	}

	switch m.Notice {
	case store.NoticeConcluded:
		p.title, p.body = "Follow-up: "+p.title, m.Text
	case store.NoticeUpdated:
		if p.title = "Update: " + p.title; len(m.News) == 0 {
			p.body = paragraphs(m.Text, which)
		}
	case store.NoticeAcknowledged:
		p.title = "Acknowledged: " + p.title
		p.body = paragraphs(m.Actor+" is on it.", listing("Not yet acknowledged", m.Untaken, shortList), which)
	case store.NoticeResolved:
		p.title, p.body = "Resolved: "+p.title, paragraphs(resolution(m), listing("Still open", m.Standing, shortList), which)
	case store.NoticeReminder:
		p.title = "Not yet acknowledged: " + p.title
		fallthrough
	default:
		a := adviceFor(x.Kind)
		p.guidance = []fact{{"How sure", a.certainty}, {"Do first", a.firstStep}}
		if x.Kind == canary.Blindness && len(m.Subjects) > 1 {
			p.body = reasons(m.Subjects, 5, longList)
		} else {
			p.body, p.facts = paragraphs(x.Summary, which), factsOf(x)
		}
	}
	p.body = paragraphs(p.body, digest(m.News))
	return p
}

// announces reports whether p is the first word of a critical incident that joined its alert.
func (p page) announces() bool {
	return slices.ContainsFunc(p.News, func(n store.News) bool {
		return n.Notice == store.NoticeOpened && n.Subject.Severity == canary.Critical
	})
}

func factsOf(x store.Subject) (facts []fact) {
	add := func(name, value string) {
		if value != "" {
			facts = append(facts, fact{name, clip(Printable(value), 600)})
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

// group is the one that all of p's subjects are in, or zero.
func (p page) group() int64 {
	id := p.Subjects[0].GroupID
	if slices.ContainsFunc(p.Subjects, func(x store.Subject) bool { return x.GroupID != id }) {
		return 0
	}
	return id
}

func (p page) groupLink() string { return fmt.Sprintf("%s/incidents?group=%d", p.baseURL, p.group()) }

// link is the page of the one incident, or of the one group, or else the overview.
func (p page) link() string {
	switch {
	case len(p.Subjects) == 1:
		return p.linkTo(p.Subjects[0])
	case p.group() != 0:
		return p.groupLink()
	default:
		return p.baseURL + "/"
	}
}

// links lead to the worst incident, its group and its part of the runbook.
func (p page) links() []link {
	links := []link{{p.baseURL + "/", "Open Crosstalk"}}
	if x := p.Subjects[0]; p.group() != 0 {
		links = []link{{p.linkTo(x), fmt.Sprintf("Incident %d", x.ID)}, {p.groupLink(), fmt.Sprintf("Group %d", x.GroupID)}}
	}
	return append(links, link{p.runbook(), "Runbook"})
}

func (p page) linkTo(x store.Subject) string {
	if x.ID == 0 {
		return p.baseURL + "/"
	}
	return fmt.Sprintf("%s/incidents/%d", p.baseURL, x.ID)
}

func (p page) runbook() string { return p.baseURL + "/runbook#" + string(p.kind) }

// details names p's facts and guidance as programs expect keys: donor_tenant.
func (p page) details() map[string]string {
	key := strings.NewReplacer(" ", "_", "-", "_")
	details := map[string]string{}
	for _, list := range [][]fact{p.facts, p.guidance} {
		for _, f := range list {
			details[key.Replace(strings.ToLower(f.name))] = f.value
		}
	}
	return details
}
