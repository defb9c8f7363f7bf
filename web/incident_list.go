package web

import "crosstalk/canary"

type incidentList struct {
	Incidents []canary.Incident `json:"incidents"`
	Next      int64
}
