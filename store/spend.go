package store

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"maps"
	"slices"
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
	key := targetDay{target, dayOf(now)}
	spent := spending{key: {}}
	if err := eachRow(ctx, s.read, spent.scan, `SELECT `+spendColumns+` FROM spend WHERE target = $1 AND day = $2`, target, key.day); err != nil {
		return nil, fmt.Errorf("read the spend of target %q: %w", target, err)
	}
	return spent[key], nil
}

const spendColumns = `target, day, account, tokens, money`

type targetDay struct {
	target string
	day    int64
}

// spending is what accounts have spent, or are about to.
type spending map[targetDay]map[canary.Account]canary.Spend

func (sp spending) add(key targetDay, account canary.Account, s canary.Spend) {
	if sp[key] == nil {
		sp[key] = map[canary.Account]canary.Spend{}
	}
	sp[key][account] = sp[key][account].Plus(s)
}

func (sp spending) scan(row scanner) error {
	var key targetDay
	var account canary.Account
	var s canary.Spend
	err := row.Scan(&key.target, &key.day, &account, &s.Tokens, &s.Money)
	sp.add(key, account, s)
	return err
}

// days lists its keys in the order that their rows are locked in.
func (sp spending) days() []targetDay {
	return slices.SortedFunc(maps.Keys(sp), func(a, b targetDay) int { return cmp.Or(cmp.Compare(a.target, b.target), cmp.Compare(a.day, b.day)) })
}

func (s *Store) readSpending(ctx context.Context, tx *sql.Tx, days []targetDay) (spending, error) {
	spent := spending{}
	for _, key := range days {
		spent[key] = map[canary.Account]canary.Spend{}
	}
	rows := rowsOf(spent.days(), func(k targetDay) []any { return []any{k.target, k.day} })
	return spent, s.overRows(ctx, tx, `v_target, v_day`, rows, `SELECT `+spendColumns+` FROM v JOIN spend ON target = v_target AND day = v_day`, spent.scan)
}

func (s *Store) addSpending(ctx context.Context, tx *sql.Tx, more spending) error {
	var rows [][]any
	for _, key := range more.days() {
		for _, account := range slices.Sorted(maps.Keys(more[key])) {
			rows = append(rows, []any{key.target, key.day, account, more[key][account].Tokens, more[key][account].Money})
		}
	}
	_, err := s.insertRows(ctx, tx, `INSERT INTO spend (`+spendColumns+`)`, rows,
		`ON CONFLICT (target, day, account) DO UPDATE SET tokens = spend.tokens + excluded.tokens, money = spend.money + excluded.money`)
	return err
}
