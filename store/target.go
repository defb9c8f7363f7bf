package store

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"
	"time"

	"crosstalk/canary"
	"crosstalk/canary/schedule"
	"crosstalk/internal/base/change"
)

// SnapshotID names a config by the SHA-256 of its JSON, which holds no secret.
func SnapshotID(config any) string { return snapshotID(jsonText(config)) }

func snapshotID(body string) string {
	sum := sha256.Sum256([]byte(body))
	return hex.EncodeToString(sum[:16])
}

func insertSnapshot(ctx context.Context, tx *sql.Tx, target string, config any) (string, error) {
	body := jsonText(config)
	id := snapshotID(body)
	_, err := tx.ExecContext(ctx, `INSERT INTO snapshots (id, target, body) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING`, id, target, body)
	return id, err
}

// ensureTarget stores t's snapshot, and gives t a row if it has none.
func ensureTarget(ctx context.Context, tx *sql.Tx, t canary.Target, now time.Time) (string, error) {
	id, err := insertSnapshot(ctx, tx, t.Name, t)
	if err != nil {
		return "", err
	}
	_, err = tx.ExecContext(ctx, `INSERT INTO targets (name, snapshot_id, since) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING`,
		t.Name, id, micros(now))
	return id, err
}

// sameEndpoint reports whether a snapshot is of the endpoint that its target now stands for.
func sameEndpoint(ctx context.Context, tx *sql.Tx, target, snapshotID string) (bool, error) {
	var now, then canary.Target
	err := tx.QueryRowContext(ctx, `
		SELECT a.body, b.body FROM targets t JOIN snapshots a ON a.id = t.snapshot_id JOIN snapshots b ON b.id = $2
		WHERE t.name = $1 AND t.snapshot_id <> $2`, target, snapshotID).Scan(jsonColumn{&now}, jsonColumn{&then})
	if errors.Is(err, sql.ErrNoRows) {
		return true, nil
	}
	return now.SameEndpoint(then), err
}

// replanIfReloaded keeps a round that began under an earlier config from leaving
// its target with that config's plan.
func replanIfReloaded(ctx context.Context, tx *sql.Tx, r canary.Round, state *canary.State, now time.Time) error {
	var t canary.Target
	err := tx.QueryRowContext(ctx, `SELECT c.body FROM targets t JOIN snapshots c ON c.id = t.snapshot_id
		WHERE t.name = $1 AND t.served AND t.snapshot_id <> $2`, r.Target, r.SnapshotID).Scan(jsonColumn{&t})
	if errors.Is(err, sql.ErrNoRows) {
		return nil
	} else if err != nil {
		return err
	}
	return schedule.Replan(t, state, now)
}

// Serving is the targets of a config, and how they came about.
type Serving struct {
	Targets []canary.Target
	// Templates and their Listings are what the discovered targets came from.
	Templates []canary.Target
	Listings  map[string]canary.Listing
	// Only, if set, names a template. Targets that are not its own stay as they are.
	Only string
	Via  change.Via
}

// ServeTargets is Serve for targets of which no more is known.
func (s *Store) ServeTargets(ctx context.Context, targets []canary.Target, now time.Time) error {
	return s.Serve(ctx, Serving{Targets: targets}, now)
}

// Serve makes these the targets that are scheduled and shown. A target new to the
// service gets its first short and deep rounds at once. One that is left out keeps
// its history.
func (s *Store) Serve(ctx context.Context, sv Serving, now time.Time) error {
	served := map[string]string{}
	err := eachRow(ctx, s.read, func(row scanner) error {
		var name, snapshot string
		err := row.Scan(&name, &snapshot)
		served[name] = snapshot
		return err
	}, `SELECT name, snapshot_id FROM targets WHERE served`)
	if err != nil {
		return fmt.Errorf("list targets: %w", err)
	}
	for _, t := range sv.Targets {
		if sv.covers(t) && served[t.Name] != SnapshotID(t) {
			if err := s.inTx(ctx, func(tx *sql.Tx) error { return s.serveTarget(ctx, tx, t, sv.Via, now) }); s.passOverNewer(t.Name, err) != nil {
				return fmt.Errorf("store target %q: %w", t.Name, err)
			}
		}
		delete(served, t.Name)
	}
	for name := range served {
		if sv.Only != "" && !strings.HasPrefix(name+".", sv.Only+".") {
			continue // Its name tells, without a transaction.
		}
		if err := s.inTx(ctx, func(tx *sql.Tx) error { return s.removeTarget(ctx, tx, name, sv, now) }); s.passOverNewer(name, err) != nil {
			return fmt.Errorf("remove target %q: %w", name, err)
		}
	}
	return nil
}

func (sv Serving) covers(t canary.Target) bool { return sv.Only == "" || t.Template == sv.Only }

func (s *Store) serveTarget(ctx context.Context, tx *sql.Tx, t canary.Target, via change.Via, now time.Time) error {
	id, err := ensureTarget(ctx, tx, t, now)
	if err != nil {
		return err
	}
	return s.changeState(ctx, tx, t.Name, now, func(state *canary.State) error {
		var old canary.Target
		var oldID string
		var served bool
		err := tx.QueryRowContext(ctx, `SELECT t.served, c.id, c.body FROM targets t JOIN snapshots c ON c.id = t.snapshot_id WHERE t.name = $1`,
			t.Name).Scan(&served, &oldID, jsonColumn{&old})
		if err != nil || served && oldID == id {
			return err // Another replica was first.
		}
		if _, err := tx.ExecContext(ctx, `UPDATE targets SET served = TRUE, snapshot_id = $2 WHERE name = $1`, t.Name, id); err != nil {
			return err
		}
		defer state.Reconfiguring(now)()
		fresh := !served || !old.SameEndpoint(t)
		if fresh {
			state.StartOver()
			if _, err := tx.ExecContext(ctx, endAbsence, t.Name); err != nil {
				return err
			}
		}
		if err := schedule.Replan(t, state, now); err != nil {
			return err
		}
		if err := stakeAnew(ctx, tx, t, *state); err != nil {
			return err
		}
		state.TryAgain()
		state.AlertAfter = schedule.AlertAfter(t)
		if !served {
			oldID, old.Acceptances = "", nil
		}
		if err := s.targetChanged(ctx, tx, oldID, t, via, now); err != nil {
			return err
		}
		if err := s.redeclare(ctx, tx, state, old, t, now); err != nil {
			return err
		}
		if err := s.setCursors(ctx, tx, t, fresh, now); err != nil || fresh || old.Trouble == "" || t.Trouble != "" {
			return err
		}
		// Only a round can end the blindness, and its slot may be a day away.
		state.Trouble = "Its secrets can be read again, and it has not been probed since."
		_, err = tx.ExecContext(ctx, `UPDATE cursors SET next_at = $3 WHERE target = $1 AND kind = $2 AND next_at > $3`, t.Name, canary.ShortRound, micros(now))
		return err
	})
}

func (s *Store) removeTarget(ctx context.Context, tx *sql.Tx, name string, sv Serving, now time.Time) error {
	return s.changeState(ctx, tx, name, now, func(state *canary.State) error {
		old, err := servedConfig(ctx, tx, name)
		if err != nil || !sv.covers(old) {
			return err
		}
		if ok, err := changed(ctx, tx, `UPDATE targets SET served = FALSE WHERE name = $1 AND served`, name); err != nil || !ok {
			return err
		}
		if state.Remove(); old.Name == old.Template && sv.Via == change.Discovery {
			state.Relisted()
		}
		if err := s.noteRemoval(ctx, tx, name, state, now); err != nil {
			return err
		}
		if _, err := tx.ExecContext(ctx, `DELETE FROM cursors WHERE target = $1`, name); err != nil {
			return err
		}
		if err := s.redeclare(ctx, tx, state, old, canary.Target{Name: name}, now); err != nil {
			return err
		}
		_, err = s.insertEvent(ctx, tx, canary.Event{
			At: now, Type: canary.TargetRemoved, Target: name, Actor: canary.System, Text: sv.removal(old), Detail: change.Detail(sv.Via, nil),
		})
		return err
	})
}

// SetPaused pauses or resumes a target. Every replica stops the target's probes
// in flight within a second. Asking for what is already so changes nothing.
func (s *Store) SetPaused(ctx context.Context, target string, paused bool, actor, reason string, now time.Time) error {
	_, err := s.SwitchPaused(ctx, target, paused, actor, reason, now)
	return err
}

// SwitchPaused is SetPaused, and reports whether that changed anything.
func (s *Store) SwitchPaused(ctx context.Context, target string, paused bool, actor, reason string, now time.Time) (switched bool, err error) {
	if err := checkAct(actor, reason); err != nil {
		return false, err
	}
	err = s.inTx(ctx, func(tx *sql.Tx) error {
		return s.changeState(ctx, tx, target, now, func(state *canary.State) error {
			if switched = state.Paused != paused; !switched {
				return nil
			}
			state.Paused = paused
			e := canary.Event{At: now, Type: canary.Paused, Target: target, Actor: actor, Text: reason}
			if !paused {
				e.Type = canary.Resumed
			}
			_, err := s.insertEvent(ctx, tx, e)
			return err
		})
	})
	if err != nil {
		return false, fmt.Errorf("pause or resume target %q: %w", target, err)
	}
	return switched, nil
}

// PausedTargets lists the targets that are paused.
func (s *Store) PausedTargets(ctx context.Context) ([]string, error) {
	names, err := queryAll(ctx, s.read, scanValue[string], `SELECT name FROM targets WHERE paused`)
	if err != nil {
		return nil, fmt.Errorf("list paused targets: %w", err)
	}
	return names, nil
}
