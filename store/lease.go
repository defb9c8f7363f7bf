package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"time"

	"crosstalk/canary"
)

// Lease is how long a round stays its process's without being renewed.
const Lease = 20 * time.Second

// RenewLeases extends the leases of running rounds, and returns those of them
// that are still held.
func (s *Store) RenewLeases(ctx context.Context, roundIDs []int64, now time.Time) ([]int64, error) {
	if len(roundIDs) == 0 {
		return nil, nil
	}
	// Waiting for one row while holding others could deadlock with a batch. So those that
	// are locked are passed over at first, and then waited for one at a time.
	among, ids := s.amongIDs(roundIDs)
	until := micros(now.Add(Lease))
	held, err := queryAll(ctx, s.db, scanValue[int64], `UPDATE leases SET until = $2
		WHERE round_id IN (SELECT round_id FROM leases WHERE round_id `+among+s.forUpdate(`SKIP LOCKED`)+`) RETURNING round_id`, ids, until)
	slices.Sort(held)
	first := held
	for _, id := range roundIDs {
		if _, renewed := slices.BinarySearch(first, id); !renewed && err == nil {
			if renewed, err = changed(ctx, s.db, `UPDATE leases SET until = $2 WHERE round_id = $1`, id, until); renewed {
				held = append(held, id)
			}
		}
	}
	if err != nil {
		return nil, fmt.Errorf("renew leases: %w", err)
	}
	return held, nil
}

// ReapRounds deals with leases that have run out. A round that was running is
// recorded as failed and its probes in flight as lost; it never runs again. One
// that was only queued gets a new job, in case its own died with a process.
func (s *Store) ReapRounds(ctx context.Context, now time.Time) error {
	expired, err := queryAll(ctx, s.read, scanRound,
		`SELECT `+roundColumns+` FROM leases l JOIN rounds r ON r.id = l.round_id WHERE l.until < $1`, micros(now))
	if err != nil {
		return fmt.Errorf("list expired leases: %w", err)
	}
	var failed []error
	for _, r := range expired {
		err := s.inTx(ctx, func(tx *sql.Tx) error {
			if r.State == canary.Queued {
				return s.requeue(ctx, tx, r, now)
			}
			return s.fail(ctx, tx, r, now)
		})
		if err != nil && !errors.Is(err, ErrRoundOver) {
			failed = append(failed, fmt.Errorf("reap round %d: %w", r.ID, err))
		}
	}
	return errors.Join(failed...)
}

func (s *Store) requeue(ctx context.Context, tx *sql.Tx, r canary.Round, now time.Time) error {
	// A round that merely waits its turn is asked for again ever less often.
	until := now.Add(max(Lease, now.Sub(r.Slot)/2))
	ours, err := changed(ctx, tx, `UPDATE leases SET until = $3 WHERE round_id = $1 AND until < $2`, r.ID, micros(now), micros(until))
	if err != nil || !ours {
		return err
	}
	return s.insertJobs(ctx, tx, []canary.Round{r}, now)
}

func (s *Store) fail(ctx context.Context, tx *sql.Tx, r canary.Round, now time.Time) error {
	return s.changeState(ctx, tx, r.Target, now, func(*canary.State) error {
		// Outcomes come before the lease, as in Record. A renewed lease rolls them back.
		if err := s.loseUnfinished(ctx, tx, r.ID); err != nil {
			return err
		}
		expired, err := changed(ctx, tx, `UPDATE leases SET permits = 0 WHERE round_id = $1 AND until < $2`, r.ID, micros(now))
		if err != nil || !expired {
			return cmp.Or(err, ErrRoundOver)
		}
		r.State, r.Reason = canary.Failed, "Its process stopped, or lost the database, before the round ended."
		return s.closeRounds(ctx, tx, []*ending{{round: r, now: now}})
	})
}

// loseUnfinished gives an outcome to each of a round's probes that has none.
func (s *Store) loseUnfinished(ctx context.Context, tx *sql.Tx, roundID int64) error {
	probes, err := queryAll(ctx, tx, scanProbe, `SELECT `+probeColumns+` FROM `+probeTables+`
			WHERE p.round_id = $1 AND o.probe_id IS NULL`, roundID)
	if err != nil {
		return err
	}
	lost := make([]*Ended, len(probes))
	for i, p := range probes {
		p.Outcome = canary.Outcome{Receipt: canary.Receipt{Status: canary.Lost, SentAt: p.CreatedAt}, Verdict: canary.Blind}
		lost[i] = &Ended{Probe: p}
	}
	_, err = s.insertOutcomes(ctx, tx, lost)
	return err
}
