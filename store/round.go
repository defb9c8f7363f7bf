package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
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
	err := row.Scan(roundFields(&r)...)
	return r, err
}

func roundFields(r *canary.Round) []any {
	return []any{
		&r.ID, &r.Target, &r.Kind, &r.Scenario, timeColumn{&r.Slot}, &r.SnapshotID, &r.State, &r.Verdict,
		&r.Reason, &r.Probes, timeColumn{&r.StartedAt}, timeColumn{&r.EndedAt},
	}
}

// newRound is a round to store, and the task that it hands to whoever claims it.
type newRound struct {
	canary.Round
	task string
}

// insertRounds stores rounds, each in the first microsecond from its slot that has none
// of its kind; only a missed one is dropped instead. It fills in their ids and slots.
// A queued round gets its job, and one that is over enters the ledger. After the clock has
// stepped back, a slot comes round a second time.
func (s *Store) insertRounds(ctx context.Context, tx *sql.Tx, rounds []*newRound, now time.Time) error {
	for left := slices.Clone(rounds); len(left) > 0; {
		if err := s.tryRounds(ctx, tx, left, now); err != nil {
			return err
		}
		left = slices.DeleteFunc(left, func(r *newRound) bool { return r.ID != 0 || r.State == canary.Missed })
		for _, r := range left {
			r.Slot = r.Slot.Add(time.Microsecond)
		}
	}
	var leases [][]any
	var queued []canary.Round
	over := map[string][]int64{}
	for _, r := range rounds {
		switch {
		case r.ID == 0:
		case !r.EndedAt.IsZero():
			over[r.Target] = append(over[r.Target], r.ID)
		default:
			leases = append(leases, []any{r.ID, r.Target, max(micros(r.Slot), micros(now)) + Lease.Microseconds(), r.task})
			if r.State == canary.Queued {
				queued = append(queued, r.Round)
			}
		}
	}
	if _, err := s.insertRows(ctx, tx, `INSERT INTO leases (round_id, target, until, task)`, leases, ``); err != nil {
		return err
	}
	if err := s.insertJobs(ctx, tx, queued, now); err != nil {
		return err
	}
	return s.enterAll(ctx, tx, roundRecord, over)
}

// tryRounds stores those rounds whose slots are free, and gives them their ids.
func (s *Store) tryRounds(ctx context.Context, tx *sql.Tx, rounds []*newRound, now time.Time) error {
	type slotKey struct {
		scheduleKey
		slot int64
	}
	bySlot := map[slotKey]*newRound{}
	rows := rowsOf(rounds, func(r *newRound) []any {
		if r.State != canary.Queued && r.State != canary.Running {
			r.EndedAt = now
		}
		bySlot[slotKey{scheduleKey{r.Target, r.Kind, r.Scenario}, micros(r.Slot)}] = r
		return []any{r.Target, r.Kind, r.Scenario, micros(r.Slot), r.SnapshotID, r.State, r.Reason, micros(r.StartedAt), micros(r.EndedAt)}
	})
	return s.withRows(ctx, tx, `INSERT INTO rounds (target, kind, scenario, slot, snapshot_id, state, reason, started_at, ended_at)`, rows,
		`ON CONFLICT DO NOTHING RETURNING id, target, kind, scenario, slot`, func(row scanner) error {
			var id int64
			var key slotKey
			err := row.Scan(&id, &key.target, &key.kind, &key.scenario, &key.slot)
			if err == nil {
				bySlot[key].ID = id
			}
			return err
		})
}

// BeginCheck records a round of `check` on t, running and leased to the caller.
// It leaves the config of a target that is being served as it is.
func (s *Store) BeginCheck(ctx context.Context, t canary.Target, now time.Time) (canary.Round, error) {
	r := &newRound{Round: canary.Round{Target: t.Name, Kind: canary.CheckRound, Slot: now, State: canary.Running, StartedAt: now}}
	err := s.inTx(ctx, func(tx *sql.Tx) (err error) {
		if r.SnapshotID, err = ensureTarget(ctx, tx, t, now); err != nil {
			return err
		}
		return s.insertRounds(ctx, tx, []*newRound{r}, now)
	})
	if err != nil {
		return r.Round, fmt.Errorf("begin a check of target %q: %w", t.Name, err)
	}
	return r.Round, nil
}

// Round returns one round.
func (s *Store) Round(ctx context.Context, id int64) (canary.Round, error) {
	r, err := queryOne(ctx, s.read, scanRound, `SELECT `+roundColumns+` FROM rounds r WHERE id = $1`, id)
	if err != nil {
		return r, fmt.Errorf("read round %d: %w", id, err)
	}
	return r, nil
}
