package store

import (
	"context"
	"fmt"
	"time"

	"crosstalk/canary"
)

// TargetSummary is a target as lists show it.
type TargetSummary struct {
	// Config is the target's latest snapshot, which holds no secret.
	Config canary.Target
	// Served is false for a target that only `check` knows, or that has left the config.
	Served bool
	Paused bool
	// Thinned reports that most short slots are being skipped, as rounds outlast them.
	Thinned bool
	// Standing is as of the time asked for: a stale pass is blind. Since is when
	// that verdict began.
	Standing canary.Standing
	Since    time.Time
	// Spent is what counts against the allowance today, in the same unit.
	Spent     int64
	Allowance Allowance
}

// TargetSummaries returns the targets being served, by name.
func (s *Store) TargetSummaries(ctx context.Context, now time.Time) ([]TargetSummary, error) {
	all, err := queryAll(ctx, s.read, targetSummaryScanner(now), targetSummaryQuery+` WHERE t.served ORDER BY t.name`,
		dayOf(now), canary.CheckAccount)
	if err != nil {
		return nil, fmt.Errorf("list targets: %w", err)
	}
	return all, nil
}

// RemovedTargets returns the targets that have left the config with an incident unresolved, by name.
func (s *Store) RemovedTargets(ctx context.Context, now time.Time) ([]TargetSummary, error) {
	all, err := queryAll(ctx, s.read, targetSummaryScanner(now), targetSummaryQuery+`
		WHERE NOT t.served AND t.name IN (SELECT target FROM incidents WHERE resolved_at = 0) ORDER BY t.name`, dayOf(now), canary.CheckAccount)
	return all, describe(err, "list removed targets")
}

// TargetSummary returns one target, served or not.
func (s *Store) TargetSummary(ctx context.Context, name string, now time.Time) (TargetSummary, error) {
	t, err := queryOne(ctx, s.read, targetSummaryScanner(now), targetSummaryQuery+` WHERE t.name = $3`,
		dayOf(now), canary.CheckAccount, name)
	if err != nil {
		return t, fmt.Errorf("read target %q: %w", name, err)
	}
	return t, nil
}

// The subqueries keep to spend's primary key, so their cost does not grow with the days kept.
const targetSummaryQuery = `
	SELECT c.body, t.served, t.paused, t.verdict, t.reason, t.cause, t.since, t.fresh_until, t.short_at, t.deep_at, t.allowance,
		(SELECT CAST(coalesce(sum(tokens), 0) AS BIGINT) FROM spend WHERE target = t.name AND day = $1),
		(SELECT CAST(coalesce(sum(money), 0) AS BIGINT) FROM spend WHERE target = t.name AND day = $1),
		coalesce(checks.tokens, 0),
		EXISTS (SELECT 1 FROM cursors WHERE target = t.name AND thinned)
	FROM targets t JOIN snapshots c ON c.id = t.snapshot_id
	LEFT JOIN spend checks ON checks.target = t.name AND checks.day = $1 AND checks.account = $2`

func targetSummaryScanner(now time.Time) func(scanner) (TargetSummary, error) {
	return func(row scanner) (TargetSummary, error) {
		var t TargetSummary
		var stored canary.Standing
		var spent canary.Spend
		var checkTokens int64
		err := row.Scan(jsonColumn{&t.Config}, &t.Served, &t.Paused, &stored.Verdict, &stored.Reason, &stored.Cause, timeColumn{&t.Since},
			timeColumn{&stored.FreshUntil}, timeColumn{&stored.ShortAt}, timeColumn{&stored.DeepAt}, jsonColumn{&t.Allowance},
			&spent.Tokens, &spent.Money, &checkTokens, &t.Thinned)
		if !t.Config.Budget.Declared() {
			spent.Tokens -= checkTokens
		}
		t.Spent = t.Config.Budget.Amount(spent)
		if t.Standing = stored.At(now); t.Standing.Verdict != stored.Verdict {
			t.Since = stored.FreshUntil
		}
		return t, err
	}
}

// LatestRounds returns a target's rounds that were due by now, newest first.
func (s *Store) LatestRounds(ctx context.Context, target string, now time.Time, limit int) ([]canary.Round, error) {
	rounds, err := queryAll(ctx, s.read, scanRound, `SELECT `+roundColumns+` FROM rounds r
		WHERE target = $1 AND slot <= $2 ORDER BY slot DESC LIMIT $3`, target, micros(now), limit)
	if err != nil {
		return nil, fmt.Errorf("list the rounds of target %q: %w", target, err)
	}
	return rounds, nil
}
