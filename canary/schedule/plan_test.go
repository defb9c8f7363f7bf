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
