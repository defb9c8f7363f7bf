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

// edge is the longest prompt that surely fits: 99% of the window, less if the
// reply's allowance or the calibration's error needs more room.
func (r *Run) edge() int {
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
	if share := 100 * r.edge() / r.State.Window; share < 90 {
		why := "the reply's allowance needs the rest"
		if r.State.Calibration.Error(r.State.Window) > 0.05 {
			why = "the endpoint's usage does not tell lengths closely enough"
		}
		r.untested(canary.Overflow, fmt.Sprintf("prompts above about %d%% of the window, as %s", share, why))
	}
	if pool := r.State.Engine.Pool(); pool > 0 && pool < r.edge()*9/10 {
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
		at := func(tokens int) Step {
			s := r.step(canary.Overflow, tokens).as(canary.AsReceiver)
			s.Tenant = r.tenantAtEdge(i)
			s.Band, s.Backend = canary.BandOf(r.State.Window, r.State.Window), backend
			s.Delivery.Stream = r.edgeStreams() == (i%2 == 0)
			return s
		}
		// Engines keep a few tokens back, and gateways only estimate. A second
		// rejection, well inside the window, is a finding.
		if p := r.afterDonors(ctx, at(r.edge())); p.Outcome.Status == canary.OverLimit && p.Outcome.Verdict == canary.Blind {
			r.ask(ctx, at(r.edge()*95/100))
		} else {
			r.settle([]Result{p})
		}
		listener := r.listener(canary.Ladder, r.tenantAtEdge(i))
		listener.Backend = backend
		r.inTurn(ctx, listener)
	}
}

// pastWindow probes just past the window, streamed and not: servers reject on
// different paths. A rejected prompt costs nothing.
func (r *Run) pastWindow(ctx context.Context) {
	for _, stream := range []bool{true, false} {
		s := r.step(canary.Overflow, r.past()).as(canary.AsReceiver)
		s.Tenant = r.tenantAtEdge(0)
		s.Purpose, s.Delivery.Stream = canary.ToBeRejected, stream
		r.settle([]Result{r.afterDonors(ctx, s)})
	}
}
