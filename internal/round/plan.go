package round

import (
	"context"
	"fmt"

	"crosstalk/canary"
	"crosstalk/canary/schedule"
)

// planInputs is what a plan depends on, besides the config.
type planInputs struct {
	window, allowance, pool int
}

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
