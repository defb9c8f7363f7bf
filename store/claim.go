package store

import (
	"context"
	"database/sql"
	"fmt"
	"time"

	"crosstalk/canary"
	"crosstalk/canary/schedule"
)

// stakeAnew stores the claim of a target whose config has just changed.
func stakeAnew(ctx context.Context, tx *sql.Tx, t canary.Target, state canary.State) error {
	claim := schedule.BareClaim(t)
	if t.ContextTokens > 0 {
		state.Window = t.ContextTokens
	}
	if t.Budget.Shared() && state.Window > 0 && t.Trouble == "" {
		plan, err := schedule.NewPlan(t, state)
		if err != nil {
			return err
		}
		claim = plan.Claim
	}
	_, err := tx.ExecContext(ctx, `UPDATE targets SET pool = $2, claim = $3, claim_day = 0 WHERE name = $1`, t.Name, t.Caps.Pool, jsonText(claim))
	return err
}

// StakeForCheck has a target that no server probes take part in the sharing of
// budgets, for now's UTC day. A served one keeps the claim that it has.
func (s *Store) StakeForCheck(ctx context.Context, t canary.Target, claim schedule.Claim, now time.Time) error {
	err := s.inTx(ctx, func(tx *sql.Tx) error {
		if _, err := ensureTarget(ctx, tx, t, now); err != nil {
			return err
		}
		_, err := tx.ExecContext(ctx, `UPDATE targets SET pool = $2, claim = $3, claim_day = $4 WHERE name = $1 AND NOT served`,
			t.Name, t.Caps.Pool, jsonText(claim), dayOf(now))
		return err
	})
	if err != nil {
		return fmt.Errorf("store the claim of target %q: %w", t.Name, err)
	}
	return nil
}

// Stake stores a served target's claim as its latest plan has it. A replica whose
// config of the target is not the one in force has no say.
func (s *Store) Stake(ctx context.Context, t canary.Target, claim schedule.Claim) error {
	_, err := s.db.ExecContext(ctx, `UPDATE targets SET claim = $2 WHERE name = $1 AND served AND snapshot_id = $3 AND claim <> $2`,
		t.Name, jsonText(claim), SnapshotID(t))
	if err != nil {
		return fmt.Errorf("store the claim of target %q: %w", t.Name, err)
	}
	return nil
}

// Share returns t's part of the budgets that it shares, given its own claim and the
// stored ones of all other targets. One that has left claims only what it spent today.
func (s *Store) Share(ctx context.Context, t canary.Target, claim schedule.Claim, now time.Time) (canary.Spend, error) {
	claimants, err := queryAll(ctx, s.read, func(row scanner) (c schedule.Claimant, err error) {
		var spent canary.Spend
		var active bool
		err = row.Scan(&c.Target, &c.PoolName, jsonColumn{&c.Claim}, &active, &spent.Tokens, &spent.Money)
		if c.Spent = t.Budget.Amount(spent); c.Target == t.Name {
			c.PoolName, c.Claim = t.Caps.Pool, claim
		} else if !active {
			c.Claim = schedule.Claim{}
		}
		return c, err
	}, `SELECT t.name, t.pool, t.claim, t.served OR t.claim_day = $1,
			CAST(coalesce(sum(s.tokens), 0) AS BIGINT), CAST(coalesce(sum(s.money), 0) AS BIGINT)
		FROM targets t LEFT JOIN spend s ON s.target = t.name AND s.day = $1
		WHERE $2 OR t.pool = $3 OR t.name = $4 GROUP BY t.name`, dayOf(now), claim.Fleet > 0, t.Caps.Pool, t.Name)
	if err != nil {
		return canary.Spend{}, fmt.Errorf("share out the budgets of target %q: %w", t.Name, err)
	}
	return t.Budget.SpendOf(schedule.Deal(claimants)[t.Name]), nil
}

// SpentTogether returns what a pool's targets, or canary.WholeFleet, have spent on now's UTC day.
func (s *Store) SpentTogether(ctx context.Context, pool string, now time.Time) (canary.Spend, error) {
	spent, err := spentTogether(ctx, s.read, pool, "", now)
	if err != nil {
		return spent, fmt.Errorf("read what targets spent together: %w", err)
	}
	return spent, nil
}

// spentTogether counts the target named also, whatever pool it is stored in.
func spentTogether(ctx context.Context, q querier, pool, also string, now time.Time) (spent canary.Spend, _ error) {
	// A join that starts from targets keeps to spend's primary key.
	err := q.QueryRowContext(ctx, `
		SELECT CAST(coalesce(sum(s.tokens), 0) AS BIGINT), CAST(coalesce(sum(s.money), 0) AS BIGINT)
		FROM targets t CROSS JOIN spend s
		WHERE s.target = t.name AND s.day = $1 AND ($2 = '' OR t.pool = $2 OR t.name = $3)`,
		dayOf(now), pool, also).Scan(&spent.Tokens, &spent.Money)
	return spent, err
}
