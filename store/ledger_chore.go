package store

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"crosstalk/internal/base/wait"
)

// ChoreDone returns the last slot of a scheduled chore that any replica finished.
// A chore that is new counts as done at first.
func (s *Store) ChoreDone(ctx context.Context, name string, first time.Time) (time.Time, error) {
	var done time.Time
	err := s.db.QueryRowContext(ctx, `INSERT INTO ledger_chores (name, done_at, leased_until) VALUES ($1, $2, 0)
		ON CONFLICT (name) DO UPDATE SET done_at = ledger_chores.done_at RETURNING done_at`, name, micros(first)).Scan(timeColumn{&done})
	if err != nil {
		return done, fmt.Errorf("read chore %q: %w", name, err)
	}
	return done, nil
}

// choreLease is how long a chore stays with a process that has gone silent.
const choreLease = time.Minute

// DoChore runs work and moves the chore on from done to slot, unless another
// replica has done that or is at it; then it reports false. If work fails, or its
// process dies, the slot is left for the next call.
func (s *Store) DoChore(ctx context.Context, name string, done, slot time.Time, work func(context.Context) error) (bool, error) {
	now := time.Now()
	ours, err := changed(ctx, s.db, `UPDATE ledger_chores SET leased_until = $4 WHERE name = $1 AND done_at = $2 AND leased_until < $3`,
		name, micros(done), micros(now), micros(now.Add(choreLease)))
	if err != nil || !ours {
		return false, err
	}
	working, finished := context.WithCancel(context.WithoutCancel(ctx))
	var renewing sync.WaitGroup
	renewing.Go(func() {
		for range wait.Ticks(working, choreLease/4) {
			// If this keeps failing, the work's own queries do too.
			_, _ = s.db.ExecContext(ctx, `UPDATE ledger_chores SET leased_until = $2 WHERE name = $1`, name, micros(time.Now().Add(choreLease)))
		}
	})
	failure := work(ctx)
	finished()
	renewing.Wait()
	if failure != nil {
		slot = done
	}
	last, cancel := context.WithTimeout(context.WithoutCancel(ctx), connectTimeout)
	defer cancel()
	_, err = s.db.ExecContext(last, `UPDATE ledger_chores SET done_at = $3, leased_until = 0 WHERE name = $1 AND done_at = $2`,
		name, micros(done), micros(slot))
	return true, errors.Join(failure, err)
}
