package round

import (
	"context"
	"fmt"
	"sync"
	"time"

	"crosstalk/canary"
	"crosstalk/canary/endpoint"
	"crosstalk/canary/schedule"
)

// Prober is a target with its connections and its plan. It is safe for
// concurrent use.
type Prober struct {
	target canary.Target
	client *endpoint.Client

	mu      sync.Mutex
	plan    *schedule.Plan
	planFor planInputs
	// retryAt is when the endpoint last asked us to come back.
	retryAt time.Time
}

// planInputs is what a plan depends on, besides the config.
type planInputs struct {
	window, allowance, pool int
}

// NewProber prepares to probe t. It sends nothing.
func NewProber(t canary.Target) (*Prober, error) {
	client, err := endpoint.New(t)
	if err != nil {
		return nil, err
	}
	return &Prober{target: t, client: client}, nil
}

// Target is the config that p probes by.
func (p *Prober) Target() canary.Target { return p.target }

// Close drops p's idle connections. Rounds that still use it can finish.
func (p *Prober) Close() { p.client.Close() }

// leastWindow is the smallest window that the shortest probes fit in.
const leastWindow = 512

// Plan settles the window in state, asking the endpoint unless the config
// declares it, and returns the plan for it. It sends no probe. A window that is
// already known stands if the endpoint does not tell this time.
func (p *Prober) Plan(ctx context.Context, state *canary.State) (*schedule.Plan, error) {
	if p.target.ContextTokens > 0 {
		state.Window = p.target.ContextTokens
	} else if window, err := p.client.Window(ctx); err == nil && window >= leastWindow {
		state.Window = window
	} else if err == nil {
		return nil, fmt.Errorf("the endpoint reports a window of %d tokens, and probes need at least %d", window, leastWindow)
	} else if state.Window == 0 {
		return nil, err
	}

	p.mu.Lock()
	defer p.mu.Unlock()
	if inputs := (planInputs{state.Window, state.Allowance(p.target), state.Engine.Pool()}); p.plan == nil || inputs != p.planFor {
		plan, err := schedule.NewPlan(p.target, *state)
		if err != nil {
			return nil, err
		}
		p.plan, p.planFor = plan, inputs
	}
	return p.plan, nil
}

// stayAway notes that no probe may leave before at, and returns the latest such time.
func (p *Prober) stayAway(at time.Time) time.Time {
	p.mu.Lock()
	defer p.mu.Unlock()
	if at.After(p.retryAt) {
		p.retryAt = at
	}
	return p.retryAt
}

// leastShortTimeout is what a short probe is always given, up to the target's timeout.
const leastShortTimeout = 2 * time.Minute

// send sends one request. The target's timeout must allow for the longest prompts,
// so short ones get a fifth of it: an endpoint that hangs is noticed sooner.
func (p *Prober) send(ctx context.Context, req canary.Request, short bool) canary.Reply {
	limit := max(p.target.Timeout/5, leastShortTimeout)
	if !short || limit >= p.target.Timeout {
		return p.client.Send(ctx, req)
	}
	limited, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	reply := p.client.Send(limited, req)
	if reply.Status == canary.Interrupted && ctx.Err() == nil {
		reply.Status = canary.TimedOut
	}
	return reply
}
