package store

import (
	"cmp"
	"context"
	"database/sql"
	"maps"
	"slices"
	"time"
)

// line is the rounds that hold or wait for the permits of some pools.
type line struct {
	byRound map[int64]*place
	byPool  map[string][]*place
	changed []*place
}

// place is a round's lease, and what its target allows.
type place struct {
	round                  int64
	pool                   string
	permits                int
	until, waiting, saving int64

	paused  bool
	retryAt time.Time
}

// lockLine locks the pools of these admissions, and reads their lines.
func (s *Store) lockLine(ctx context.Context, tx *sql.Tx, calls []*admitting) (*line, error) {
	l := &line{byRound: map[int64]*place{}, byPool: map[string][]*place{}}
	for _, c := range calls {
		l.byPool[poolOf(c.Target)] = nil
	}
	pools := rowsOf(slices.Sorted(maps.Keys(l.byPool)), oneColumn)
	// An update that changes nothing still takes the row's lock.
	if _, err := s.insertRows(ctx, tx, `INSERT INTO pools (name)`, pools, `ON CONFLICT (name) DO UPDATE SET booked_at = 0 WHERE FALSE`); err != nil {
		return nil, err
	}
	scan := func(row scanner) error {
		p := &place{}
		err := row.Scan(&p.round, &p.pool, &p.permits, &p.until, &p.waiting, &p.saving, &p.paused, timeColumn{&p.retryAt})
		if l.byRound[p.round] == nil {
			l.byRound[p.round], l.byPool[p.pool] = p, append(l.byPool[p.pool], p)
		}
		return err
	}
	const columns = `SELECT round_id, l.pool, permits, until, waiting_since, saving_since, `
	err := s.overRows(ctx, tx, `v_id`, rowsOf(calls, func(c *admitting) []any { return []any{c.RoundID} }),
		columns+`paused, retry_at FROM v JOIN leases l ON round_id = v_id JOIN targets t ON t.name = l.target`, scan)
	if err != nil {
		return nil, err
	}
	return l, s.overRows(ctx, tx, `v_pool`, pools, columns+`FALSE, 0 FROM v JOIN leases l ON l.pool = v_pool WHERE permits > 0 OR waiting_since > 0`, scan)
}

// ask gives a round its permits, or a place in the line, or says why not.
func (l *line) ask(a Admission, affordable bool, now time.Time) (Admitted, error) {
	own, pool := l.byRound[a.RoundID], poolOf(a.Target)
	if own == nil {
		return Admitted{}, ErrRoundOver
	} else if own.paused {
		return Admitted{}, ErrPaused
	}
	free := a.Target.Caps.Concurrency
	for _, other := range l.byPool[pool] {
		if other == own {
			continue
		}
		// Each round that has waited longer is left a permit.
		if free -= other.permits; other.until > micros(now) && other.waiting > 0 && (own.waiting == 0 || other.waiting < own.waiting) {
			free--
		}
	}
	if own.pool != pool {
		own.pool, l.byPool[pool] = pool, append(l.byPool[pool], own)
	}
	own.permits, l.changed = 0, append(l.changed, own)

	admitted := Admitted{RetryAt: own.retryAt}
	if min(a.Most, free) < a.Least {
		own.waiting = cmp.Or(own.waiting, micros(now))
		return admitted, ErrBusy
	}
	if own.waiting, own.saving = 0, 0; !affordable {
		return admitted, ErrBudget
	}
	own.permits = min(a.Most, free)
	admitted.Permits = own.permits
	return admitted, nil
}

// saveLine returns ErrRoundOver if one of the rounds was reaped since the line was read.
func (s *Store) saveLine(ctx context.Context, tx *sql.Tx, l *line) error {
	slices.SortFunc(l.changed, func(a, b *place) int { return cmp.Compare(a.round, b.round) })
	rows := rowsOf(slices.Compact(l.changed), func(p *place) []any { return []any{p.round, p.pool, p.permits, p.waiting, p.saving} })
	saved := 0
	err := s.overRows(ctx, tx, `v_id, v_pool, v_permits, v_waiting, v_saving`, rows, `
		UPDATE leases SET pool = v_pool, permits = v_permits, waiting_since = v_waiting, saving_since = v_saving
		FROM v WHERE round_id = v_id RETURNING round_id`, func(scanner) error { saved++; return nil })
	if err == nil && saved < len(rows) {
		err = ErrRoundOver
	}
	return err
}
