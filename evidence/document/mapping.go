package document

import (
	"slices"

	"crosstalk/canary"
	"crosstalk/evidence/summary"
)

// support is a kind of evidence, and whether a target's period has any of it.
type support struct {
	name string
	has  func(*summary.Target) bool
}

func ran(t *summary.Target, s canary.Scenario) bool {
	p := t.Scenarios[string(s)]
	return p != nil && p.Total > p.Blind
}

func monitored(t *summary.Target) bool { return t.Scheduled.Sighted > 0 }

var (
	markerProbes = support{"Probes between accounts (3)", crossTenant}
	cacheProbes  = support{"Probes between accounts, and of the cache (3)", func(t *summary.Target) bool { return crossTenant(t) && ran(t, canary.Prefix) }}
	overflow     = support{"Over-long probes (3)", func(t *summary.Target) bool {
		return slices.ContainsFunc(t.Bands, func(b *summary.Band) bool { return b.High == 0 && b.Low > 0 && b.Probes.Sighted() > 0 })
	}}
	selfTests = support{"Schedule and self-tests (2, 5)", func(t *summary.Target) bool { return monitored(t) && t.Controls.Caught > 0 }}
	schedules = support{"Coverage and gaps (3, 4)", monitored}
	responses = support{"Incident records (6)", func(t *summary.Target) bool { return len(t.Incidents) > 0 }}
	signedLog = support{"The signed logs (12)", func(t *summary.Target) bool { return len(t.Days) > 0 }}
)

var controlMapping = []struct {
	id, subject string
	support
}{
	{"OWASP AISVS v1.0-C5.3.1", "Tenants of shared serving cannot observe one another", cacheProbes},
	{"OWASP AISVS v1.0-C2.1.4", "Input over the limit is rejected, not cut short", overflow},
	{"OWASP LLM02:2025", "Disclosure of sensitive information", markerProbes},
	{"NIST 800-53 r5 SC-4", "Information in shared system resources", markerProbes},
	{"NIST 800-53 r5 SI-6, CA-7", "Verification of security functions; continuous monitoring", selfTests},
	{"NIST 800-53 r5 AU-9", "Protection of audit information", signedLog},
	{"SOC 2 CC4.1, CC7.2 †", "Ongoing evaluations; watching for anomalies", schedules},
	{"SOC 2 CC7.3, CC7.4 †", "Evaluation of events, and response to them", responses},
	{"ISO 27001:2022 A.8.16, A.5.22 †", "Monitoring of activities, and of suppliers", schedules},
	{"CSA CCM 4.0 IVS-06 †", "Segregation of tenants", markerProbes},
	{"CSA CCM 4.0 LOG-03 †", "Security monitoring and alerting", schedules},
	{"CSA AICM AIS-14 †", "Protection of AI caches", cacheProbes},
}

func (d *Document) mapping() {
	d.add(paragraph("Evidence supports a control; it satisfies none by itself. A simulated target supports no control."))
	real := slices.DeleteFunc(slices.Clone(d.src.Targets), func(t *summary.Target) bool { return t.Simulated })
	t := table{Columns: []column{words("Control", 24), words("Subject", 29), words("Evidence (section)", 23), words("In this report", 24)}}
	for _, c := range controlMapping {
		var with, exceptions int
		for _, x := range real {
			if c.has(x) {
				if with++; x.Result != summary.Pass {
					exceptions++
				}
			}
		}
		status := cell{Text: "Evidence for " + number(with) + " of " + count(len(real), "target")}
		switch {
		case len(real) == 0 && len(d.src.Targets) > 0:
			status = cell{Text: "Not supported: simulated", Tone: dim}
		case with == 0:
			status = cell{Text: "No evidence", Tone: dim}
		case exceptions > 0:
			status.Text, status.Tone = status.Text+", "+number(exceptions)+" with exceptions", warning
		}
		t.row(c.id, c.subject, c.name, status)
	}
	d.add(t, aside("† These ids were checked against third-party copies of the standards only. Confirm them against your own."))
}
