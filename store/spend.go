package store

import (
	"context"
	"database/sql"
	"fmt"
	"time"

	"crosstalk/canary"
)

// Allowance is a target's daily budget as planned, for pages and metrics.
type Allowance struct {
	// Daily is an amount in the budget's own unit; see canary.Budget.Amount.
	Daily int64 `json:"daily"`
	// Paced is set if it is less than the schedules need.
	Paced bool `json:"paced,omitempty"`
}

// dayOf is the UTC day that spending at t counts toward, as stored.
func dayOf(t time.Time) int64 { return micros(t.UTC().Truncate(24 * time.Hour)) }

// Spent returns what each of a target's accounts has spent on now's UTC day.
func (s *Store) Spent(ctx context.Context, target string, now time.Time) (map[canary.Account]canary.Spend, error) {
	spent, err := spentOn(ctx, s.read, target, now)
	if err != nil {
		return nil, fmt.Errorf("read the spend of target %q: %w", target, err)
	}
	return spent, nil
}

func spentOn(ctx context.Context, q querier, target string, now time.Time) (map[canary.Account]canary.Spend, error) {
	spent := map[canary.Account]canary.Spend{}
	err := eachRow(ctx, q, func(row scanner) error {
		var account canary.Account
		var s canary.Spend
		err := row.Scan(&account, &s.Tokens, &s.Money)
		spent[account] = s
		return err
	}, `SELECT account, tokens, money FROM spend WHERE target = $1 AND day = $2`, target, dayOf(now))
	return spent, err
}

// reserve sets aside what a's probes may cost, or returns ErrBudget. The caller
// holds the pool's lock, so two rounds cannot both take the last of it.
func reserve(ctx context.Context, tx *sql.Tx, a Admission, now time.Time) error {
	var cost canary.Spend
	for _, intent := range a.Intents {
		cost = cost.Plus(a.Target.Budget.Reserved(intent))
	}
	return charge(ctx, tx, a, cost, now)
}

// Charge adds a cost that was not reserved to a's account, or returns ErrBudget if a
// may not spend that much. It takes no permit, and ignores a's intents.
func (s *Store) Charge(ctx context.Context, a Admission, cost canary.Spend, now time.Time) error {
	err := s.inTx(ctx, func(tx *sql.Tx) error {
		if _, err := lockPool(ctx, tx, poolOf(a.Target)); err != nil {
			return err
		}
		return charge(ctx, tx, a, cost, now)
	})
	if err != nil {
		return fmt.Errorf("charge target %q: %w", a.Target.Name, err)
	}
	return nil
}

func charge(ctx context.Context, tx *sql.Tx, a Admission, cost canary.Spend, now time.Time) error {
	spent, err := spentOn(ctx, tx, a.Target.Name, now)
	if err != nil {
		return err
	}
	if a.Target.Budget.Amount(cost) > a.Available(spent) {
		return ErrBudget
	}
	if err := checkShared(ctx, tx, a.Target, cost, now); err != nil {
		return err
	}
	return addSpend(ctx, tx, a.Target.Name, a.Account, now, cost)
}

func addSpend(ctx context.Context, tx *sql.Tx, target string, account canary.Account, at time.Time, s canary.Spend) error {
	_, err := tx.ExecContext(ctx, `
		INSERT INTO spend (target, day, account, tokens, money) VALUES ($1, $2, $3, $4, $5)
		ON CONFLICT (target, day, account) DO UPDATE SET tokens = spend.tokens + $4, money = spend.money + $5`,
		target, dayOf(at), account, s.Tokens, s.Money)
	return err
}
