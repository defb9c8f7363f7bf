package scenario

import (
	"context"
	"fmt"
	"slices"

	"crosstalk/canary"
)

// Cells lists what a pass on t needs, short cells first.
func Cells(t canary.Target, window int) []canary.CellKey {
	var cells []canary.CellKey
	for i, band := range canary.Bands(window) {
		if i == 0 || t.ExcludeAbove == 0 || band.Low < t.ExcludeAbove {
			cells = append(cells, canary.CellKey{Scenario: canary.Ladder, Band: band})
		}
	}
	top := canary.BandOf(window, window)
	for _, s := range canary.Scenarios() {
		switch {
		case s == canary.Ladder, s.Info().Probeless, !t.Runs(s):
		case !s.ByLength():
			cells = append(cells, canary.CellKey{Scenario: s})
		case t.ExcludeAbove == 0 || t.ExcludeAbove > window:
			cells = append(cells, canary.CellKey{Scenario: s, Band: top}, canary.CellKey{Scenario: s, Band: canary.PastWindow(window)})
		case t.ExcludeAbove == window:
			cells = append(cells, canary.CellKey{Scenario: s, Band: top})
		}
	}
	return cells
}

const (
	switchedOff  = "switched off in the config"
	notIntrusive = "faults that need a full pool; set intrusive: true to allow it"
)

// StillUntested brings a list of what is untested up to date with the config and
// with what r ran.
func (r *Run) StillUntested(before map[string]string) map[string]string {
	untested := LeftOut(r.Target)
	if between := r.State.BetweenWindows(); between != "" {
		untested["window"] = between
	}
	for _, s := range canary.Scenarios() {
		what, ran := r.untestedIn[s]
		if !ran {
			what = before[string(s)]
		}
		if r.Target.Runs(s) && what != "" && what != switchedOff && what != notIntrusive && !canary.IsLack(what) {
			untested[string(s)] = what
		}
	}
	return untested
}

// LeftOut says what t's config keeps the probes from trying, by subject.
func LeftOut(t canary.Target) map[string]string {
	out := map[string]string{}
	for _, s := range canary.Scenarios() {
		switch {
		case t.Runs(s), s.Info().Needs == canary.NeedsStoredReplies && !t.Scenarios[s].Off:
		case s.Info().Needs == canary.NeedsSetup && t.Application == nil:
		case t.Lacks(s) != "" && !t.Scenarios[s].Off:
			out[string(s)] = t.Lacks(s)
		case s.Info().Needs == canary.NeedsIntrusion && !t.Scenarios[s].Off:
			out[string(s)] = notIntrusive
		default:
			out[string(s)] = switchedOff
		}
	}
	if t.AddsContext() {
		out["usage"] = "token counts, timing and silent truncation, as the model sees more than the probe's prompt; lengths are estimates"
	}
	if !t.Vision && t.Runs(canary.Lookalike) && t.Application == nil {
		out["images"] = "markers in images; set vision: true if the model reads them"
	}
	if t.ReroutesLongPrompts {
		out["rerouting"] = "prompts well past the window, and the larger model's own edge; probe that model as a target of its own"
	}
	if t.CompressesPrompts {
		out["compression"] = "whether the whole prompt reaches the model, and the engine's own edge: the gateway shortens prompts, so usage does not tell lengths"
	}
	if t.ExcludeAbove > 0 {
		out["lengths"] = fmt.Sprintf("prompts above %s tokens, excluded in the config", canary.FormatTokens(t.ExcludeAbove))
	}
	if !slices.ContainsFunc(t.Tenants, t.Tenants[0].Apart) {
		out["tenants"] = "isolation between accounts: all tenants belong to one, so only cross-request isolation is tested"
	}
	return out
}

// byCell holds the scenarios that have a single cell, in the order they run.
var byCell = []struct {
	scenario canary.Scenario
	run      func(*Run, context.Context)
}{
	{canary.Cancel, (*Run).cancel},
	{canary.Burst, (*Run).burst},
	{canary.Lookalike, (*Run).lookalike},
	{canary.Prefix, (*Run).prefix},
	{canary.Recall, (*Run).recall},
	{canary.Ownership, (*Run).ownership},
	{canary.Conversation, (*Run).conversation},
	{canary.Document, (*Run).document},
	{canary.Pressure, (*Run).pressure},
}

// Cover runs the short ladder and the control, and then whatever covers the
// given deep cells. It reports false if it left those out because no short
// prompt was answered correctly: long ones would cost much and show nothing.
//
// The order serves two ends. The edge of the window comes as early as
// calibration allows, since the worst known fault shows there. And each long
// probe does several jobs: it is a rung, a donor for the next, and traffic that
// pushes planted sessions out of the cache.
func (r *Run) Cover(ctx context.Context, deep []canary.CellKey) bool {
	r.capacity(ctx, len(deep) > 0)
	r.shortLadder(ctx)
	if r.answered {
		r.control(ctx)
		r.listen(ctx)
		r.shortRecall(ctx)
	}
	if !r.answered || len(deep) == 0 {
		return r.answered
	}

	r.listenerControl(ctx)
	window := r.State.Window
	first := func(key canary.CellKey) bool {
		return key.Scenario == canary.Ladder && key.Band.High <= window/16 || key.Scenario == canary.Overflow && (!key.Band.Past() || r.PastFirst)
	}
	r.Deferred = slices.DeleteFunc(slices.Clone(deep), first)
	deep = slices.DeleteFunc(slices.Clone(deep), func(key canary.CellKey) bool { return !first(key) })
	r.rungs(ctx, deep)
	if slices.Contains(deep, canary.KeyOf(canary.Overflow, canary.PastWindow(window))) {
		r.pastWindow(ctx)
	}
	if slices.Contains(deep, canary.KeyOf(canary.Overflow, canary.BandOf(window, window))) {
		r.underWindow(ctx)
	}
	if !r.Yield || !r.strayed {
		r.Resume(ctx)
	}
	return true
}

// Resume covers the cells that come after the edge of the window.
func (r *Run) Resume(ctx context.Context) {
	deep := r.Deferred
	r.Deferred = nil
	wants := func(s canary.Scenario, b canary.Band) bool { return slices.Contains(deep, canary.KeyOf(s, b)) }
	returns := wants(canary.Return, canary.Band{})
	if returns {
		r.plant(ctx)
	}
	r.rungs(ctx, deep)
	if wants(canary.Overflow, canary.PastWindow(r.State.Window)) {
		r.pastWindow(ctx)
	}
	if returns {
		r.Visit(ctx, r.Sessions, 1)
	}
	for _, s := range byCell {
		if wants(s.scenario, canary.Band{}) {
			r.untested(s.scenario, "")
			s.run(r, ctx)
		}
	}
}

func (r *Run) rungs(ctx context.Context, cells []canary.CellKey) {
	for _, band := range canary.Bands(r.State.Window) {
		if slices.Contains(cells, canary.KeyOf(canary.Ladder, band)) {
			r.rung(ctx, band)
		}
	}
}
