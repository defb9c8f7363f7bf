package store

import (
	"cmp"
	"context"
	"database/sql"
	"slices"
	"strconv"
	"time"

	"crosstalk/canary"
)

// Silence mutes alerts for a time, and never stops recording. One that starts in
// the future is a maintenance window. What is still unresolved when it ends is
// sent then.
type Silence struct {
	ID int64 `json:"id"`
	// An incident must match Target, Kind and all of Labels. Empty ones match any.
	Target string            `json:"target,omitempty"`
	Kind   canary.Kind       `json:"kind,omitempty"`
	Labels map[string]string `json:"labels,omitempty"`
	From   time.Time         `json:"from"`
	Until  time.Time         `json:"until"`
	Author string            `json:"author"`
	Reason string            `json:"reason"`
}

const longestSilence = 90 * 24 * time.Hour

func (m Silence) check() error {
	err := cmp.Or(checkActor(m.Author), checkGiven("reason", m.Reason, longestText), checkLength("set of labels", jsonText(m.Labels), longestText))
	if err == nil && m.Kind != "" {
		err = CheckKind(m.Kind)
	}
	for name, value := range m.Labels {
		// An empty value would match every target that lacks the label.
		err = cmp.Or(err, checkGiven("label's name", name, longestName), checkGiven("label's value", value, longestName))
	}
	switch {
	case err != nil:
		return err
	case !m.Until.After(m.From):
		return invalidf("the silence must end in the future, and after it starts")
	case m.Until.Sub(m.From) > longestSilence:
		return invalidf("a silence lasts at most 90 days; give an earlier end")
	}
	return nil
}

// AddSilence stores a silence and returns it with its id. A From that is zero or
// past becomes now.
func (s *Store) AddSilence(ctx context.Context, m Silence, now time.Time) (Silence, error) {
	if m.From.Before(now) {
		m.From = now
	}
	m.From, m.Until = m.From.UTC().Truncate(time.Microsecond), m.Until.UTC().Truncate(time.Microsecond)
	m.Target, m.Author, m.Reason = cleanText(m.Target), cleanText(m.Author), cleanText(m.Reason)
	if err := m.check(); err != nil {
		return Silence{}, err
	}
	err := s.inTx(ctx, func(tx *sql.Tx) error {
		known, err := queryOne(ctx, tx, scanValue[int], `SELECT count(*) FROM targets WHERE name = $1`, m.Target)
		if err != nil {
			return err
		} else if m.Target != "" && known == 0 {
			return unknownTarget(m.Target)
		}
		m.ID, err = queryOne(ctx, tx, scanValue[int64], `
			INSERT INTO silences (target, kind, labels, starts_at, ends_at, author, reason) VALUES (`+placeholders(1, 7)+`) RETURNING id`,
			m.Target, m.Kind, jsonText(m.Labels), micros(m.From), micros(m.Until), m.Author, m.Reason)
		if err != nil {
			return err
		}
		detail := map[string]string{"silence_id": strconv.FormatInt(m.ID, 10), "from": detailTime(m.From), "until": detailTime(m.Until)}
		if m.Kind != "" {
			detail["kind"] = string(m.Kind)
		}
		if len(m.Labels) > 0 {
			detail["labels"] = jsonText(m.Labels)
		}
		_, err = s.insertEvent(ctx, tx, canary.Event{At: now, Type: canary.Silenced, Target: m.Target, Actor: m.Author, Text: m.Reason, Detail: detail})
		if err != nil {
			return err
		}
		return s.tellTwinsOfSilence(ctx, tx, m, now)
	})
	return m, describe(err, "add a silence")
}

// EndSilence ends a silence early, or calls off a maintenance window.
func (s *Store) EndSilence(ctx context.Context, id int64, actor string, now time.Time) error {
	if err := checkActor(actor); err != nil {
		return err
	}
	err := s.inTx(ctx, func(tx *sql.Tx) error {
		target, err := queryOne(ctx, tx, scanValue[string], `SELECT target FROM silences WHERE id = $1`, id)
		if err != nil {
			return err
		}
		if ok, err := changed(ctx, tx, `UPDATE silences SET ends_at = $2 WHERE id = $1 AND ends_at > $2`, id, micros(now)); err != nil {
			return err
		} else if !ok {
			return invalidf("silence %d has already ended", id)
		}
		_, err = s.insertEvent(ctx, tx, canary.Event{
			At: now, Type: canary.SilenceEnded, Target: target, Actor: actor, Detail: map[string]string{"silence_id": strconv.FormatInt(id, 10)},
		})
		return err
	})
	return describe(err, "end silence %d", id)
}

// Silences lists those in force or yet to start, in order of their start.
func (s *Store) Silences(ctx context.Context, now time.Time) ([]Silence, error) {
	all, err := readSilences(ctx, s.read, now)
	return all, describe(err, "list silences")
}

type silenceList []Silence

func readSilences(ctx context.Context, q querier, now time.Time) (silenceList, error) {
	return queryAll(ctx, q, func(row scanner) (m Silence, err error) {
		err = row.Scan(&m.ID, &m.Target, &m.Kind, jsonColumn{&m.Labels}, timeColumn{&m.From}, timeColumn{&m.Until}, &m.Author, &m.Reason)
		return m, err
	}, `SELECT id, target, kind, labels, starts_at, ends_at, author, reason FROM silences WHERE ends_at > $1 ORDER BY starts_at, id`, micros(now))
}

// mute reports whether that notice about x must wait. An acknowledgement or a
// resolution never does, or a page already sent would keep ringing.
func (l silenceList) mute(x Subject, notice Notice, now time.Time) bool {
	return notice != NoticeAcknowledged && x.ResolvedAt.IsZero() && slices.ContainsFunc(l, func(m Silence) bool {
		return !now.Before(m.From) && m.coversIncident(x)
	})
}

func (m Silence) coversIncident(x Subject) bool {
	return m.Covers(x.Target, x.Labels) && (m.Kind == "" || m.Kind == x.Kind || m.mutesTwin(x))
}
