package store

import (
	"context"
	"database/sql"
	"errors"
	"strconv"
	"time"

	"crosstalk/canary"
)

// raise joins f, which is stored next, to the unresolved incident of its target
// and kind, opening one if need be, and returns that incident's id. The alerts of
// a critical incident are due at once, and the others' at alertAt. Blindness waits
// whatever its severity, so that the targets behind one outage alert together.
func (s *Store) raise(ctx context.Context, tx *sql.Tx, f canary.Finding, alertAt, now time.Time) (int64, error) {
	id, err := queryOne(ctx, tx, scanValue[int64], `
		UPDATE incidents SET findings = findings + 1, verified = FALSE,
			last_finding_at = CASE WHEN last_finding_at > $3 THEN last_finding_at ELSE $3 END
		WHERE target = $1 AND kind = $2 AND resolved_at = 0 RETURNING id`, f.Target, f.Kind, micros(f.At))
	if !errors.Is(err, ErrNotFound) {
		return id, err
	}

	x := Subject{Incident: canary.Incident{Target: f.Target, Kind: f.Kind, Severity: s.routing().SeverityOf(f.Kind)}, alertAt: alertAt}
	if x.Severity == canary.Critical && f.Kind != canary.Blindness {
		x.alertAt = now
	}
	t, err := latestConfig(ctx, tx, f.Target)
	if err != nil {
		return 0, err
	}
	x.Labels, x.OpenedAt = t.Labels, now
	x.ID, err = queryOne(ctx, tx, scanValue[int64], `
		INSERT INTO incidents (target, kind, severity, labels, summary, findings, opened_at, alert_at, last_finding_at)
		VALUES ($1, $2, $3, $4, $5, 1, $6, $7, $8) RETURNING id`,
		x.Target, x.Kind, x.Severity, jsonText(x.Labels), cleanText(f.Summary), micros(now), micros(x.alertAt), micros(f.At))
	if err != nil {
		return 0, err
	}
	if x.GroupID, err = s.joinGroup(ctx, tx, x, t, now); err != nil {
		return 0, err
	}
	detail := map[string]string{"kind": string(x.Kind), "severity": string(x.Severity)}
	if _, err := s.insertEvent(ctx, tx, x.event(canary.Opened, canary.System, f.Summary, detail, now)); err != nil {
		return 0, err
	}
	return x.ID, s.announce(ctx, tx, x, s.routing().receiversOf(x), now)
}

// latestConfig returns a target's snapshot, whether or not it is served.
func latestConfig(ctx context.Context, q querier, target string) (t canary.Target, err error) {
	err = q.QueryRowContext(ctx, `SELECT c.body FROM targets t JOIN snapshots c ON c.id = t.snapshot_id WHERE t.name = $1`,
		target).Scan(jsonColumn{&t})
	return t, err
}

// endIncident resolves the incident of a kind that no longer stands, if there
// is one. A critical one is only told so: it waits for a person.
func (s *Store) endIncident(ctx context.Context, tx *sql.Tx, target string, kind canary.Kind, why canary.Resolution, now time.Time) error {
	return withUnresolved(ctx, tx, target, kind, func(x Subject) error {
		// Blindness that ends before its alert is due did not last, whatever its severity.
		if x.Severity != canary.Critical || kind == canary.Blindness && now.Before(x.alertAt) {
			return s.resolve(ctx, tx, x, canary.System, why, why.Ending(), now)
		}
		text := why.Ending() + " Being critical, it stays open until a person resolves it."
		return s.update(ctx, tx, x, NoticeUpdated, x.event(canary.Noted, canary.System, text, nil, now))
	})
}

// noteRemoval says, on the timelines of the incidents that outlast their target, why
// no probe will add to them.
func (s *Store) noteRemoval(ctx context.Context, tx *sql.Tx, target string, state *canary.State, now time.Time) error {
	text := canary.Removed.Ending() + " It stays open until a person resolves it."
	for _, kind := range state.StandingKinds() {
		err := withUnresolved(ctx, tx, target, kind, func(x Subject) error {
			_, err := s.insertEvent(ctx, tx, x.event(canary.Noted, canary.System, text, nil, now))
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// conclude tells the unresolved incidents of c's kinds what a follow-up or a retest found.
func (s *Store) conclude(ctx context.Context, tx *sql.Tx, target string, c canary.Conclusion, now time.Time) error {
	tell := func(x Subject) (err error) {
		e, notice := x.event(canary.Concluded, canary.System, c.Text, nil, now), NoticeConcluded
		if c.Retest == "" {
			_, err = tx.ExecContext(ctx, `UPDATE incidents SET conclusion = $2 WHERE id = $1`, x.ID, cleanText(c.Text))
		} else {
			e.Type, e.Detail, notice = canary.Retested, map[string]string{"result": string(c.Retest)}, NoticeUpdated
			e.Text = retestVerdicts[c.Retest] + " " + c.Text
			verified := c.Retest == canary.RetestPassed || c.Retest == canary.RetestInconclusive && x.Verified
			_, err = tx.ExecContext(ctx, `UPDATE incidents SET verified = $2 WHERE id = $1`, x.ID, verified)
		}
		if err != nil {
			return err
		}
		return s.update(ctx, tx, x, notice, e)
	}
	for _, kind := range c.Kinds {
		if err := withUnresolved(ctx, tx, target, kind, tell); err != nil {
			return err
		}
	}
	if c.Retest != canary.RetestPassed {
		return nil
	}
	untested := func(x Subject) bool { return !x.Verified }
	return s.tellTwins(ctx, tx, canary.Incident{Target: target, Kind: c.Kinds[0]}, untested, now,
		"A retest of its twin (%s) passed, but did not cover all that failed here. This one needs a retest of its own.", c.Kinds[0])
}

var retestVerdicts = map[canary.RetestResult]string{
	canary.RetestPassed:       "The retest passed.",
	canary.RetestFailed:       "The retest failed.",
	canary.RetestInconclusive: "The retest was inconclusive.",
}

// withUnresolved runs fn on the unresolved incident of a target and kind, if there is one.
func withUnresolved(ctx context.Context, tx *sql.Tx, target string, kind canary.Kind, fn func(Subject) error) error {
	x, err := unresolvedSubject(ctx, tx, target, kind)
	if errors.Is(err, ErrNotFound) {
		return nil
	} else if err != nil {
		return err
	}
	return fn(x)
}

// resolve ends x, drops its alerts that are muted or not yet due, and tells those who may have heard of it.
func (s *Store) resolve(ctx context.Context, tx *sql.Tx, x Subject, actor string, r canary.Resolution, text string, now time.Time) error {
	_, err := tx.ExecContext(ctx, `UPDATE incidents SET resolved_at = $2, resolved_by = $3, resolution = $4 WHERE id = $1`,
		x.ID, micros(now), cleanText(actor), r)
	if err != nil {
		return err
	}
	_, err = tx.ExecContext(ctx, `
		UPDATE deliveries SET state = 'dropped', ended_at = $2 WHERE ended_at = 0 AND id IN (SELECT id FROM deliveries d
			WHERE incident_id = $1 AND (notice = 'reminder' OR state = 'silenced' OR state = 'waiting' AND joined = '' OR`+openingHeld+`))`, x.ID, micros(now))
	if err != nil {
		return err
	}
	err = s.tellTwins(ctx, tx, x.Incident, Subject.unresolved, now, "Its twin, incident %d (%s), is resolved. This one is not.", x.ID, x.Kind)
	if err != nil {
		return err
	}
	detail := map[string]string{"resolution": string(r), "verified": strconv.FormatBool(x.Verified)}
	return s.update(ctx, tx, x, NoticeResolved, x.event(canary.Resolved, actor, text, detail, now))
}
