package store

import (
	"context"
	"database/sql"
	"fmt"
	"time"

	"crosstalk/canary"
)

// Twins lists the unresolved incidents that one fault commonly gives a target
// together with that one, oldest first.
func (s *Store) Twins(ctx context.Context, of canary.Incident) ([]canary.Incident, error) {
	subjects, err := twinsOf(ctx, s.read, of)
	var twins []canary.Incident
	for _, x := range subjects {
		twins = append(twins, x.Incident)
	}
	return twins, describe(err, "list the twins of incident %d", of.ID)
}

// twinsOf lists the unresolved twins of an incident, oldest first.
func twinsOf(ctx context.Context, q querier, of canary.Incident) ([]Subject, error) {
	all, err := queryAll(ctx, q, scanSubject, `SELECT `+subjectColumns+` FROM incidents i WHERE target = $1 AND resolved_at = 0 ORDER BY id`, of.Target)
	return keep(all, func(x Subject) bool { return x.Kind.TwinOf(of.Kind) }), err
}

// acknowledgeTwins acknowledges the twins that x speaks for.
func (s *Store) acknowledgeTwins(ctx context.Context, tx *sql.Tx, x Subject, actor string, now time.Time) error {
	twins, err := twinsOf(ctx, tx, x.Incident)
	for _, twin := range twins {
		if err == nil && twin.open() && x.Kind.SpeaksFor(twin.Kind) {
			err = s.acknowledge(ctx, tx, twin, actor, now)
		}
	}
	return err
}

// retestTwins records the retest of x on the twins that it covers.
func (s *Store) retestTwins(ctx context.Context, tx *sql.Tx, x Subject, state *canary.State, actor string, now time.Time) error {
	twins, err := twinsOf(ctx, tx, x.Incident)
	for _, twin := range twins {
		if err == nil && state.RetestCovers(twin.Kind) {
			_, err = s.insertEvent(ctx, tx, twin.event(canary.RetestAsked, actor, fmt.Sprintf("The retest of incident %d covers it.", x.ID), nil, now))
		}
	}
	return err
}

// tellTwins notes, on the timeline of each twin that an act left out, that it stays as it was.
func (s *Store) tellTwins(ctx context.Context, tx *sql.Tx, of canary.Incident, leftOut func(Subject) bool, now time.Time, format string, args ...any) error {
	twins, err := twinsOf(ctx, tx, of)
	for _, twin := range keep(twins, leftOut) {
		if err == nil {
			_, err = s.insertEvent(ctx, tx, twin.event(canary.Noted, canary.System, fmt.Sprintf(format, args...), nil, now))
		}
	}
	return err
}

// mutesTwin reports whether m, which names one target and kind, also mutes x: a twin
// that this kind speaks for, and that was open when m began. One that opens later pages.
func (m Silence) mutesTwin(x Subject) bool {
	return m.Target == x.Target && m.Kind.SpeaksFor(x.Kind) && !x.OpenedAt.After(m.From)
}

func (s *Store) tellTwinsOfSilence(ctx context.Context, tx *sql.Tx, m Silence, now time.Time) error {
	leftOut := func(x Subject) bool { return !m.mutesTwin(x) }
	return s.tellTwins(ctx, tx, canary.Incident{Target: m.Target, Kind: m.Kind}, leftOut, now,
		"Silence %d mutes %s on this target. It does not mute this incident, which is worse.", m.ID, m.Kind)
}
