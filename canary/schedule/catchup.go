package schedule

import (
	"slices"
	"time"

	"crosstalk/canary"
)

// Behind lists the deep cells that should not wait for their next slot: those
// that could not be probed, have had no clean probe since a finding or a
// rollout, or are about to go stale. Each miss doubles a cell's wait, up to a quarter
// of its own interval.
func (p *Plan) Behind(state *canary.State, now time.Time) []canary.CellKey {
	var behind []canary.CellKey
	for _, c := range state.Cells {
		key := c.Key()
		// Hurrying back to a band that has leaked would only draw out more.
		leaked := slices.ContainsFunc(state.Suspicions, func(x canary.Suspicion) bool {
			return x.Key() == key && x.Kind.Grave() && !state.Accepts(x.Kind, now)
		})
		if key.Short() || c.Every == 0 || c.OutOfReach != "" || state.Following(key, now) || leaked || state.HoldsCell(key) {
			continue
		}
		lacking := c.Trouble != "" || !c.CleanAt.After(c.FaultAt) || c.CleanAt.Before(state.RolloutAt) || now.Sub(c.CleanAt) > c.Within*4/5
		var wait time.Duration
		if c.Misses > 0 {
			wait = min(c.Every/4, p.Lines[0].Interval/2<<min(c.Misses, 16))
		}
		if lacking && now.Sub(c.TriedAt) >= wait {
			behind = append(behind, key)
		}
	}
	return behind
}

// AccountOf returns the account that pays for a kind of round.
func (p *Plan) AccountOf(kind canary.RoundKind) canary.Account {
	switch kind {
	case canary.ShortRound:
		return canary.ShortAccount
	case canary.FollowUpRound, canary.RetestRound:
		return canary.FollowUpAccount
	case canary.CheckRound:
		return canary.CheckAccount
	case canary.RolloutRound, canary.CatchUpRound:
		if !p.Paced {
			return canary.ExtraAccount
		}
	case canary.VisitRound:
		if p.Paced {
			return canary.ExtraAccount
		}
	}
	return canary.DeepAccount
}

// Added lists the cells that an upgrade has added to a target with every other
// covered. They are cheap, so the next short round takes them, and the target's
// verdict has no gap. A paced budget leaves them to the deep rounds: the short
// rounds' share would go without for hours.
func (p *Plan) Added(state *canary.State) (added []canary.CellKey) {
	if p.Paced {
		return nil
	}
	for _, c := range state.Cells {
		if c.Scenario.Info().Later && c.TriedAt.IsZero() && c.OutOfReach == "" {
			added = append(added, c.Key())
		} else if c.CleanAt.IsZero() {
			return nil
		}
	}
	return added
}
