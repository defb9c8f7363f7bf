package store

import (
	"context"
	"database/sql"
	"fmt"
	"time"

	"crosstalk/canary"
)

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
// If a transaction is rolled back, fold may be called again, on the state as it was.
func (s *Store) EndRound(ctx context.Context, r *canary.Round, now time.Time, fold func(*canary.State) Aftermath) (err error) {
	e := &ending{caller: r, began: *r, fold: fold, now: now}
	if r.Kind == canary.CheckRound {
		err = s.inTx(ctx, func(tx *sql.Tx) error { return s.endCheck(ctx, tx, e) })
	} else if err = s.endings.do(ctx, s, e, s.endUnlocked); err == nil && e.change == nil {
		err = s.inTx(ctx, func(tx *sql.Tx) error { return s.endAll(ctx, tx, []*ending{e}, "") })
	}
	if err != nil {
		return fmt.Errorf("end round %d: %w", r.ID, err)
	}
	return nil
}

// ending is a round that is being ended.
type ending struct {
	// caller is the round that fold changes, and began what it was before.
	caller *canary.Round
	began  canary.Round
	fold   func(*canary.State) Aftermath
	now    time.Time

	round  canary.Round
	change *stateChange // Nil if the round was left for another transaction.
	after  Aftermath
}

func (s *Store) endCheck(ctx context.Context, tx *sql.Tx, e *ending) error {
	for _, f := range e.fold(nil).Findings {
		if err := s.insertFinding(ctx, tx, f, time.Time{}, e.now); err != nil {
			return err
		}
	}
	e.round = *e.caller
	return s.closeRounds(ctx, tx, []*ending{e})
}

// endUnlocked leaves out the rounds whose targets are locked, so that it holds up no
// other round and cannot deadlock.
func (s *Store) endUnlocked(ctx context.Context, tx *sql.Tx, endings []*ending) error {
	return s.endAll(ctx, tx, endings, `SKIP LOCKED`)
}

// lockedTarget is what the end of a round needs of its target's row.
type lockedTarget struct {
	document            []byte
	snapshot, allowance string
}

// endAll ends at most one round of each target.
func (s *Store) endAll(ctx context.Context, tx *sql.Tx, endings []*ending, lockOption string) error {
	locked := map[string]*lockedTarget{}
	err := s.overRows(ctx, tx, `v_name`, rowsOf(endings, func(e *ending) []any { return []any{e.began.Target} }),
		`SELECT name, state, snapshot_id, allowance FROM targets WHERE name IN (SELECT v_name FROM v)`+s.forUpdate(lockOption), func(row scanner) error {
			var name string
			t := &lockedTarget{}
			err := row.Scan(&name, &t.document, &t.snapshot, &t.allowance)
			locked[name] = t
			return err
		})
	if err != nil {
		return err
	}
	if lockOption == "" && len(locked) == 0 {
		return ErrNotFound
	}
	var ended []*ending
	var changes []*stateChange
	for _, e := range endings {
		t := locked[e.began.Target]
		if e.change = nil; t == nil {
			continue
		}
		delete(locked, e.began.Target)
		if err := e.foldInto(ctx, tx, t); err != nil {
			return err
		}
		ended, changes = append(ended, e), append(changes, e.change)
	}
	if err := s.closeRounds(ctx, tx, ended); err != nil {
		return err
	}
	for _, e := range ended {
		if err := s.carryOut(ctx, tx, e.round.Target, e.change.state, e.after, e.now); err != nil {
			return err
		}
	}
	return s.finishChanges(ctx, tx, changes)
}

func (e *ending) foldInto(ctx context.Context, tx *sql.Tx, t *lockedTarget) (err error) {
	r := e.caller
	*r, e.after = e.began, Aftermath{}
	if e.change, err = beginChange(r.Target, t.document, e.now); err != nil {
		return err
	}
	reloaded, same := t.snapshot != r.SnapshotID, true
	if reloaded {
		if same, err = sameEndpoint(ctx, tx, r.Target, r.SnapshotID); err != nil {
			return err
		}
	}
	if !same && r.State == canary.Running {
		r.State, r.Reason = canary.Failed, "The target's endpoint was changed or removed in the config."
	} else if e.after = e.fold(e.change.state); reloaded {
		err = replanIfReloaded(ctx, tx, *r, e.change.state, e.now)
	}
	if e.round = *r; e.after.Allowance != nil && jsonText(e.after.Allowance) == t.allowance {
		e.after.Allowance = nil
	}
	return err
}

// closeRounds ends rounds, or returns ErrRoundOver if that has been done for one.
func (s *Store) closeRounds(ctx context.Context, tx *sql.Tx, endings []*ending) error {
	byTarget := map[string][]int64{}
	for _, e := range endings {
		if byTarget[e.round.Target] = append(byTarget[e.round.Target], e.round.ID); e.round.State == canary.Failed {
			if err := s.loseUnfinished(ctx, tx, e.round.ID); err != nil {
				return err
			}
		}
	}
	freed := 0
	err := s.overRows(ctx, tx, `v_id`, rowsOf(endings, func(e *ending) []any { return []any{e.round.ID} }),
		`DELETE FROM leases WHERE round_id IN (SELECT v_id FROM v) RETURNING round_id`, func(scanner) error { freed++; return nil })
	if err != nil {
		return err
	} else if freed < len(endings) {
		return ErrRoundOver
	}
	err = s.overRows(ctx, tx, `v_id, v_state, v_verdict, v_reason, v_now`, rowsOf(endings, func(e *ending) []any {
		return []any{e.round.ID, e.round.State, e.round.Verdict, cleanText(e.round.Reason), micros(e.now)}
	}), `UPDATE rounds SET state = v_state, verdict = v_verdict, reason = v_reason, ended_at = v_now,
			probes = (SELECT count(*) FROM probes WHERE round_id = v_id)
		FROM v WHERE id = v_id`, nil)
	if err != nil {
		return err
	}
	return s.enterAll(ctx, tx, roundRecord, byTarget)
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
	_, err := tx.ExecContext(ctx, `UPDATE targets SET allowance = $2 WHERE name = $1`, target, jsonText(after.Allowance))
	return err
}
