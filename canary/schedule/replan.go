package schedule

import (
	"time"

	"crosstalk/canary"
)

// Replan has a target judged by a changed config at once. Its next round may be far
// off, and until then it would pass without its new cells, or go stale by its old
// schedule. A target whose window is not known yet is left to that round.
func Replan(t canary.Target, state *canary.State, now time.Time) error {
	if t.Trouble != "" {
		state.Trouble = t.Trouble
		return nil
	}
	if len(state.Cells) == 0 || state.Window == 0 {
		return nil
	}
	if t.ContextTokens > 0 {
		state.Window, state.Windows = t.ContextTokens, canary.Windows{}
	}
	plan, err := NewPlan(t, *state)
	if err == nil {
		state.Replan(t, plan.Window, plan.Cells, now)
	}
	return err
}
