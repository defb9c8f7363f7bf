package web

import "crosstalk/store"

type optionalReason struct {
	Reason string `json:"reason,omitempty"`
}

// changedTarget is a target after an action on it.
type changedTarget struct {
	targetStatus
	receipt
}

func pauseTarget(c *call, in optionalReason) (changedTarget, error) {
	return c.changedTarget(c.setPaused(c.name(), true, in.Reason))
}

func resumeTarget(c *call, in optionalReason) (changedTarget, error) {
	return c.changedTarget(c.setPaused(c.name(), false, in.Reason))
}

func (c *call) changedTarget(o receipt, err error) (changedTarget, error) {
	if err != nil {
		return changedTarget{}, err
	}
	summary, err := c.Store.TargetSummary(c.ctx, c.name(), c.now)
	return changedTarget{statusOf(summary), o}, err
}

func (c *call) setPaused(target string, paused bool, reason string) (receipt, error) {
	switched, err := c.Store.SwitchPaused(c.ctx, target, paused, c.user.Name, reason, c.now)
	switch {
	case switched && paused:
		return changed("%s is paused. No leak there will be seen until it is resumed.", target), err
	case switched:
		return changed("%s is resumed.", target), err
	case paused:
		return alreadySo("%s was already paused, so nothing was changed or recorded.", target), err
	default:
		return alreadySo("%s was not paused, so nothing was changed or recorded.", target), err
	}
}

// pauseButtons pause and resume what a filter picks. An empty one picks every target.
type pauseButtons struct {
	Filter          filter
	Running, Paused int
}

func pauseButtonsOf(f filter, targets []store.TargetSummary) pauseButtons {
	buttons := pauseButtons{Filter: f}
	for _, t := range targets {
		if t.Paused {
			buttons.Paused++
		} else {
			buttons.Running++
		}
	}
	return buttons
}

// targetsPage is where targets are paused and resumed by label or by ticking them.
type targetsPage struct {
	Targets []targetStatus
	Buttons pauseButtons
}

func showTargets(c *call, f filter) (p targetsPage, err error) {
	targets, err := c.targetsOf(f)
	for _, t := range targets {
		p.Targets = append(p.Targets, statusOf(t))
	}
	p.Buttons = pauseButtonsOf(f, targets)
	return p, err
}
