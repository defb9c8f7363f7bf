package alert

import (
	"strings"

	"crosstalk/canary"
	"crosstalk/internal/base/config"
	"crosstalk/internal/base/receiver"
	"crosstalk/store"
)

// settings is one reading of the config. It never changes.
type settings struct {
	receivers map[string]*receiver.Receiver
	routing   store.Routing
	labels    map[string]map[string]string // By target.
	baseURL   site

	heartbeat       canary.Secret
	heartbeatClient *receiver.Client
}

func newSettings(cfg *config.Config, baseURL string) *settings {
	a := cfg.Alerting
	s := &settings{
		receivers: map[string]*receiver.Receiver{},
		routing:   store.Routing{Severity: a.Severity, RemindEvery: a.RemindEvery, Grouping: canary.Grouping{By: a.GroupBy, Within: a.GroupWithin}},
		labels:    map[string]map[string]string{},
		baseURL:   site(strings.TrimRight(baseURL, "/")),
		heartbeat: a.HeartbeatURL, heartbeatClient: receiver.NewClient(a.HeartbeatTransport),
	}
	for _, r := range cfg.Alerts {
		s.receivers[r.Name] = receiver.New(r)
		s.routing.Routes = append(s.routing.Routes, store.Route{
			Receiver: r.Name, Severities: r.Severities, Labels: r.Labels, Messages: messagesOf(r.Type.Type()), Address: r.Address(),
		})
	}
	for _, t := range cfg.Targets {
		s.labels[t.Name] = t.Labels
	}
	return s
}

func messagesOf(t receiver.Type) store.Messages {
	switch {
	case !t.Grouped:
		return store.PerIncident
	case t.Sparing:
		return store.PerGroupSparingly
	default:
		return store.PerGroup
	}
}

func (s *settings) close() {
	s.heartbeatClient.Close()
	for _, r := range s.receivers {
		r.Close()
	}
}
