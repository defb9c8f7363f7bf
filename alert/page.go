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

// mostListed is how many targets a shared message names.
const mostListed = 50

func compose(m store.Message, baseURL string) page {
	if m.Notice == store.NoticeDrill {
		m.Subjects = []store.Subject{{Incident: canary.Incident{
			Kind: drill, Severity: canary.Critical, OpenedAt: m.CreatedAt,
			Summary: m.Actor + " is testing that Crosstalk's alerts arrive here.",
		}}}
	}
	x := m.Subjects[0]
	a := adviceFor(x.Kind)
	p := page{Message: m, baseURL: baseURL, kind: x.Kind, severity: x.Severity, title: cmp.Or(a.name, string(x.Kind))}
	if len(m.Subjects) > 1 {
		p.title += fmt.Sprintf(" on %d targets", len(m.Subjects))
	} else if x.Target != "" {
		p.title += " on " + x.Target
	}

	switch m.Notice {
	case store.NoticeConcluded:
		p.title, p.body = "Follow-up: "+p.title, m.Text
	case store.NoticeUpdated:
		p.title, p.body = "Update: "+p.title, m.Text
	case store.NoticeAcknowledged:
		p.title, p.body = "Acknowledged: "+p.title, m.Actor+" is on it."
	case store.NoticeResolved:
		p.title, p.body = "Resolved: "+p.title, resolution(m)
	case store.NoticeReminder:
		p.title = "Not yet acknowledged: " + p.title
		fallthrough
	default:
		p.body = reasons(m.Subjects)
		p.guidance = []fact{{"How sure", a.certainty}, {"Do first", a.firstStep}}
		if len(m.Subjects) == 1 {
			p.facts = factsOf(x)
		}
		return p
	}
	if len(m.Subjects) > 1 {
		p.body += "\nTargets: " + targetList(m.Subjects)
	}
	return p
}

// reasons gives each distinct summary once, with the targets that share it.
func reasons(subjects []store.Subject) string {
	if len(subjects) == 1 {
		return subjects[0].Summary
	}
	const mostReasons = 5
	var order, lines []string
	sharing := map[string][]store.Subject{}
	for _, x := range subjects {
		reason := x.Summary
		if sharing[reason] == nil && len(order) >= mostReasons {
			reason = "Other reasons."
		}
		if sharing[reason] == nil {
			order = append(order, reason)
		}
		sharing[reason] = append(sharing[reason], x)
	}
	for _, reason := range order {
		lines = append(lines, targetList(sharing[reason])+": "+reason)
	}
	return strings.Join(lines, "\n")
}

func targetList(subjects []store.Subject) string {
	var names []string
	for _, x := range subjects {
		names = append(names, x.Target)
	}
	slices.Sort(names)
	if more := len(names) - mostListed; more > 0 {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:mostListed], ", "), more)
	}
	return strings.Join(names, ", ")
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
	x := m.Subjects[0]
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
	return reasons(ended)
}

// link is the incident's page, or the overview if there is not exactly one.
func (p page) link() string {
	if len(p.Subjects) > 1 {
		return p.baseURL + "/"
	}
	return p.linkTo(p.Subjects[0])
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
