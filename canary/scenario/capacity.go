package scenario

import (
	"context"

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
	case engine.Pool() == 0:
		r.untested(canary.Capacity, "the KV pool, which this engine does not tell")
	default:
		r.untested(canary.Capacity, "")
	}
	r.Engine, r.State.Engine = &engine, engine
	r.Checked = append(r.Checked, canary.Capacity)
	r.reportEngine(ctx, engine)
}

func (r *Run) reportEngine(ctx context.Context, engine canary.Engine) {
	for _, f := range engine.Findings(r.Target.Name, r.State.Window, r.Now()) {
		r.Sender.Report(ctx, f)
	}
}
