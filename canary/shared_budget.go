package canary

import "math"

// SharedBudget limits what several targets spend together per UTC day, in Tokens or in Money.
type SharedBudget struct {
	Tokens int64   `json:"tokens,omitempty"`
	Money  float64 `json:"money,omitempty"`
}

// Daily is the limit as an amount in its own unit, or zero for none.
func (b SharedBudget) Daily() int64 {
	if b.Money > 0 {
		return max(1, int64(math.Round(b.Money*1e6)))
	}
	return b.Tokens
}

// Own is the limit for the target alone, as an Amount, or zero for none.
func (b Budget) Own() int64 { return SharedBudget{b.Tokens, b.Money}.Daily() }

// Shared reports whether a pool's or the fleet's budget covers the target.
func (b Budget) Shared() bool { return b.Pool.Daily() > 0 || b.Fleet.Daily() > 0 }

// InMoney reports whether the budget is set in money, not in tokens.
func (b Budget) InMoney() bool { return b.Money > 0 || b.Pool.Money > 0 || b.Fleet.Money > 0 }

// SpendOf is the reverse of Amount. It leaves the other unit at zero.
func (b Budget) SpendOf(amount int64) Spend {
	if b.InMoney() {
		return Spend{Money: amount}
	}
	return Spend{Tokens: amount}
}

// WholeFleet stands in place of a pool's name for all targets.
const WholeFleet = ""

// SharedBudgets returns the daily amounts of the budgets that t shares, by the name of
// its pool and by WholeFleet.
func (t Target) SharedBudgets() map[string]int64 {
	budgets := map[string]int64{}
	if daily := t.Budget.Pool.Daily(); daily > 0 {
		budgets[t.Caps.Pool] = daily
	}
	if daily := t.Budget.Fleet.Daily(); daily > 0 {
		budgets[WholeFleet] = daily
	}
	return budgets
}
