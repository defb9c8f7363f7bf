package scenario

import (
	"cmp"
	"context"
	"slices"

	"crosstalk/canary"
)

// capacity reads the engine's pools and versions. An engine that was not
// recognised is looked for again only in deep rounds.
func (r *Run) capacity(ctx context.Context, deep bool) {
	kind := r.Target.Engine
	lookedFor := r.State.Engine.Kind != "" || r.State.Untested[string(canary.Capacity)] != ""
	if kind == canary.EngineAuto && !deep && lookedFor {
		kind = r.State.Engine.Kind
	}
	if !r.Target.Runs(canary.Capacity) || kind == "" {
		return
	}
	engine, err := r.Sender.Engine(ctx, kind)
	switch {
	case err != nil:
		r.untested(canary.Capacity, "the KV pool and version could not be read: "+err.Error())
		r.reportEngine(ctx, engine) // What the other workers say is no less true.
		return
	case engine.Kind == "":
		r.untested(canary.Capacity, "the KV pool and version, which this endpoint does not tell")
		return
	}
	r.untested(canary.Capacity, untold(engine))
	r.Engine, r.State.Engine = &engine, engine
	if deep || !r.standsAlready(engine) {
		r.Checked = append(r.Checked, canary.Capacity)
		r.reportEngine(ctx, engine)
	}
}

// untold says what a reading lacks, if anything.
func untold(engine canary.Engine) string {
	var what string
	switch {
	case engine.Pool() == 0:
		what = "the KV pool, which this engine does not tell"
	case slices.ContainsFunc(engine.Workers, func(w canary.Worker) bool { return w.Pool == 0 }):
		what = "the KV pool of some workers, which do not tell it"
	case engine.Kind == canary.SGLang && slices.ContainsFunc(engine.Workers, func(w canary.Worker) bool { return w.Role != "" && w.Version == "" }):
		what = "the version of some workers, which do not tell it"
	}
	if engine.Router.Locked {
		return cmp.Or(what, "any further workers") + "; the router refuses to list its workers, so set engine_key to its own key"
	}
	return what
}

// standsAlready reports whether a reading only repeats the findings that stand.
// Short rounds then leave them be, and do not store them again every few minutes.
func (r *Run) standsAlready(engine canary.Engine) bool {
	var found, standing []string
	for _, f := range engine.Findings(r.Target.Name, r.State.Window, r.Now()) {
		found = append(found, f.Summary)
	}
	for _, x := range r.State.Suspicions {
		if x.Scenario == canary.Capacity && x.Clean == 0 {
			standing = append(standing, x.Summary)
		} else if x.Scenario == canary.Capacity {
			return false
		}
	}
	slices.Sort(found)
	slices.Sort(standing)
	return len(found) > 0 && slices.Equal(found, standing)
}

func (r *Run) reportEngine(ctx context.Context, engine canary.Engine) {
	for _, f := range engine.Findings(r.Target.Name, r.State.Window, r.Now()) {
		r.Sender.Report(ctx, f)
	}
}
