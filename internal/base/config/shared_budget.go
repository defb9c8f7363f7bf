package config

import (
	"cmp"
	"slices"

	"crosstalk/canary"
)

func (l limit) shared() canary.SharedBudget {
	return canary.SharedBudget{Tokens: l.tokens, Money: l.money.amount}
}

// finishSharedBudgets puts each target under its pool's and the fleet's budget, and
// settles the currency of prices that name none.
func finishSharedBudgets(root *node, c *configDraft) {
	priced := func(n *node) bool {
		return n == nil || n.get("budget").usable() && n.get("price").usable() && !n.misspelt("price")
	}
	for i, n := range root.get("targets").items() {
		if t := &c.Targets[i]; t.Name != "" && priced(n) && priced(root.get("defaults")) {
			t.Budget.Pool = coverWith(root.get("pools").get(t.Caps.Pool).get("budget"), c.pools[t.Caps.Pool].limit, t, c)
			t.Budget.Fleet = coverWith(root.get("budget"), c.limit, t, c)
		}
	}
	for i := range c.Targets {
		if b := &c.Targets[i].Budget; b.Currency == "" && b.InputPrice+b.OutputPrice+b.Tiers[0].Input > 0 {
			b.Currency = "$"
		}
	}
}

// coverWith checks that the shared budget l, written at n, can count t's spend.
func coverWith(n *node, l limit, t *canary.Target, c *configDraft) canary.SharedBudget {
	if n == nil || !n.usable() {
		return canary.SharedBudget{}
	}
	b, inMoney := &t.Budget, l.money.amount > 0
	if inMoney {
		b.Currency = cmp.Or(b.Currency, l.money.currency)
	}
	switch {
	case b.Declared() && b.InMoney() != inMoney:
		n.fail("is not in the unit of another budget that covers target %s; give all of them in tokens, or all in money", t.Name)
	case !inMoney:
	case b.InputPrice == 0:
		n.fail("is money, and target %s has no price; give it one there or under defaults, or give this budget in tokens", t.Name)
	default:
		// A budget that names no currency takes that of the first price to name one.
		currency := l.money.currency
		if i := slices.IndexFunc(c.Targets, func(x canary.Target) bool {
			return x.Budget.Currency != "" && (n.parent == n.source.root || x.Caps.Pool == t.Caps.Pool)
		}); i >= 0 {
			currency = cmp.Or(currency, c.Targets[i].Budget.Currency)
		}
		if b.Currency = cmp.Or(b.Currency, currency); CurrencyCode(b.Currency) != CurrencyCode(currency) {
			n.fail("is in %s and target %s is priced in %s, and nothing is converted; use one currency", currency, t.Name, b.Currency)
		}
	}
	return l.shared()
}
