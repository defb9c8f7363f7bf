package store

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"crosstalk/canary"
)

// configActor is the actor of what the config declares.
const configActor = "config"

func declaredBy(t canary.Target, kind canary.Kind) Acceptance {
	a := t.Acceptance(kind)
	return Acceptance{Target: t.Name, Kind: kind, Owner: a.Owner, Reason: a.Reason, Until: a.Until.Truncate(time.Microsecond)}
}

func (a Acceptance) equal(b Acceptance) bool {
	return a.Owner == b.Owner && a.Reason == b.Reason && a.Until.Equal(b.Until)
}

// redeclare brings a target's acceptances from what old declared to what t does.
// One that a person has put in a declared one's place is not withdrawn with it.
func (s *Store) redeclare(ctx context.Context, tx *sql.Tx, state *canary.State, old, t canary.Target, now time.Time) error {
	for _, kind := range canary.Kinds() {
		var err error
		switch was, is := declaredBy(old, kind), declaredBy(t, kind); {
		case was.equal(is):
		case is.Until.After(now):
			err = s.accept(ctx, tx, state, is, configActor, now)
		default:
			err = s.withdraw(ctx, tx, state, was, now)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *Store) withdraw(ctx context.Context, tx *sql.Tx, state *canary.State, a Acceptance, now time.Time) error {
	if ours, err := s.removeAcceptance(ctx, tx, a, configActor, "The config no longer accepts "+string(a.Kind)+".", now); err != nil || !ours {
		return err
	}
	return s.countAgain(ctx, tx, state, a, now)
}

// servedConfig returns a target's config, which is empty unless it is served.
func servedConfig(ctx context.Context, q querier, name string) (canary.Target, error) {
	var t canary.Target
	err := q.QueryRowContext(ctx, `SELECT c.body FROM targets t JOIN snapshots c ON c.id = t.snapshot_id WHERE t.name = $1 AND t.served`,
		name).Scan(jsonColumn{&t})
	if errors.Is(err, sql.ErrNoRows) {
		return t, nil
	}
	return t, err
}
