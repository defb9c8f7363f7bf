package schedule

import (
	"testing"
	"time"

	"crosstalk/canary"
)

func planFor(t *testing.T, budget canary.Budget) *Plan {
	t.Helper()
	p, err := NewPlan(canary.Target{
		Name: "prod", Schedule: "@every 5m", DeepSchedule: "@daily", Budget: budget, Timeout: time.Minute,
		Tenants: []canary.Tenant{{Name: "alpha"}, {Name: "bravo"}}, Caps: canary.Caps{Concurrency: 16},
	}, canary.State{Window: 1 << 20})
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestDefaultBudgetCoversTheSchedulesAndAFollowUp(t *testing.T) {
	t.Parallel()
	p := planFor(t, canary.Budget{})
	short, deep := p.Needs()
	spent := Spent{canary.ShortAccount: {Tokens: short}, canary.DeepAccount: {Tokens: deep}, canary.CheckAccount: {Tokens: 1 << 40}}
	if got := p.Available(canary.FollowUpAccount, spent); p.Paced || got < 15<<20 {
		t.Errorf("paced = %v, with %d tokens left for follow-ups; want 15 windows", p.Paced, got)
	}
}

func TestFiveDollarsADayCoverEveryLength(t *testing.T) {
	t.Parallel()
	for _, price := range []float64{1.4, 3} {
		p := planFor(t, canary.Budget{Money: 5, InputPrice: price, OutputPrice: 4 * price})
		for _, c := range p.Cells {
			limit := 4 * day
			if c.Key().Short() {
				limit = time.Hour
			}
			if c.OutOfReach != "" || c.Every > limit {
				t.Errorf("at $%.2f, %s is covered every %s (%s), want at most %s", price, c.Key(), c.Every, c.OutOfReach, limit)
			}
		}
	}
}

func TestNothingTakesWhatShortRoundsStillNeed(t *testing.T) {
	t.Parallel()
	p := planFor(t, canary.Budget{Tokens: 3_000_000})
	spent := Spent{}
	for _, account := range []canary.Account{canary.ExtraAccount, canary.DeepAccount, canary.FollowUpAccount} {
		spent[account] = canary.Spend{Tokens: p.Available(account, spent)}
	}
	if got, want := p.Available(canary.ShortAccount, spent), p.Shares[canary.ShortAccount]; got != want {
		t.Errorf("%d tokens are left for short rounds, want their %d", got, want)
	}
}

func TestPlansPriceLongPromptsByTheirTier(t *testing.T) {
	t.Parallel()
	budget := canary.Budget{Money: 5, InputPrice: 1.25, OutputPrice: 10}
	flat := planFor(t, budget)
	budget.Tiers[0] = canary.PriceTier{Above: 200_000, Input: 5, Output: 15}
	tiered := planFor(t, budget)
	if flat.Lines[0].Cost != tiered.Lines[0].Cost || tiered.Lines[1].Cost.Money < 2*flat.Lines[1].Cost.Money {
		t.Errorf("short and deep rounds cost %+v with the tier, and %+v without", tiered.Lines, flat.Lines)
	}
	if longest := budget.Cost(tiered.Ceiling, 0).Money; flat.Ceiling != flat.Window || longest > tiered.Shares[canary.DeepAccount] {
		t.Errorf("the longest rungs are %d and %d tokens, and the dearer costs %d of %d", flat.Ceiling, tiered.Ceiling, longest, tiered.Shares[canary.DeepAccount])
	}
}
