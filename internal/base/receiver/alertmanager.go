package receiver

import (
	"context"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"sync"
	"time"

	"crosstalk/canary"
)

// Alertmanager is Prometheus's, through its API v2.
const Alertmanager TypeName = "alertmanager"

var alertmanagerType = Type{
	Name: Alertmanager, Forgets: true, send: sendAlertmanager,
	Fields: []Field{
		{
			Name: "url", Sets: SetsURLs, Doc: "Alertmanager's base address, or a list with each replica's.",
			Missing: "give Alertmanager's address, such as http://alertmanager:9093",
		},
		{Name: "bearer_token", Sets: SetsToken, Doc: "Sent in the Authorization header."},
	},
}

const (
	// An alert outlives its last post by alertLife, so that a restart or an outage
	// of Crosstalk does not read as a leak being over.
	alertLife = time.Hour
	drillLife = 5 * time.Minute
)

// postableAlert is an alert of Alertmanager's API v2.
type postableAlert struct {
	Labels       map[string]string `json:"labels"`
	Annotations  map[string]string `json:"annotations"`
	StartsAt     time.Time         `json:"startsAt"`
	EndsAt       time.Time         `json:"endsAt"`
	GeneratorURL string            `json:"generatorURL"`
}

// alerts gives one for each of p's subjects as it stands now, whatever the
// notice. Grouping is Alertmanager's own job.
func (p Page) alerts() []postableAlert {
	var alerts []postableAlert
	for _, x := range p.Subjects {
		w := x.Words
		a := postableAlert{Labels: alertLabels(x), Annotations: w.details(), StartsAt: x.OpenedAt, EndsAt: p.At.Add(alertLife), GeneratorURL: w.URL}
		a.Annotations["summary"], a.Annotations["description"], a.Annotations["runbook_url"] = w.Title, w.Body, w.RunbookURL
		if p.Event == DrillEvent {
			a.Labels["drill"], a.EndsAt = p.Key, p.At.Add(drillLife)
		} else if !x.ResolvedAt.IsZero() {
			a.EndsAt = x.ResolvedAt
		}
		if a.EndsAt.Before(a.StartsAt) { // Replicas' clocks differ.
			a.StartsAt = a.EndsAt
		}
		alerts = append(alerts, a)
	}
	return alerts
}

// notInLabelName matches what Alertmanager would refuse the whole alert for.
var notInLabelName = regexp.MustCompile(`^[0-9]|[^a-zA-Z0-9_]`)

func alertLabels(x Subject) map[string]string {
	labels := map[string]string{}
	for name, value := range x.Labels {
		labels[notInLabelName.ReplaceAllString(name, "_")] = value
	}
	labels["alertname"], labels["kind"], labels["severity"] = "Crosstalk", string(x.Kind), string(x.Severity)
	if x.Target != "" {
		labels["target"] = x.Target
	}
	// Without it, re-sending one incident's end would resolve its successor.
	if x.ID != 0 {
		labels["incident"], labels["incident_group"] = strconv.FormatInt(x.ID, 10), strconv.FormatInt(x.GroupID, 10)
	}
	return labels
}

// sendAlertmanager posts to every replica at once. One that accepts is enough: the
// others hear at the next re-send.
func sendAlertmanager(ctx context.Context, r *Receiver, p Page) (string, error) {
	alerts := p.alerts()
	header := http.Header{}
	if r.Token != "" {
		header.Set("Authorization", "Bearer "+string(r.Token))
	}
	errs := make([]error, len(r.URLs))
	var wg sync.WaitGroup
	for i, base := range r.URLs {
		wg.Go(func() {
			var address string
			if address, errs[i] = url.JoinPath(string(base), "api/v2/alerts"); errs[i] == nil {
				errs[i] = r.postJSON(ctx, canary.Secret(address), header, alerts)
			}
		})
	}
	wg.Wait()
	if slices.Contains(errs, nil) {
		return "", nil
	}
	if i := slices.IndexFunc(errs, func(err error) bool { return !explain(err).Permanent }); i >= 0 {
		return "", errs[i]
	}
	return "", errs[0]
}
