package store

import (
	"context"
	"fmt"
	"slices"
	"time"

	"crosstalk/canary"
)

// Exposure bounds when an incident's fault began, by the probes in the band of
// its first finding.
type Exposure struct {
	Band canary.Band `json:"band"`
	// LastClean passed in an earlier round, at a length that has failed since. It
	// is nil if the search found none.
	LastClean *canary.Probe `json:"last_clean,omitempty"`
	FirstBad  canary.Probe  `json:"first_bad"`
	// Changes lists what changed between the two, oldest first.
	Changes []canary.Event `json:"changes,omitempty"`
}

// Exposure returns an incident's exposure window. It returns ErrNotFound if no
// probe that is still stored showed the fault.
func (s *Store) Exposure(ctx context.Context, incidentID int64) (Exposure, error) {
	e, err := s.exposure(ctx, incidentID)
	if err != nil {
		return e, fmt.Errorf("find the exposure of incident %d: %w", incidentID, err)
	}
	return e, nil
}

func (s *Store) exposure(ctx context.Context, incidentID int64) (e Exposure, err error) {
	findings, err := s.FindingsOfIncident(ctx, incidentID, 0, 200)
	if err != nil {
		return e, err
	}
	if findings = slices.DeleteFunc(findings, func(f canary.Finding) bool { return f.ProbeID == 0 }); len(findings) == 0 {
		return e, ErrNotFound
	}
	first := findings[0]
	if e.FirstBad, err = s.Probe(ctx, first.ProbeID); err != nil {
		return e, err
	}
	e.Band = e.FirstBad.Band
	search := ProbeSearch{Target: first.Target, Band: e.Band, Scenario: e.FirstBad.Scenario, Before: first.ProbeID, Limit: 200}
	if search.Scenario.ByLength() && !e.Band.Past() {
		// A band may straddle the fault's boundary, and a pass below that says nothing.
		search.MinTokens = e.FirstBad.Tokens
		for _, f := range findings {
			if f.Band == e.Band && f.Scenario.ByLength() {
				search.MinTokens = min(search.MinTokens, f.Tokens)
			}
		}
	}
	earlier, err := s.SearchProbes(ctx, search)
	if err != nil {
		return e, err
	}
	e.walkBack(earlier.Probes, first.Kind)

	var from time.Time
	if e.LastClean != nil {
		from = e.LastClean.CreatedAt
	}
	e.Changes, err = s.TargetChanges(ctx, first.Target, from, e.FirstBad.Outcome.EndedAt())
	slices.Reverse(e.Changes)
	return e, err
}

// walkBack goes through earlier probes, newest first, as far as a clean one.
// Wrong answers on the way count as the start of a grave fault, since it takes
// several to make a finding.
func (e *Exposure) walkBack(earlier []canary.Probe, kind canary.Kind) {
	for _, p := range earlier {
		switch o := p.Outcome; {
		case o.Verdict == canary.Pass && p.RoundID != e.FirstBad.RoundID:
			e.LastClean = &p
			return
		case kind.Grave() && (o.Verdict == canary.Leak || o.Answer == canary.Wrong):
			e.FirstBad = p
		}
	}
}
