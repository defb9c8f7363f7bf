package scenario

import (
	"context"
	"fmt"

	"crosstalk/canary"
)

const (
	// donorTokens is how much marked text goes before a probe that may be served
	// stale pages.
	donorTokens = 32768
	// cheapWindow is the largest window whose edge is probed both streamed and
	// not in one round. Above it, the two ways take turns.
	cheapWindow = 262144
	// templateSlack allows for a few tokens that calibration cannot see.
	templateSlack = 16
)

// edge is the longest prompt that is expected to be admitted. What the endpoint refused
// before is kept clear of only if a probe at the edge will notice when that changes.
func (r *Run) edge() int {
	if known := r.State.Edge; known.Refused > 0 && r.probesEdge() {
		return min(known.Admitted, r.fullEdge())
	}
	return r.fullEdge()
}

func (r *Run) probesEdge() bool {
	return r.Target.Runs(canary.Overflow) && (r.Target.ExcludeAbove == 0 || r.Target.ExcludeAbove >= r.State.Window)
}

// fullEdge is the longest prompt that surely fits: 99% of the window, less if the
// reply's allowance or the calibration's error needs more room.
func (r *Run) fullEdge() int {
	window := float64(r.State.Window)
	room := window - float64(r.State.Allowance(r.Target)) - templateSlack
	return max(r.State.Window/2+1, int(min(0.99*window, room/(1+r.State.Calibration.Error(r.State.Window)))))
}

// past is the shortest prompt that surely does not fit.
func (r *Run) past() int {
	window := r.State.WidestWindow()
	margin := max(0.01, 2*r.State.Calibration.Error(window))
	return int(float64(window)*(1+margin)) + 4*templateSlack
}

// tenantAtEdge says whose turn it is for the round's nth probe at the edge.
func (r *Run) tenantAtEdge(nth int) canary.Tenant {
	return r.Target.Tenants[(r.Turn+nth)%len(r.Target.Tenants)]
}

// edgeStreams alternates so that each tenant goes both ways in turn.
func (r *Run) edgeStreams() bool { return r.Turn/len(r.Target.Tenants)%2 == 0 }

// donor returns a probe that leaves marked pages behind for receiver.
func (r *Run) donor(tokens int, receiver Step) Step {
	s := r.step(canary.Ladder, tokens)
	s.Tenant, s.Backend = r.other(receiver.Tenant), receiver.Backend
	return s
}

// afterDonors sends s, first planting a donor unless the round has left enough
// marked text in the engine that s will reach. The caller settles the result.
func (r *Run) afterDonors(ctx context.Context, s Step) Result {
	if tokens := r.fit(donorTokens, 4); r.donated < tokens || s.Backend != nil {
		r.inTurn(ctx, r.donor(tokens, s))
	}
	return r.persist(ctx, s)[0]
}

// underWindow probes just under the window, on every pinned backend, and aims one
// probe at the gap if the engine says that its pool is smaller.
func (r *Run) underWindow(ctx context.Context) {
	r.untested(canary.Overflow, "")
	if share := 100 * r.fullEdge() / r.State.Window; share < 90 {
		why := "the reply's allowance needs the rest"
		if r.State.Calibration.Error(r.State.Window) > 0.05 {
			why = "the endpoint's usage does not tell lengths closely enough"
		}
		r.untested(canary.Overflow, fmt.Sprintf("prompts above about %d%% of the window, as %s", share, why))
	}
	if pool := r.State.Engine.Pool(); pool > 0 && pool < r.fullEdge()*9/10 {
		s := r.step(canary.Ladder, pool+max(pool/20, 2*templateSlack))
		s.Tenant = r.tenantAtEdge(0)
		r.afterDonors(ctx, s)
	}
	backends := []*canary.Backend{nil}
	if len(r.Target.Backends) > 0 {
		backends = nil
		for i := range r.Target.Backends {
			backends = append(backends, &r.Target.Backends[i])
		}
	} else if r.State.Window <= cheapWindow {
		backends = append(backends, nil)
	}
	for i, backend := range backends {
		s := r.step(canary.Overflow, r.fullEdge()).as(canary.AsReceiver)
		s.Tenant = r.tenantAtEdge(i)
		s.Band, s.Backend = canary.BandOf(r.State.Window, r.State.Window), backend
		s.Delivery.Stream = r.edgeStreams() == (i%2 == 0)
		r.settle([]Result{r.atEdge(ctx, s)})
		listener := r.listener(canary.Ladder, r.tenantAtEdge(i))
		listener.Backend = backend
		r.inTurn(ctx, listener)
	}
}

// atEdge sends s, or the longest prompt below it that is admitted: engines keep a few
// tokens back, and gateways only estimate. It starts from the length that was last
// refused, and from the top again if that gets through.
func (r *Run) atEdge(ctx context.Context, s Step) Result {
	if refused := r.State.Edge.Refused; refused > 0 && refused < s.Tokens && s.Backend == nil {
		known := r.resized(s, refused)
		if p := r.descend(ctx, known, r.afterDonors(ctx, known)); p.Tokens < refused || p.Outcome.Verdict != canary.Pass {
			return p
		}
	}
	p := r.descend(ctx, s, r.afterDonors(ctx, s))
	if p.Outcome.Status == canary.Answered && p.Tokens == s.Tokens {
		r.noteEdge(r.State.EdgeBetween(p.Probe, canary.Probe{}))
	}
	return p
}

// pastWindow probes just past the window, streamed and not: servers reject on
// different paths. A rejected prompt costs nothing. Where it is meant to be answered,
// the two ways take turns as they do at the edge.
func (r *Run) pastWindow(ctx context.Context) {
	ways := []bool{true, false}
	if r.Target.AnswersPastWindow() && r.State.Window > cheapWindow {
		ways = []bool{r.edgeStreams()}
	}
	for _, stream := range ways {
		s := r.step(canary.Overflow, r.past()).as(canary.AsReceiver)
		s.Tenant = r.tenantAtEdge(0)
		s.Purpose, s.Delivery.Stream = r.pastPurpose(), stream
		r.settle([]Result{r.confirm(ctx, s, r.afterDonors(ctx, s))})
	}
}

// pastPurpose is what a prompt past the window is sent for. One that is to be answered
// may still be refused.
func (r *Run) pastPurpose() canary.Purpose {
	if r.Target.AnswersPastWindow() {
		return canary.ToAnswer
	}
	return canary.ToBeRejected
}
