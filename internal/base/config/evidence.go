package config

import (
	"slices"

	"crosstalk/canary"
)

var evidenceForm = section(Evidence{}, func(e *Evidence) []field {
	checkpoints := section(Checkpoints{Schedule: "@hourly"}, checkpointFields, finishCheckpoints)
	reports := distinctNames(listOf(section(Report{}, reportFields, nil)), func(r Report) string { return r.Name })
	return []field{
		bind("checkpoints", &e.Checkpoints, pointer(checkpoints), "Sends signed checkpoints outside the database."),
		bind("reports", &e.Reports, reports, "Writes evidence packs on a schedule."),
	}
}, nil)

func checkpointFields(c *Checkpoints) []field {
	return []field{
		bind("schedule", &c.Schedule, scheduleForm, "When checkpoints are sent. Default: @hourly."),
		bind("url", &c.URL, secretURLForm, "An address to post them to.").secret(),
		bind("dir", &c.Dir, folderForm, "A folder to write them into."),
	}
}

func finishCheckpoints(n *node, c *Checkpoints) {
	if n.usable() && c.URL == "" && c.Dir == "" {
		n.fail("has nowhere to send them; give a url, a dir or both")
	}
}

func reportFields(r *Report) []field {
	return []field{
		bind("name", &r.Name, nameForm, "Names the schedule and its packs.").required("give the report one, such as monthly"),
		bind("schedule", &r.Schedule, scheduleForm, "When a pack is written, for the whole UTC days since the slot before.").required(`say when it is written, such as "0 6 1 * *"`),
		bind("targets", &r.Targets, listOf(nameForm), "The targets to report on. Default: all."),
		bind("dir", &r.Dir, folderForm, "The folder under which each pack gets one of its own.").required("name the folder that packs go into"),
	}
}

func checkReportTargets(root *node, c *configDraft) {
	var names []string
	for _, t := range c.Targets {
		names = append(names, t.Name)
	}
	if slices.Contains(names, "") {
		return // The target that is meant may be the one whose name is wrong.
	}
	for i, report := range root.get("evidence").get("reports").items() {
		for j, item := range report.get("targets").items() {
			name := c.Evidence.Reports[i].Targets[j]
			if item.usable() && !slices.ContainsFunc(c.Targets, func(t canary.Target) bool { return t.Name == name || under(name, t) }) {
				item.fail("names no target; %s", choose(names, "leave targets out to report on all"))
			}
		}
	}
}

var defaultRetention = Retention{Replies: 30 * day, Probes: 397 * day, Incidents: 397 * day}

var retentionsForm = section(defaultRetention, func(r *Retention) []field {
	return []field{
		bind("replies", &r.Replies, retentionForm, "How long reply text is kept. Default: 30d."),
		bind("probes", &r.Probes, retentionForm, "How long probe records are kept. Default: 13mo, which is 397d."),
		bind("incidents", &r.Incidents, retentionForm, "How long incident evidence is kept. Default: 13mo."),
	}
}, nil)
