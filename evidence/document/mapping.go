package document

import (
	"slices"

	"crosstalk/evidence/summary"
	"crosstalk/internal/base/prose"
)

// support is a kind of evidence. A target has it if all its topics were tested.
type support struct {
	name   string
	topics []summary.Topic
}

var (
	markerProbes = support{"Probes between accounts (3)", []summary.Topic{summary.Isolation}}
	cacheProbes  = support{"Probes between accounts, and of the cache (3)", []summary.Topic{summary.Isolation, summary.Cache}}
	overflow     = support{"Over-long probes (3)", []summary.Topic{summary.OverLimit}}
	selfTests    = support{"Schedule and self-tests (2, 5)", []summary.Topic{summary.Monitoring, summary.SelfTest}}
	schedules    = support{"Coverage and gaps (3, 4)", []summary.Topic{summary.Monitoring}}
	responses    = support{"Incident records (6)", []summary.Topic{summary.Response}}
	signedLog    = support{"The signed logs (12)", []summary.Topic{summary.Records}}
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

// standing is how some targets stand on some topics.
type standing struct {
	// tested counts the targets with evidence, and excepted those of them with exceptions.
	tested, excepted int
	exceptions       []string
}

func standingOn(targets []*summary.Target, topics ...summary.Topic) (s standing) {
	for _, t := range targets {
		if slices.ContainsFunc(topics, func(topic summary.Topic) bool { return !t.Topics[topic].Tested }) {
			continue
		}
		before := len(s.exceptions)
		for _, topic := range topics {
			s.exceptions = append(s.exceptions, t.Topics[topic].Exceptions...)
		}
		if s.tested++; len(s.exceptions) > before {
			s.excepted++
		}
	}
	return s
}

func (d *Document) mapping() {
	d.add(paragraph("Evidence supports a control; it satisfies none by itself. A simulated target supports no control."))
	real := d.where(func(t *summary.Target) bool { return !t.Simulated })
	t := table{Columns: []column{words("Control", 24), words("Subject", 29), words("Evidence (section)", 23), words("In this report", 24)}}
	for _, c := range controlMapping {
		s := standingOn(real, c.topics...)
		status := cell{Text: "Evidence for " + prose.Number(s.tested) + " of " + prose.Count(len(real), "target")}
		switch {
		case len(real) == 0 && len(d.src.Targets) > 0:
			status = cell{Text: "Not supported: simulated", Tone: dim}
		case s.tested == 0:
			status = cell{Text: "No evidence", Tone: dim}
		case s.excepted > 0:
			status.Text, status.Tone = status.Text+", "+prose.Number(s.excepted)+" with exceptions", warning
			if which := troubles(s.exceptions, 4); which != "" {
				status.Text += ": " + which
			}
		}
		t.row(c.id, c.subject, c.name, status)
	}
	d.add(t, aside("† These ids were checked against third-party copies of the standards only. Confirm them against your own."))
}
