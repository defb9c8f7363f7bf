package main

import (
	"context"
	"slices"
	"time"

	"crosstalk/canary"
	"crosstalk/internal/sim"
	"crosstalk/internal/testkit/testbed"
	"crosstalk/store"
)

const (
	day = 24 * time.Hour
	// tick is the default schedule's interval, and so how finely times are measured.
	tick = 5 * time.Minute
)

// A service is a served target as on-call sees it. Its counts are since it was
// last switched.
type service struct {
	bed    *testbed.Bed
	engine *sim.Server

	elapsed                         time.Duration
	probes, shortRounds, deepRounds int
	standing                        canary.Standing
	incidents                       []canary.Incident // All so far, resolved ones too.
}

// switchTo changes the endpoint's behaviours, and starts the counts again.
func (s *service) switchTo(behaviours ...sim.Fault) {
	s.engine.SetFaults(behaviours...)
	s.elapsed, s.probes, s.shortRounds, s.deepRounds = 0, 0, 0, 0
}

// until serves for at most span, and reports whether it stopped because the
// target had reached that state.
func (s *service) until(ctx context.Context, span time.Duration, reached func(*service) bool) (_ bool, err error) {
	for end := s.elapsed + span; s.elapsed < end; {
		s.bed.Skip(tick)
		s.elapsed += tick
		if err := s.bed.Serve(ctx, tick, tick); err != nil {
			return false, err
		}
		seen := s.bed.Take()
		s.probes += len(seen.Probes)
		s.shortRounds += count(seen.Rounds, func(r canary.Round) bool { return r.Kind == canary.ShortRound })
		s.deepRounds += count(seen.Rounds, func(r canary.Round) bool { return r.Kind == canary.DeepRound })
		if s.standing, err = s.bed.Standing(ctx); err != nil {
			return false, err
		}
		if s.incidents, err = incidents(ctx, s.bed); err != nil {
			return false, err
		}
		if reached(s) {
			return true, nil
		}
	}
	return false, nil
}

func (s *service) paged() bool { return slices.ContainsFunc(s.incidents, critical) }

func (s *service) passes() bool { return s.standing.Verdict == canary.Pass }

func (s *service) flagged() bool { return s.standing.Verdict == canary.Suspect || s.paged() }

func (s *service) leaks() bool { return s.standing.Verdict == canary.Leak }

func never(*service) bool { return false }

func critical(i canary.Incident) bool { return i.Severity == canary.Critical }

// incidents returns all of the bed's, newest first.
func incidents(ctx context.Context, bed *testbed.Bed) ([]canary.Incident, error) {
	var all []canary.Incident
	for filter := (store.IncidentFilter{Limit: 100}); ; filter.BeforeID = all[len(all)-1].ID {
		page, err := bed.Store.Incidents(ctx, filter)
		if all = append(all, page...); err != nil || len(page) < filter.Limit {
			return all, err
		}
	}
}
