package web

import (
	"net/http"

	"crosstalk/internal/base/config"
)

// pages lists what a viewer's browser can open.
func pages() []page {
	return []page{
		{"/{$}", "overview", do(showOverview)},
		{"/targets", "targets", do(showTargets)},
		{"/targets/{name}", "target", do(showTarget)},
		{"/incidents", "incidents", do(showIncidents)},
		{"/incidents/{id}", "incident", do(showIncident)},
		{"/probes", "probes", do(listProbes)},
		{"/probes/{id}", "probe", do(getProbe)},
		{"/search", "search", do(search)},
		{"/silences", "silences", do(showSilences)},
		{"/events", "events", do(listEvents)},
		{"/evidence", "evidence", do(showEvidence)},
		{"/runbook", "runbook", do(showRunbook)},
	}
}

// operations lists the API. Pages link straight to those that give a file.
func operations() []operation {
	toTarget, toIncident, toProbe := backTo("/targets/{name}"), backTo("/incidents/{id}"), backTo("/probes/{id}")
	toTargets, toIncidents, toSilences := backTo("/targets"), backTo("/incidents"), backTo("/silences")
	const operator, investigator = config.Operator, config.Investigator
	return []operation{
		read("/me", "getMe", "Say who the caller is", do(getMe)),

		read("/targets", "listTargets", "List the targets, worst first", do(listTargets)),
		read("/targets/{name}", "getTarget", "Read a target's coverage, faults, engine and latest rounds", do(getTarget)),
		read("/targets/{name}/trend", "getTrend", "Read a target's outcomes by time and length", do(getTrend)),
		change("/targets/{name}/pause", operator, "pauseTarget", "Stop probing, in flight too", do(pauseTarget), toTarget),
		change("/targets/{name}/resume", operator, "resumeTarget", "Probe again", do(resumeTarget), toTarget),
		change("/targets/{name}/deploys", operator, "announceDeploy", "Note a rollout and start a deep round", do(announceDeploy), toTarget),
		change("/targets/{name}/acceptances", operator, "acceptKind", "Accept a suspect kind for a time", do(acceptKind), toSilences),
		change("/targets/{name}/acceptances/withdraw", operator, "withdrawAcceptance", "End an acceptance early", do(withdrawAcceptance), toSilences),
		change("/targets/pause", operator, "pauseMany", "Pause the targets of a selection", do(pauseMany), toTargets),
		change("/targets/resume", operator, "resumeMany", "Resume the targets of a selection", do(resumeMany), toTargets),

		read("/incidents", "listIncidents", "List incidents, newest first", do(listIncidents)),
		read("/incidents/{id}", "getIncident", "Read an incident's timeline, exposure and deliveries", do(getIncident)),
		read("/incidents/{id}/findings", "listFindings", "List an incident's findings, oldest first", do(listFindings)),
		read("/incidents/{id}/write-up", "getWriteUp", "Write the incident up for the provider, without reply text", do(getWriteUp)).as("text/plain"),
		change("/incidents/{id}/acknowledge", operator, "acknowledge", "Take an incident and end its reminders", do(acknowledge), toIncident),
		change("/incidents/{id}/notes", operator, "addNote", "Add a note to the timeline", do(addNote), toIncident),
		change("/incidents/{id}/retest", operator, "retest", "Repeat what failed", do(retest), toIncident),
		change("/incidents/{id}/resolve", operator, "resolve", "Resolve an incident", do(resolve), toIncident),
		change("/incidents/{id}/legal-hold", investigator, "holdIncident", "Place or lift a legal hold", do(holdIncident), toIncident),
		change("/incidents/{id}/erase", investigator, "eraseIncident", "Erase the text of an incident's replies", do(eraseIncident), toIncident),
		change("/incidents/acknowledge", operator, "acknowledgeMany", "Acknowledge the incidents of a selection", do(acknowledgeMany), toIncidents),
		change("/incidents/retest", operator, "retestMany", "Retest the incidents of a selection", do(retestMany), toIncidents),
		change("/incidents/resolve", operator, "resolveMany", "Resolve the incidents of a selection", do(resolveMany), toIncidents),

		read("/probes", "listProbes", "Search probes, newest first", do(listProbes)),
		read("/search", "search", "Find probes by a request id, a probe id or a marker", do(search)),
		read("/probes/{id}", "getProbe", "Read a probe, without its reply text", do(getProbe)),
		change("/probes/{id}/reveal", investigator, "reveal", "Read a reply's text, on the record", do(reveal), showing("reveal")),
		change("/probes/{id}/legal-hold", investigator, "holdProbe", "Place or lift a legal hold", do(holdProbe), toProbe),
		change("/probes/{id}/erase", investigator, "eraseProbe", "Erase a reply's text", do(eraseProbe), toProbe),

		read("/silences", "listSilences", "List silences and maintenance windows", do(listSilences)),
		change("/silences", operator, "addSilence", "Mute alerts for a time", do(addSilence), toSilences),
		change("/silences/{id}/end", operator, "endSilence", "End a silence early", do(endSilence), toSilences),
		read("/acceptances", "listAcceptances", "List the accepted kinds", do(listAcceptances)),

		read("/events", "listEvents", "Read the audit trail, newest first", do(listEvents)),
		read("/evidence", "getEvidence", "Write a signed evidence pack", do(getEvidence)).as("application/zip"),
	}
}

func read(path, id, summary string, a action) operation {
	return operation{method: http.MethodGet, path: path, role: config.Viewer, id: id, summary: summary, action: a}
}

func change(path string, role config.Role, id, summary string, a action, form func(*call, any) error) operation {
	return operation{method: http.MethodPost, path: path, role: role, id: id, summary: summary, action: a, form: form}
}

// as says that op gives a file of that media type.
func (op operation) as(mediaType string) operation {
	op.file = mediaType
	return op
}

func getMe(c *call, _ nothing) (user, error) { return c.user, nil }
