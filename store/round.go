package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"crosstalk/canary"
)

// ErrRoundOver means that a round is no longer this process's to run: another
// has claimed it, or it has been recorded as ended.
var ErrRoundOver = errors.New("the round is already claimed or over")

// ErrOtherEndpoint means that a target is served at another endpoint than this
// process's config has for it, as during a rolling change of config.
var ErrOtherEndpoint = errors.New("the target is served at another endpoint")

const roundColumns = `r.id, r.target, r.kind, r.scenario, r.slot, r.snapshot_id, r.state, r.verdict, r.reason, r.probes, r.started_at, r.ended_at`

func scanRound(row scanner) (canary.Round, error) {
	var r canary.Round
	err := row.Scan(&r.ID, &r.Target, &r.Kind, &r.Scenario, timeColumn{&r.Slot}, &r.SnapshotID, &r.State, &r.Verdict,
		&r.Reason, &r.Probes, timeColumn{&r.StartedAt}, timeColumn{&r.EndedAt})
	return r, err
}

// insertRound stores r and returns its id, or zero if its slot has a round
// already. A queued round gets its job, and one that is over enters the ledger.
func (s *Store) insertRound(ctx context.Context, tx *sql.Tx, r canary.Round, task string, now time.Time) (int64, error) {
	open := r.State == canary.Queued || r.State == canary.Running
	if !open {
		r.EndedAt = now
	}
	id, err := queryOne(ctx, tx, scanValue[int64], `
		INSERT INTO rounds (target, kind, scenario, slot, snapshot_id, state, reason, started_at, ended_at)
		VALUES (`+placeholders(1, 9)+`) ON CONFLICT DO NOTHING RETURNING id`,
		r.Target, r.Kind, r.Scenario, micros(r.Slot), r.SnapshotID, r.State, r.Reason, micros(r.StartedAt), micros(r.EndedAt))
	switch {
	case errors.Is(err, ErrNotFound):
		return 0, nil
	case err != nil:
		return 0, err
	case !open:
		return id, s.enter(ctx, tx, r.Target, roundRecord, id)
	}
	_, err = tx.ExecContext(ctx, `INSERT INTO leases (round_id, target, until, task) VALUES ($1, $2, $3, $4)`,
		id, r.Target, max(micros(r.Slot), micros(now))+Lease.Microseconds(), task)
	if err == nil && r.State == canary.Queued {
		r.ID = id
		err = s.insertJob(ctx, tx, r, now)
	}
	return id, err
}

// BeginCheck records a round of `check` on t, running and leased to the caller.
// It leaves the config of a target that is being served as it is.
func (s *Store) BeginCheck(ctx context.Context, t canary.Target, now time.Time) (canary.Round, error) {
	r := canary.Round{Target: t.Name, Kind: canary.CheckRound, Slot: now, State: canary.Running, StartedAt: now}
	err := s.inTx(ctx, func(tx *sql.Tx) (err error) {
		if r.SnapshotID, err = ensureTarget(ctx, tx, t, now); err != nil {
			return err
		}
		for ; ; r.Slot = r.Slot.Add(time.Microsecond) {
			if r.ID, err = s.insertRound(ctx, tx, r, "", now); r.ID != 0 || err != nil {
				return err
			}
		}
	})
	if err != nil {
		return r, fmt.Errorf("begin a check of target %q: %w", t.Name, err)
	}
	return r, nil
}

// Round returns one round.
func (s *Store) Round(ctx context.Context, id int64) (canary.Round, error) {
	r, err := queryOne(ctx, s.read, scanRound, `SELECT `+roundColumns+` FROM rounds r WHERE id = $1`, id)
	if err != nil {
		return r, fmt.Errorf("read round %d: %w", id, err)
	}
	return r, nil
}

// ClaimRound starts a queued round under t's config and leases it to the caller,
// who must keep renewing. It succeeds once per round, and returns its task.
func (s *Store) ClaimRound(ctx context.Context, r *canary.Round, t canary.Target, now time.Time) (task string, err error) {
	err = s.inTx(ctx, func(tx *sql.Tx) error {
		// A round whose target's state is too new could never be ended.
		if _, err := readState(ctx, tx, r.Target); err != nil {
			return err
		}
		// During a rolling change of config, replicas differ on it for a while.
		id := SnapshotID(t)
		if id != r.SnapshotID {
			if _, err := insertSnapshot(ctx, tx, t.Name, t); err != nil {
				return err
			}
		}
		if same, err := sameEndpoint(ctx, tx, r.Target, id); err != nil || !same {
			return cmp.Or(err, ErrOtherEndpoint)
		}
		task, err = queryOne(ctx, tx, scanValue[string], `UPDATE leases SET until = $2, state_version = $3 WHERE round_id = $1 RETURNING task`,
			r.ID, micros(now.Add(Lease)), canary.StateVersion)
		if err != nil {
			return err
		}
		*r, err = queryOne(ctx, tx, scanRound, `
			UPDATE rounds SET state = $2, started_at = $3, snapshot_id = $4 WHERE id = $1 AND state = $5
			RETURNING id, target, kind, scenario, slot, snapshot_id, state, verdict, reason, probes, started_at, ended_at`,
			r.ID, canary.Running, micros(now), id, canary.Queued)
		return err
	})
	if errors.Is(err, ErrNotFound) {
		return "", ErrRoundOver
	} else if err != nil {
		return "", fmt.Errorf("claim a round: %w", err)
	}
	return task, nil
}

// Aftermath is what the end of a round brings about.
type Aftermath struct {
	// Findings are those that only the target's state could show.
	Findings   []canary.Finding
	Conclusion *canary.Conclusion
	Events     []canary.Event
	// Next holds rounds to queue.
	Next []NextRound
	// Allowance, if set, is the target's budget as the plan now has it.
	Allowance *Allowance
}

// NextRound is a round that another leads to.
type NextRound struct {
	Kind canary.RoundKind
	At   time.Time
	// Task is handed to whoever claims it.
	Task string
}

// EndRound records how r ended. In the same transaction it lets fold change the
// target's state and r itself, and carries out the aftermath. A check has no say
// in the state: its fold is given nil, and only its findings are stored. Nor has a
// round of an endpoint that the target no longer stands for: it ends as failed.
func (s *Store) EndRound(ctx context.Context, r *canary.Round, now time.Time, fold func(*canary.State) Aftermath) error {
	err := s.inTx(ctx, func(tx *sql.Tx) error {
		if r.Kind == canary.CheckRound {
			for _, f := range fold(nil).Findings {
				if err := s.insertFinding(ctx, tx, f, time.Time{}, now); err != nil {
					return err
				}
			}
			return s.closeRound(ctx, tx, *r, now)
		}
		return s.changeState(ctx, tx, r.Target, now, func(state *canary.State) error {
			if same, err := sameEndpoint(ctx, tx, r.Target, r.SnapshotID); err != nil {
				return err
			} else if !same && r.State == canary.Running {
				r.State, r.Reason = canary.Failed, "The target's endpoint was changed or removed in the config."
				return s.closeRound(ctx, tx, *r, now)
			}
			after := fold(state)
			if err := replanIfReloaded(ctx, tx, *r, state, now); err != nil {
				return err
			}
			if err := s.closeRound(ctx, tx, *r, now); err != nil {
				return err
			}
			return s.carryOut(ctx, tx, r.Target, state, after, now)
		})
	})
	if err != nil {
		return fmt.Errorf("end round %d: %w", r.ID, err)
	}
	return nil
}

// closeRound ends r, or returns ErrRoundOver if that has been done.
func (s *Store) closeRound(ctx context.Context, tx *sql.Tx, r canary.Round, now time.Time) error {
	if r.State == canary.Failed {
		if err := s.loseUnfinished(ctx, tx, r.Target, r.ID); err != nil {
			return err
		}
	}
	if ok, err := changed(ctx, tx, `DELETE FROM leases WHERE round_id = $1`, r.ID); err != nil || !ok {
		return cmp.Or(err, ErrRoundOver)
	}
	_, err := tx.ExecContext(ctx, `
		UPDATE rounds SET state = $2, verdict = $3, reason = $4, ended_at = $5,
			probes = (SELECT count(*) FROM probes WHERE round_id = $1)
		WHERE id = $1`, r.ID, r.State, r.Verdict, cleanText(r.Reason), micros(now))
	if err != nil {
		return err
	}
	return s.enter(ctx, tx, r.Target, roundRecord, r.ID)
}

func (s *Store) carryOut(ctx context.Context, tx *sql.Tx, target string, state *canary.State, after Aftermath, now time.Time) error {
	if err := s.noteFindings(ctx, tx, state, after.Findings, now); err != nil {
		return err
	}
	if after.Conclusion != nil {
		if err := s.conclude(ctx, tx, target, *after.Conclusion, now); err != nil {
			return err
		}
	}
	for _, e := range after.Events {
		if _, err := s.insertEvent(ctx, tx, e); err != nil {
			return err
		}
	}
	for _, next := range after.Next {
		if _, err := s.queueRound(ctx, tx, target, next, now); err != nil {
			return err
		}
	}
	if after.Allowance == nil {
		return nil
	}
	_, err := tx.ExecContext(ctx, `UPDATE targets SET allowance = $2 WHERE name = $1 AND allowance <> $2`, target, jsonText(after.Allowance))
	return err
}
