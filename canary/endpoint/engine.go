package endpoint

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"crosstalk/canary"
)

// engineReader reads one kind of engine at a place. It returns no workers if the
// place is not of that kind, and the page that decided it. With workers, a page
// that failed says that the reading is incomplete.
type engineReader func(ctx context.Context, p *place) ([]canary.Worker, page)

// engineReaders is in the order of detection.
var engineReaders = []struct {
	kind canary.EngineKind
	read engineReader
}{
	{canary.SGLang, readSGLang},
	{canary.VLLM, readVLLM},
	{canary.LlamaCpp, readLlamaCpp},
	{canary.Ollama, readOllama},
	{canary.TGI, readTGI},
}

// concurrentPlaces is how many addresses are asked at once.
const concurrentPlaces = 8

// Engine reads what the engine says of itself at the target's URL, its backends
// and its EngineURLs, and at no other address. With canary.EngineAuto it finds out
// the kind, and returns an empty Engine if it recognises none.
//
// It fails when a place does not reply at all, and when one that ought to describe
// an engine does not: one of EngineURLs, one where this client has recognised an
// engine before, or, for a named kind, all of them. The workers that could be read
// are returned with the error.
func (c *Client) Engine(ctx context.Context, kind canary.EngineKind) (canary.Engine, error) {
	kind = cmp.Or(kind, canary.EngineAuto)
	if kind == canary.EngineOff {
		return canary.Engine{}, nil
	}
	sites := c.sites(kind)
	var group errgroup.Group
	group.SetLimit(concurrentPlaces)
	for _, s := range sites {
		group.Go(func() error {
			s.survey(ctx, kind)
			return nil
		})
	}
	_ = group.Wait() // Each site keeps its own error.
	countAllRanks(sites)
	return merge(sites, kind)
}

// site is a place, and what was found there.
type site struct {
	*place
	// required marks a place that has to describe an engine.
	required bool
	engine   canary.Engine
	err      error
}

// sites lists the places to ask, the target's own URL first.
func (c *Client) sites(kind canary.EngineKind) []*site {
	t := c.target
	var sites []*site
	vendorOnly := c.format.vendorOnly || isHosted(t.URL)
	if kind != canary.EngineAuto || !vendorOnly {
		sites = append(sites, &site{place: c.newPlace(t.URL, nil)})
		for _, backend := range t.Backends {
			sites = append(sites, &site{place: c.newPlace(c.base(&backend), &backend)})
		}
	}
	for _, address := range t.EngineURLs {
		p := c.newPlace(address, nil)
		if i := slices.IndexFunc(sites, func(s *site) bool { return s.root() == p.root() }); i >= 0 {
			sites[i].required = true
		} else {
			sites = append(sites, &site{place: p, required: true})
		}
	}
	return sites
}

func (s *site) survey(ctx context.Context, want canary.EngineKind) {
	defer clear(s.pages)
	key := s.name + " " + s.base
	before, seen := s.client.engines.Load(key)
	s.required = s.required || seen
	s.err = errors.New("no known engine describes itself there; check the address, or set engine to see why")
	for _, r := range engineReaders {
		if want != canary.EngineAuto && want != r.kind {
			continue
		}
		workers, pg := r.read(ctx, s.place)
		if len(workers) > 0 {
			s.client.engines.Store(key, r.kind)
			s.engine, s.err = canary.Engine{Kind: r.kind, Workers: workers[:min(len(workers), maxWorkers)]}, nil
			if pg.failure.Status != "" {
				s.required, s.err = true, pg.problem()
			}
			return
		}
		if want == r.kind || before == r.kind || pg.unanswered() {
			s.err = pg.problem()
		}
		if pg.unanswered() {
			s.required = true
			return
		}
	}
}

func merge(sites []*site, want canary.EngineKind) (canary.Engine, error) {
	var (
		engine canary.Engine
		failed []*site
	)
	// The target's URL comes last, since it may only be repeating the others.
	for i, s := range slices.Backward(sites) {
		engine.Kind = cmp.Or(s.engine.Kind, engine.Kind)
		engine.Router = cmp.Or(s.router, engine.Router)
		workers := s.engine.Workers
		if i == 0 {
			workers = notAmong(workers, engine.Workers)
		}
		engine.Workers = append(workers, engine.Workers...)
		if s.err != nil && s.required {
			failed = append(failed, s)
		}
	}
	if len(failed) == 0 && engine.Kind == "" && want != canary.EngineAuto {
		failed = sites[:1]
	}
	if len(failed) == 0 {
		return engine, nil
	}
	first := failed[len(failed)-1]
	where := first.name
	if len(failed) > 1 {
		where += fmt.Sprintf(" (and %d more)", len(failed)-1)
	}
	return engine, fmt.Errorf("read the engine at %s: %w", where, first.err)
}

// notAmong drops the workers that were also read directly: those of the same name,
// and the one worker that a balancer happened to pick.
func notAmong(workers, direct []canary.Worker) []canary.Worker {
	alone := len(workers) == 1
	return slices.DeleteFunc(workers, func(w canary.Worker) bool {
		return slices.ContainsFunc(direct, func(d canary.Worker) bool {
			return d.Name == w.Name || alone && d.Role == w.Role && d.Version == w.Version && d.Pool == w.Pool
		})
	})
}

// worker describes the one worker at a place.
func (p *place) worker(version string, pool int) canary.Worker {
	return canary.Worker{Name: p.name, Version: p.client.secrets.identifier(version, maxCodeBytes), Pool: pool}
}
