package round

import (
	"context"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"crosstalk/canary"
	"crosstalk/canary/schedule"
	"crosstalk/store"
)

// takeShare plans again for the target's part of the budgets that it shares, as the
// other targets' needs and spending now leave it.
func (s *session) takeShare(ctx context.Context) (err error) {
	t, claim := s.prober.target, s.plan.Claim
	if !t.Budget.Shared() {
		return nil
	}
	if s.round.Kind == canary.CheckRound {
		err = s.store.StakeForCheck(ctx, t, claim, s.now())
	} else {
		err = s.store.Stake(ctx, t, claim)
	}
	if err != nil {
		return err
	}
	if s.state.Share, err = s.store.Share(ctx, t, claim, s.now()); err != nil {
		return err
	}
	s.plan, err = s.prober.planFor(s.state)
	return err
}

// plansAtOnce is how many endpoints are asked for their windows side by side.
const plansAtOnce = 8

// Plans plans each target as if it had never been probed and had the shared budgets to
// itself. It sends no probe. Each target has a plan or an error, at its own index.
func Plans(ctx context.Context, targets []canary.Target) ([]*schedule.Plan, []error) {
	plans, errs := make([]*schedule.Plan, len(targets)), make([]error, len(targets))
	var g errgroup.Group
	g.SetLimit(plansAtOnce)
	for i, t := range targets {
		g.Go(func() error {
			var p *Prober
			if p, errs[i] = NewProber(t); errs[i] == nil {
				defer p.Close()
				plans[i], errs[i] = p.Plan(ctx, &canary.State{})
			}
			return nil
		})
	}
	_ = g.Wait() // The errors are in errs.
	return plans, errs
}

// StakeClaims goes before the checks of several targets, so that the first leave the
// last their part of a shared budget.
func StakeClaims(ctx context.Context, s *store.Store, targets []canary.Target, now time.Time) error {
	targets = slices.DeleteFunc(slices.Clone(targets), func(t canary.Target) bool { return !t.Budget.Shared() })
	plans, _ := Plans(ctx, targets) // A target's own check says why it has no plan.
	for _, p := range plans {
		if p == nil {
			continue
		}
		if err := s.StakeForCheck(ctx, p.Target, p.Claim, now); err != nil {
			return err
		}
	}
	return nil
}
