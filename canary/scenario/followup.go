package scenario

import (
	"context"
	"slices"

	"crosstalk/canary"
	"crosstalk/canary/prompt"
)

const (
	plainProbes = 16
	mostTwins   = 4
)

// Trial takes one step of a follow-up or a retest. By length, that is a fresh
// donor and one probe, and if that fails some short ones. Otherwise it is some plain probes, the whole
// scenario again, and for each wrong answer a twin of its prompt, sent alone: a
// model may find a scenario's prompts hard where the engine is sound.
func (r *Run) Trial(ctx context.Context, f canary.FollowUp) {
	r.Turn += f.Steps
	if f.Scenario.ByLength() {
		r.trialAt(ctx, f)
		return
	}
	if f.Scenario == canary.Capacity {
		r.capacity(ctx, true)
		return
	}
	r.alone(ctx, r.shortest(plainProbes))
	r.wrong = nil
	switch f.Scenario {
	case canary.Return:
		r.returnAlone(ctx)
	case canary.Control:
		r.control(ctx)
	}
	for _, s := range byCell {
		if s.scenario == f.Scenario {
			s.run(r, ctx)
		}
	}
	if f.Confirmed {
		return
	}
	var twins []Step
	for _, in := range r.wrong[:min(len(r.wrong), mostTwins)] {
		twin := r.again(in)
		twin.Scenario, twin.MarkerOf, twin.Delivery.Shape = canary.Ladder, 0, in.Delivery.Shape
		twin.Prompt.Seed, twin.Prompt.SharedSeed = r.Rand.Uint64(), r.Rand.Uint64()
		twins = append(twins, twin)
	}
	r.alone(ctx, twins)
}

// shortest returns n of the shortest probes.
func (r *Run) shortest(n int) []Step {
	steps := make([]Step, n)
	for i := range steps {
		steps[i] = r.step(canary.Ladder, canary.ShortestTokens)
	}
	return steps
}

// alone sends probes for comparison, clear of what a scenario provokes. An unmarked
// one takes over whatever the last request left behind. The rest go shortest first,
// since a short prompt after a long one is itself a way to find faults.
func (r *Run) alone(ctx context.Context, steps []Step) {
	if len(steps) == 0 {
		return
	}
	spacer := r.step(canary.Ladder, canary.ShortestTokens)
	spacer.Purpose, spacer.Role = canary.ToStir, canary.AsSpacer
	shortestFirst(steps)
	r.inTurn(ctx, append([]Step{spacer}, steps...)...)
}

func (r *Run) trialAt(ctx context.Context, f canary.FollowUp) {
	tokens := f.NextTokens(r.State.Window)
	// The window may have been lowered since, as a remedy.
	if f.Retest != nil && tokens > r.State.Window {
		tokens = max(tokens, r.past())
	} else if f.Retest != nil {
		tokens = min(tokens, r.edge())
	}
	s := r.step(canary.Ladder, tokens).as(canary.AsReceiver)
	if tokens == canary.ListenerTokens {
		s.Purpose, s.Prompt.Form = canary.ToListen, prompt.Listener
	}
	s.Delivery.Stream, s.Backend = f.Stream, r.backend(f.Backend)
	if f.Retest != nil && f.Retest.BothWays {
		s.Delivery.Stream = f.Steps%2 == 0
	}
	if i := slices.IndexFunc(r.Target.Tenants, func(t canary.Tenant) bool { return t.Name == f.Tenant }); i >= 0 {
		// After a tenant got its own text back, what is left to learn is whether a
		// stranger gets it too. They take turns, as either's text may fill the pool by now.
		if s.Tenant = r.Target.Tenants[i]; f.Kind == canary.CrossRequestLeak && f.Steps%2 == 0 {
			s.Tenant = r.other(s.Tenant)
		}
	}
	if s.Tokens == f.Tokens && s.Band == f.Band {
		s.Scenario = f.Scenario
	}
	if s.Band.Past() {
		s.Scenario, s.Purpose = canary.Overflow, r.pastPurpose()
	}
	results := r.send(ctx, 1, []Step{r.donor(f.DonorTokens(s.Tokens), s).as(canary.AsDonor), s})
	if f.Kind == canary.CapacityMismatch {
		results[1] = r.confirm(ctx, s, results[1]) // A refusal is what it looks for.
	} else {
		results[1] = r.descend(ctx, s, results[1])
	}
	if r.settle(results)[1].Failed() {
		r.alone(ctx, r.shortest(f.Comparisons()))
	}
}

// Replay sends a recorded probe again with a fresh marker, after a fresh donor:
// the same tenant, backend, length, text and delivery.
func (r *Run) Replay(ctx context.Context, in canary.Intent) {
	s := r.again(in)
	s.MarkerOf, s.Purpose, s.Delivery = 0, in.Purpose, in.Delivery
	r.confirm(ctx, s, r.inTurn(ctx, r.donor(max(canary.ShortestTokens, min(donorTokens, in.Tokens/2)), s), s)[1])
}
