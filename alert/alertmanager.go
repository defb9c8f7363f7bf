package alert

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"sync"
	"time"

	"crosstalk/canary"
	"crosstalk/internal/config"
	"crosstalk/store"
)

// Alertmanager resolves an alert that it stops hearing of, so each is sent again
// on a timer, and a resolved one for a while in case a replica missed it.
const (
	resendEvery       = time.Minute
	resendResolvedFor = 5 * time.Minute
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
func (p page) alerts(now time.Time) []postableAlert {
	var alerts []postableAlert
	for _, x := range p.Subjects {
		one := compose(store.Message{Notice: store.NoticeOpened, Subjects: []store.Subject{x}}, p.baseURL)
		a := postableAlert{
			Labels: alertLabels(x), Annotations: one.details(), StartsAt: x.OpenedAt, EndsAt: now.Add(alertLife), GeneratorURL: one.link(),
		}
		a.Annotations["summary"], a.Annotations["description"], a.Annotations["runbook_url"] = one.title, one.body, one.runbook()
		if x.Kind == drill {
			a.Labels["drill"], a.EndsAt = p.Key, now.Add(drillLife)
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

func alertLabels(x store.Subject) map[string]string {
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

// postAlerts posts to every replica at once. One that accepts is enough: the
// others hear at the next re-send.
func (d *Dispatcher) postAlerts(ctx context.Context, r config.Receiver, alerts []postableAlert) error {
	body, err := json.Marshal(alerts)
	if err != nil {
		return err
	}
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
				_, errs[i] = d.post(ctx, canary.Secret(address), header, body)
			}
		})
	}
	wg.Wait()
	if slices.Contains(errs, nil) {
		return nil
	}
	if i := slices.IndexFunc(errs, func(err error) bool { return !explain(err).permanent }); i >= 0 {
		return errs[i]
	}
	return errs[0]
}

// resender keeps Alertmanager's alerts alive. It remembers them, so that they
// outlast an outage of the database.
type resender struct {
	d    *Dispatcher
	last map[string][]store.Subject
}

func (r *resender) resend(ctx context.Context, now time.Time) error {
	s, announced := r.d.settings.Load(), map[string][]store.Subject{}
	var errs []error
	reading, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	for name, receiver := range s.receivers {
		if receiver.Type != config.Alertmanager {
			continue
		}
		subjects, err := r.d.store.Announced(reading, name, now.Add(-resendResolvedFor))
		if errs = append(errs, err); err != nil {
			subjects = r.last[name]
		}
		announced[name] = subjects
	}
	r.last = announced

	var wg sync.WaitGroup
	failures := make(chan error, len(announced))
	for name, subjects := range announced {
		if subjects = slices.Concat(subjects, r.d.direct.standing(name)); len(subjects) == 0 {
			continue
		}
		wg.Go(func() {
			p := page{Message: store.Message{Subjects: subjects}, baseURL: s.baseURL}
			if _, err := r.d.send(ctx, s.receivers[name], p); err != nil {
				failures <- fmt.Errorf("re-send alerts to %s: %w", name, explain(err))
			}
		})
	}
	wg.Wait()
	close(failures)
	for err := range failures {
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}
