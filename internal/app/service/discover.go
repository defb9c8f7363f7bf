package service

import (
	"context"
	"maps"
	"reflect"
	"slices"
	"time"

	"crosstalk/canary"
	"crosstalk/internal/app/discovery"
	"crosstalk/internal/base/change"
	"crosstalk/internal/base/config"
	"crosstalk/internal/base/wait"
	"crosstalk/store"
)

// written is a config as it was read, and what is known of its templates' models.
type written struct {
	*config.Config
	// id is the same on replicas that have the same targets and templates.
	id       string
	listings discovery.Listings
}

// discover reads the model lists whose turn it is, and follows those that other
// replicas read.
func (s *Service) discover(ctx context.Context) {
	lists := &chore{name: "discover models", do: s.followLists}
	for range wait.Ticks(ctx, watchEvery) {
		if up, _ := s.runner.Database(); up && len(s.written.Load().Templates) > 0 {
			s.attempt(ctx, lists)
		}
	}
}

func (s *Service) followLists(ctx context.Context, now time.Time) error {
	before := s.written.Load()
	due, err := s.store.TakeDueTemplates(ctx, before.Templates, before.id, now)
	if err != nil {
		return err
	}
	readings := discovery.Read(ctx, due)

	s.applying.Lock()
	defer s.applying.Unlock()
	if s.written.Load() != before || ctx.Err() != nil {
		return nil // A reload has read the lists since, or the service is stopping.
	}
	w, err := s.withReadings(ctx, *before, readings, now)
	if err != nil || len(due) == 0 && reflect.DeepEqual(w.listings, before.listings) {
		return err
	}
	// Only the replica that read a list changes what is served, and of that template
	// alone: its other targets may be those of a config that has been replaced.
	return s.putInForce(w, func(cfg *config.Config) error {
		for _, t := range due {
			err := s.store.Serve(ctx, store.Serving{
				Targets: cfg.Targets, Templates: cfg.Templates, Listings: w.listings, Only: t.Name, Via: change.Discovery,
			}, time.Now())
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// withReadings stores the readings, and returns w with the listings that all replicas now see.
func (s *Service) withReadings(ctx context.Context, w written, readings []discovery.Reading, now time.Time) (*written, error) {
	for _, r := range readings {
		if err := s.store.ChangeListing(ctx, r.Template.Name, func(l canary.Listing) canary.Listing { return r.Onto(l, now) }); err != nil {
			return nil, err
		}
	}
	stored, err := s.store.Listings(ctx)
	if err != nil {
		return nil, err
	}
	listings := discovery.Listings{}
	maps.Copy(listings, w.listings) // A later config may have dropped a template that this one has.
	maps.Copy(listings, stored)
	for name, l := range listings {
		if slices.ContainsFunc(w.Templates, func(t canary.Target) bool { return t.Name == name }) {
			s.logListing(name, w.listings[name], l)
		}
	}
	w.listings = listings
	return &w, nil
}

func (s *Service) logListing(template string, before, l canary.Listing) {
	switch {
	case l.Problem == before.Problem:
	case l.Problem != "":
		s.log.Warn("a template's models are not all known", "template", template, "problem", l.Problem)
	default:
		s.log.Info("a template's models are all known again", "template", template)
	}
	if !slices.Equal(slices.Sorted(maps.Keys(before.Models)), slices.Sorted(maps.Keys(l.Models))) {
		s.log.Info("models discovered", "template", template, "models", len(l.Models))
	}
}
