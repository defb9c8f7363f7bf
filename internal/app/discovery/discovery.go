// Package discovery turns a config's templates into targets, one for each model
// that their endpoints list.
package discovery

import (
	"context"
	"errors"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"crosstalk/canary"
	"crosstalk/canary/endpoint"
	"crosstalk/internal/base/config"
)

// Listings holds what is known of each template, by its name.
type Listings = map[string]canary.Listing

// Reading is one attempt to read a template's model list.
type Reading struct {
	Template canary.Target
	names    []string
	failure  error
}

// Read asks the templates' endpoints for their models, all at once.
func Read(ctx context.Context, templates []canary.Target) []Reading {
	readings := make([]Reading, len(templates))
	var wg sync.WaitGroup
	for i, t := range templates {
		wg.Go(func() {
			names, err := list(ctx, t)
			readings[i] = Reading{t, names, err}
		})
	}
	wg.Wait()
	return readings
}

func list(ctx context.Context, template canary.Target) ([]string, error) {
	if template.Trouble != "" {
		return nil, errors.New(strings.TrimSuffix(template.Trouble, "."))
	}
	client, err := endpoint.New(template)
	if err != nil {
		return nil, err
	}
	defer client.Close()
	return client.Models(ctx)
}

// Onto returns what is known after the reading.
func (r Reading) Onto(known canary.Listing, now time.Time) canary.Listing {
	return known.After(*r.Template.Discover, r.names, r.failure, now)
}

// Once is Expand for a command that reads the lists a single time, and so believes
// them at once. Where a list fails, the models that are known stay.
func Once(ctx context.Context, cfg *config.Config, known Listings) *config.Config {
	listings := Listings{}
	for _, r := range Read(ctx, cfg.Templates) {
		d := *r.Template.Discover
		d.Every = 0
		listings[r.Template.Name] = known[r.Template.Name].After(d, r.names, r.failure, time.Now())
	}
	return Expand(cfg, listings)
}

// Expand returns a copy of cfg, as it was written, with the targets of its
// templates added. A report that names a template gets its targets.
func Expand(cfg *config.Config, listings Listings) *config.Config {
	whole := *cfg
	whole.Targets = slices.Clone(cfg.Targets)
	for _, template := range cfg.Templates {
		whole.Targets = append(whole.Targets, targetsOf(template, listings[template.Name], whole.Targets)...)
	}
	whole.Evidence.Reports = slices.Clone(cfg.Evidence.Reports)
	for i, r := range whole.Evidence.Reports {
		whole.Evidence.Reports[i].Targets = Names(&whole, r.Targets)
	}
	return &whole
}

// Names returns names with each template's replaced by those of its targets in an
// expanded config, if it has any.
func Names(cfg *config.Config, names []string) (all []string) {
	for _, name := range names {
		before := len(all)
		for _, t := range cfg.Targets {
			if t.Template == name {
				all = append(all, t.Name)
			}
		}
		if len(all) == before {
			all = append(all, name)
		}
	}
	return all
}

// targetsOf leaves out the models that are already probed in the same way, so that
// a target or a template can give some of them settings of their own.
func targetsOf(template canary.Target, l canary.Listing, earlier []canary.Target) (targets []canary.Target) {
	names := map[string]bool{}
	for _, model := range slices.Sorted(maps.Keys(l.Models)) {
		t := template.ForModel(model)
		taken := slices.ContainsFunc(earlier, func(other canary.Target) bool {
			return t.Name == other.Name || t.SameEndpoint(other) && reflect.DeepEqual(t.Tenants, other.Tenants) && maps.Equal(t.Query, other.Query)
		})
		switch {
		case taken || !template.Discover.Admits(model):
		case names[t.Name]:
			l.Blind, l.Problem = true, "two models would both be named "+t.Name+"; leave one out with discover.exclude"
		default:
			targets, names[t.Name] = append(targets, t), true
		}
	}
	if l.Blind {
		targets = append(targets, template.StandIn(l.Problem))
	}
	return targets
}
