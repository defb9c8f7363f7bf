package store

import (
	"context"
	"database/sql"
	"fmt"
	"time"

	"crosstalk/canary"
)

// A purse pays for the admissions of one transaction. The caller holds their pools'
// locks, so two rounds cannot both take the last of a budget.
type purse struct {
	tx *sql.Tx
	// spent includes paid, which is not stored yet.
	spent, paid spending
	// together is paid again, by the name of each pool, and by canary.WholeFleet.
	together map[string]canary.Spend
}

func (s *Store) openPurse(ctx context.Context, tx *sql.Tx, days []targetDay) (*purse, error) {
	spent, err := s.readSpending(ctx, tx, days)
	return &purse{tx: tx, spent: spent, paid: spending{}, together: map[string]canary.Spend{}}, err
}

// affords checks the budgets that a's target shares as well as its own. Shares alone
// would not hold those: rounds keep theirs while targets come and go.
func (p *purse) affords(ctx context.Context, a Admission, cost canary.Spend, now time.Time) (bool, error) {
	t := a.Target
	if t.Budget.Amount(cost) > a.Available(p.spent[targetDay{t.Name, dayOf(now)}]) {
		return false, nil
	}
	for pool, daily := range t.SharedBudgets() {
		if pool == canary.WholeFleet {
			if _, err := lockPool(ctx, p.tx, "fleet"); err != nil {
				return false, err
			}
		}
		stored, err := spentTogether(ctx, p.tx, pool, t.Name, now)
		if err != nil || t.Budget.Amount(stored.Plus(p.together[pool]).Plus(cost)) > daily {
			return false, err
		}
	}
	return true, nil
}

func (p *purse) pay(a Admission, cost canary.Spend, now time.Time) {
	day := targetDay{a.Target.Name, dayOf(now)}
	p.spent.add(day, a.Account, cost)
	p.paid.add(day, a.Account, cost)
	for pool := range a.Target.SharedBudgets() {
		p.together[pool] = p.together[pool].Plus(cost)
	}
}

// Charge adds a cost that was not reserved to a's account, or returns ErrBudget if a
// may not spend that much. It takes no permit, and ignores a's intents.
func (s *Store) Charge(ctx context.Context, a Admission, cost canary.Spend, now time.Time) error {
	err := s.inTx(ctx, func(tx *sql.Tx) error {
		if _, err := lockPool(ctx, tx, poolOf(a.Target)); err != nil {
			return err
		}
		p, err := s.openPurse(ctx, tx, []targetDay{{a.Target.Name, dayOf(now)}})
		if err != nil {
			return err
		}
		if ok, err := p.affords(ctx, a, cost, now); err != nil {
			return err
		} else if !ok {
			return ErrBudget
		}
		p.pay(a, cost, now)
		return s.addSpending(ctx, tx, p.paid)
	})
	if err != nil {
		return fmt.Errorf("charge target %q: %w", a.Target.Name, err)
	}
	return nil
}
