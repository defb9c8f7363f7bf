package web

import (
	"fmt"
	"io"
	"text/template"

	"crosstalk/canary"
)

var writeUpTemplate = template.Must(template.New("write_up.txt").Funcs(templateFuncs()).ParseFS(files, "templates/write_up.txt"))

// writeUp is what a provider is told. It is made of Crosstalk's own words and of
// identifiers: no reply text, and none of what people wrote on the timeline.
type writeUp struct {
	incidentDetail
	Target   canary.Target
	Requests []writtenFinding
}

type writtenFinding struct {
	canary.Finding
	DonorRequestID string
}

const findingsWrittenUp = 50

func getWriteUp(c *call, _ nothing) (file, error) {
	incident, err := getIncident(c, incidentDetailQuery{})
	if err != nil {
		return file{}, err
	}
	target, err := c.Store.TargetSummary(c.ctx, incident.Target, c.now)
	if err != nil {
		return file{}, err
	}
	findings, err := c.Store.FindingsOfIncident(c.ctx, incident.ID, 0, findingsWrittenUp)
	if err != nil {
		return file{}, err
	}
	w := writeUp{incidentDetail: incident, Target: target.Config}
	for _, f := range findings {
		written := writtenFinding{Finding: f}
		if f.Donor != nil {
			donor, err := c.probeIfKept(f.Donor.ProbeID)
			if err != nil {
				return file{}, err
			} else if donor != nil {
				written.DonorRequestID = donor.Outcome.RequestID
			}
		}
		w.Requests = append(w.Requests, written)
	}
	write := func(to io.Writer) error { return writeUpTemplate.Execute(to, w) }
	return file{name: fmt.Sprintf("crosstalk-incident-%d.txt", incident.ID), inline: true, write: write}, nil
}
