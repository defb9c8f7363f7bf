package store

import (
	"slices"
	"sync/atomic"
	"time"

	"crosstalk/canary"
)

// Routing says how severe each kind of incident is, and who hears of it. The
// zero value has the default severities and no receivers.
type Routing struct {
	Routes   []Route
	Severity map[canary.Kind]canary.Severity
	// RemindEvery repeats a critical alert until it is acknowledged; a warning repeats
	// daily. Zero means never.
	RemindEvery time.Duration
	Grouping    canary.Grouping
}

// Route names a receiver and the incidents that it takes. Empty fields take all.
type Route struct {
	Receiver   string
	Severities []canary.Severity
	Labels     map[string]string
	Messages   Messages
	// Address is all that decides where messages end up. When it changes, the
	// receiver is owed its open incidents again. Only a keyed digest is stored.
	Address canary.Secret

	digest int64
}

// Messages says how a receiver's messages stand to incidents.
type Messages int

const (
	// PerIncident suits programs. Only blind incidents share a message.
	PerIncident Messages = iota
	// PerGroup sends one page for a group, and the rest as updates to it.
	PerGroup
	// PerGroupSparingly is PerGroup where people read every update. The news of one
	// fault comes in two.
	PerGroupSparingly
)

type alerting struct{ routing atomic.Pointer[Routing] }

// SetRouting applies r from now on. Incidents keep the severity they opened with.
func (s *Store) SetRouting(r Routing) {
	r.Routes = slices.Clone(r.Routes)
	for i, route := range r.Routes {
		r.Routes[i].digest = int64(s.sealer.Likeness(string(route.Address)))
	}
	s.alerting.routing.Store(&r)
}

func (s *Store) routing() Routing {
	if r := s.alerting.routing.Load(); r != nil {
		return *r
	}
	return Routing{}
}

// SeverityOf is the severity with which an incident of that kind opens.
func (r Routing) SeverityOf(kind canary.Kind) canary.Severity {
	if override, ok := r.Severity[kind]; ok {
		return override
	}
	return kind.Info().Severity
}

// Receivers names those that take an incident of that severity on a target with those labels.
func (r Routing) Receivers(severity canary.Severity, labels map[string]string) []string {
	var names []string
	for _, route := range r.Routes {
		if (len(route.Severities) == 0 || slices.Contains(route.Severities, severity)) && canary.HasLabels(labels, route.Labels) {
			names = append(names, route.Receiver)
		}
	}
	return names
}

func (r Routing) receiversOf(x Subject) []string { return r.Receivers(x.Severity, x.Labels) }

// route returns a receiver's route, or one that has only its name.
func (r Routing) route(receiver string) Route {
	if i := slices.IndexFunc(r.Routes, func(route Route) bool { return route.Receiver == receiver }); i >= 0 {
		return r.Routes[i]
	}
	return Route{Receiver: receiver}
}

func (r Routing) knows(receiver string) bool {
	return slices.ContainsFunc(r.Routes, func(route Route) bool { return route.Receiver == receiver })
}
