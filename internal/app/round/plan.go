package round

import (
	"context"
	"errors"
	"fmt"

	"crosstalk/canary"
	"crosstalk/canary/schedule"
)

// planInputs is what a plan depends on, besides the config.
type planInputs struct {
	window, allowance, pool int
	share                   canary.Spend
}

// leastWindow is the smallest window that the shortest probes fit in.
const leastWindow = 512

// Plan settles the window in state, asking the endpoint unless the config
// declares it, and returns the plan for it. It sends no probe. A window that is
// already known stands if the endpoint does not tell this time.
func (p *Prober) Plan(ctx context.Context, state *canary.State) (*schedule.Plan, error) {
	windows, err := p.readWindow(ctx, state)
	if err != nil {
		return nil, err
	}
	p.settleWindow(state, windows)
	return p.planFor(state)
}

// firstReadings of a window give a router the chance to show that it has several.
const firstReadings = 4

// readWindow asks the endpoint for its window, unless the config declares it.
func (p *Prober) readWindow(ctx context.Context, state *canary.State) (windows []int, _ error) {
	if p.target.Trouble != "" {
		return nil, errors.New(p.target.Trouble)
	}
	for p.target.ContextTokens == 0 && (len(windows) == 0 || state.Window == 0 && len(windows) < firstReadings) {
		window, err := p.client.Window(ctx)
		if err != nil && (state.Window > 0 || len(windows) > 0) {
			break // What is known stands.
		} else if err != nil {
			return nil, err
		} else if window < leastWindow {
			return nil, fmt.Errorf("the endpoint reports a window of %d tokens, and probes need at least %d", window, leastWindow)
		}
		windows = append(windows, window)
	}
	return windows, nil
}

func (p *Prober) settleWindow(state *canary.State, reported []int) {
	if p.target.ContextTokens > 0 {
		state.Window, state.Windows = p.target.ContextTokens, canary.Windows{}
	}
	for _, window := range reported {
		state.Window = state.NoteWindow(window)
	}
}

func (p *Prober) planFor(state *canary.State) (*schedule.Plan, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if inputs := (planInputs{state.Window, state.Allowance(p.target), state.Engine.Pool(), state.Share}); p.plan == nil || inputs != p.planned {
		plan, err := schedule.NewPlan(p.target, *state)
		if err != nil {
			return nil, err
		}
		p.plan, p.planned = plan, inputs
	}
	return p.plan, nil
}
