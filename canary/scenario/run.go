// Package scenario holds the patterns of probes, a file each. It decides what to
// send and in what order; sending, judging and recording are the Sender's.
package scenario

import (
	"context"
	"crypto/sha256"
	"math/rand/v2"
	"time"

	"crosstalk/canary"
	"crosstalk/canary/marker"
	"crosstalk/canary/prompt"
)

// Step is one probe to be sent.
type Step struct {
	Scenario canary.Scenario
	Purpose  canary.Purpose
	Role     canary.Role
	Tenant   canary.Tenant
	Backend  *canary.Backend
	Tokens   int
	Band     canary.Band
	Prompt   prompt.Spec
	Delivery canary.Delivery
	// MarkerOf names the probe whose marker this one keeps. Zero gives a fresh
	// one, unless the step carries none.
	MarkerOf marker.ID
	// Resends, if positive, makes it a copy of the step that many places before it in
	// a group that is sent together. It leaves at that one's first token.
	Resends int
	// ForLength is a refusal that has been shown to depend on length.
	ForLength canary.Refusal
	// Delay staggers the step within a group that is sent together.
	Delay time.Duration
	// Using is what an earlier step made in an application; see canary.Request.
	Using *canary.Made
}

func (s Step) as(role canary.Role) Step {
	s.Role = role
	return s
}

// Key is the cell that the step counts toward.
func (s Step) Key() canary.CellKey { return canary.KeyOf(s.Scenario, s.Band) }

// Intent returns the step as a probe that has no round, id or marker yet.
func (s Step) Intent() canary.Intent {
	in := canary.Intent{
		Tenant: s.Tenant.Name, Scenario: s.Scenario, Purpose: s.Purpose, Role: s.Role, Resends: s.Resends,
		Tokens: s.Tokens, Band: s.Band, Prompt: s.Prompt, Delivery: s.Delivery, ForLength: s.ForLength,
	}
	if s.Backend != nil {
		in.Pinned = s.Backend.Name
	}
	return in
}

// HasMarker reports whether the step's request holds a marker.
func (s Step) HasMarker() bool { return s.Prompt.HasMarker() && s.Delivery.Fetch == "" }

// Result is a judged probe. Its status is Unsent if it was held back.
type Result struct {
	canary.Probe
	// AnswerSum tells whether two answers are the same text, and AnswerBytes how
	// long it was.
	AnswerSum    [sha256.Size]byte
	AnswerBytes  int
	Alternatives canary.Alternatives
	// Made is what the step left in an application. If its delivery says Keep, the
	// scenario must clean that up.
	Made *canary.Made
}

// Sender carries out a run.
type Sender interface {
	// Send returns one result for each step. The steps leave in order, with no
	// pause for bookkeeping between them, and at most width are in flight.
	Send(ctx context.Context, width int, steps []Step) []Result
	// Report records a finding that no single probe shows.
	Report(ctx context.Context, f canary.Finding)
	// Engine reads what the engine says of itself.
	Engine(ctx context.Context, kind canary.EngineKind) (canary.Engine, error)
}

// Run is one round's pass through the scenarios.
type Run struct {
	Target canary.Target
	// State sizes the probes. The Sender keeps it learning as replies arrive.
	State  *canary.State
	Sender Sender
	// Turn shifts the rungs, and decides which tenant goes first.
	Turn int
	// Ceiling, if set, is the longest rung that the budget can pay for.
	Ceiling int
	// PastFirst sends the probes past the window before the others, while a small
	// budget still has room to reserve for them.
	PastFirst bool
	// Yield lets Cover stop early for a long reply that went astray, so that its
	// follow-up has the time and the budget.
	Yield bool
	Rand  *rand.Rand
	Now   func() time.Time

	// Checked lists the scenarios that came out clean without needing a probe.
	Checked []canary.Scenario
	// Deferred lists the cells that Cover left out when it yielded, and Rechecked
	// those that were right at the length that they owed.
	Deferred, Rechecked []canary.CellKey
	// Engine is the reading, if one was made.
	Engine *canary.Engine
	// Edge is how long a prompt the endpoint admitted, if the run found out.
	Edge *canary.Edge
	// Sessions are those planted for later visits.
	Sessions []canary.Intent

	// untestedIn holds, for each scenario that ran, what it could not try.
	untestedIn map[canary.Scenario]string

	// decisive counts each cell's donors and receivers, those that did not reach the engine as wrong.
	decisive map[part]canary.Tally
	// strayed is set by a long reply that went astray, and filterHeld by a step that
	// a filter stopped however often it was tried.
	strayed, filterHeld bool
	// shortestRefused holds the shortest prompt that met each refusal of doubtful cause.
	// Length is not that cause if a longer prompt was answered.
	shortestRefused map[canary.Refusal]int
	longestAnswered int

	steps    int
	sent     int
	donated  int
	answered bool
	wrong    []canary.Intent
	// latest is the tenant that last sent a marker.
	latest canary.Tenant
	// listened is the tenant of the latest short listener, and heard whether any was answered.
	listened canary.Tenant
	heard    bool
	// replyTime is how long the latest short right answer took.
	replyTime time.Duration
}

// step returns a fresh prompt of that length from the next tenant in turn.
func (r *Run) step(scenario canary.Scenario, tokens int) Step {
	r.steps++
	return Step{
		Scenario: scenario, Purpose: canary.ToAnswer,
		Tenant: r.Target.Tenants[(r.Turn+r.steps)%len(r.Target.Tenants)],
		Tokens: tokens, Band: canary.BandOf(tokens, r.State.Window),
		Prompt:   prompt.Spec{Version: prompt.Latest, Seed: r.Rand.Uint64(), Bytes: r.State.Calibration.Bytes(tokens)},
		Delivery: canary.Delivery{Stream: r.Rand.IntN(2) == 0, ReplyTokens: r.State.Allowance(r.Target)},
	}
}

// again returns a step that sends in's prompt once more, marker and all.
func (r *Run) again(in canary.Intent) Step {
	return Step{
		Scenario: in.Scenario, Purpose: canary.ToAnswer, Tenant: r.Target.Tenant(in.Tenant), Backend: r.backend(in.Pinned),
		Tokens: in.Tokens, Band: in.Band, Prompt: in.Prompt, MarkerOf: in.MarkerID,
		Delivery: canary.Delivery{Stream: in.Delivery.Stream, ReplyTokens: in.Delivery.ReplyTokens, Cache: in.Delivery.Cache},
	}
}

// long asks s for a reply of several times the usual length.
func (r *Run) long(s Step, times int) Step {
	const tokensPerRepeat = 17
	s.Prompt.Repeat = min(times, r.State.Window/8/tokensPerRepeat)
	s.Delivery.ReplyTokens += s.Prompt.Repeat * tokensPerRepeat
	return s
}

// fit shortens a scenario's preferred length to at most a share of the window.
func (r *Run) fit(tokens, windowDivisor int) int {
	tokens = min(tokens, r.State.Window/windowDivisor)
	if r.Target.ExcludeAbove > 0 {
		tokens = min(tokens, r.Target.ExcludeAbove)
	}
	return max(tokens, canary.ShortestTokens)
}

func (r *Run) backend(name string) *canary.Backend {
	for i, b := range r.Target.Backends {
		if b.Name == name {
			return &r.Target.Backends[i]
		}
	}
	return nil
}

// other returns a tenant that is a stranger to t, or failing that any other.
func (r *Run) other(t canary.Tenant) canary.Tenant {
	best := t
	for i := range r.Target.Tenants {
		candidate := r.Target.Tenants[(r.Turn+r.steps+i)%len(r.Target.Tenants)]
		if candidate.Apart(t) {
			return candidate
		} else if candidate.Name != t.Name {
			best = candidate
		}
	}
	return best
}

// strangers returns two tenants of different accounts. Without them it notes
// that the scenario has nothing to test.
func (r *Run) strangers(scenario canary.Scenario) (a, b canary.Tenant, ok bool) {
	a = r.Target.Tenants[r.Turn%len(r.Target.Tenants)]
	if b = r.other(a); a.Apart(b) {
		return a, b, true
	}
	r.untested(scenario, "sharing between accounts, as all tenants belong to one")
	return a, b, false
}

func (r *Run) untested(scenario canary.Scenario, what string) {
	if r.untestedIn == nil {
		r.untestedIn = map[canary.Scenario]string{}
	}
	r.untestedIn[scenario] = what
}
