package schedule

import (
	"slices"

	"crosstalk/canary"
)

// Scheduled is what the schedules would spend on a mean day, whatever the budget.
func (p *Plan) Scheduled() (daily canary.Spend) {
	for _, line := range p.Lines {
		daily = daily.Plus(line.Cost.Times(line.PerDay()))
	}
	return daily
}

// Expected is what the schedules spend on a mean day within the budget. Where that is
// paced it is their whole share, of which turns may leave a little unspent.
func (p *Plan) Expected() canary.Spend {
	daily := p.Scheduled()
	if !p.Paced {
		return daily
	}
	short := p.Lines[0].Cost.Times(p.Lines[0].PerDay())
	within := func(s canary.Spend, a canary.Account) canary.Spend { return p.scaled(s, min(p.amount(s), p.Shares[a])) }
	return within(short, canary.ShortAccount).Plus(within(daily.Minus(short), canary.DeepAccount))
}

// Most is the day's whole budget. In the unit that it is not set in, it is an estimate.
func (p *Plan) Most() canary.Spend { return p.scaled(p.Scheduled(), p.Daily) }

// scaled returns amount in both units, mixed as they are in s.
func (p *Plan) scaled(s canary.Spend, amount int64) canary.Spend {
	s = s.Times(float64(amount) / float64(max(1, p.amount(s))))
	return s.Plus(p.Target.Budget.SpendOf(amount - p.amount(s)))
}

// Together plans again those that share a budget, each for its part of a fresh day.
func Together(plans []*Plan) ([]*Plan, error) {
	claimants := make([]Claimant, len(plans))
	for i, p := range plans {
		claimants[i] = Claimant{Target: p.Target.Name, PoolName: p.Target.Caps.Pool, Claim: p.Claim}
	}
	dealt, shared := Deal(claimants), slices.Clone(plans)
	for i, p := range plans {
		if t := p.Target; t.Budget.Shared() {
			var err error
			if shared[i], err = NewPlan(t, canary.State{Window: p.Window, Share: t.Budget.SpendOf(dealt[t.Name])}); err != nil {
				return nil, err
			}
		}
	}
	return shared, nil
}
