package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"crosstalk/canary"
	"crosstalk/canary/marker"
)

// Ended is a judged probe, ready to be stored.
type Ended struct {
	Probe canary.Probe `json:"probe"`
	// Sealed is its reply text, from Seal.
	Sealed []byte `json:"sealed,omitempty"`
	// Refund is what was reserved for it, less what it cost.
	Refund canary.Spend `json:"refund"`
}

// Batch is a part of a round's results. It holds reply text only in sealed form.
type Batch struct {
	Round    canary.Round     `json:"round"`
	Account  canary.Account   `json:"account"`
	Probes   []Ended          `json:"probes,omitempty"`
	Findings []canary.Finding `json:"findings,omitempty"`
	// RetryAt is when the endpoint asked us to come back, if it did.
	RetryAt time.Time `json:"retry_at,omitzero"`
	// Release gives back the round's permits.
	Release bool `json:"release,omitempty"`
}

// Seal compresses and seals a probe's reply text, and sets its digest. A reply
// without text gives nil.
func (s *Store) Seal(p *canary.Probe, text canary.ReplyText) (sealed []byte) {
	if text.Answer == "" && len(text.Fields) == 0 {
		return nil
	}
	sealed, p.Outcome.Digest = s.sealer.Seal(int64(p.ID), []byte(jsonText(text)))
	return sealed
}

// Record commits outcomes, findings, their incidents and pending alerts
// together. Repeating it changes nothing, so retrying after a lost connection is
// safe. The findings of a check join no incident.
func (s *Store) Record(ctx context.Context, b Batch, now time.Time) error {
	err := s.inTx(ctx, func(tx *sql.Tx) error {
		if err := s.recordFindings(ctx, tx, b, now); err != nil {
			return err
		}
		if !b.RetryAt.IsZero() {
			if err := s.stayAway(ctx, tx, b.Round.Target, b.RetryAt, now); err != nil {
				return err
			}
		}
		stored, err := s.insertOutcomes(ctx, tx, b.Round.Target, b.Probes)
		if err != nil {
			return err
		}
		var correction canary.Spend
		for _, e := range stored {
			correction = correction.Minus(e.Refund)
		}
		if correction != (canary.Spend{}) {
			// The probes of a batch were admitted together, so on one day.
			if err := addSpend(ctx, tx, b.Round.Target, b.Account, stored[0].Probe.CreatedAt, correction); err != nil {
				return err
			}
		}
		if b.Release {
			_, err = tx.ExecContext(ctx, `UPDATE leases SET permits = 0 WHERE round_id = $1`, b.Round.ID)
		}
		return err
	})
	if err != nil {
		return fmt.Errorf("record results of round %d: %w", b.Round.ID, err)
	}
	return nil
}

// Knows reports whether this database knows b's round and probes. One that was
// restored from an earlier backup may not, and will give their ids to others.
func (s *Store) Knows(ctx context.Context, b Batch) (bool, error) {
	query := `SELECT count(*) FROM rounds WHERE id = $1 AND target = $2 AND started_at = $3`
	args := []any{b.Round.ID, b.Round.Target, micros(b.Round.StartedAt)}
	if len(b.Probes) > 0 { // They were admitted together, so one speaks for all.
		p := b.Probes[0].Probe
		query += ` AND EXISTS (SELECT 1 FROM probes WHERE id = $4 AND round_id = $1 AND created_at = $5)`
		args = append(args, p.ID, micros(p.CreatedAt))
	}
	n, err := queryOne(ctx, s.read, scanValue[int], query, args...)
	if err != nil {
		return false, fmt.Errorf("look up round %d: %w", b.Round.ID, err)
	}
	return n > 0, nil
}

func (s *Store) recordFindings(ctx context.Context, tx *sql.Tx, b Batch, now time.Time) error {
	if len(b.Findings) > 0 && b.Round.Kind != canary.CheckRound {
		return s.changeState(ctx, tx, b.Round.Target, now, func(state *canary.State) error {
			// A repeated write must not bring back what a person has resolved since.
			var fresh []canary.Finding
			for _, f := range b.Findings {
				if stored, err := findingStored(ctx, tx, f); err != nil {
					return err
				} else if !stored {
					fresh = append(fresh, f)
				}
			}
			return s.noteFindings(ctx, tx, state, fresh, now)
		})
	}
	for _, f := range b.Findings {
		if err := s.insertFinding(ctx, tx, f, time.Time{}, now); err != nil {
			return err
		}
	}
	return nil
}

// insertOutcomes stores outcomes, with their replies, rollups and ledger entries,
// and returns the probes that did not have one already.
func (s *Store) insertOutcomes(ctx context.Context, tx *sql.Tx, target string, probes []Ended) ([]Ended, error) {
	var outcomes, replies [][]any
	for _, e := range probes {
		o, id := e.Probe.Outcome, int64(e.Probe.ID)
		outcomes = append(outcomes, []any{
			id, micros(o.SentAt), o.Uploaded.Microseconds(), o.FirstToken.Microseconds(), o.Duration.Microseconds(),
			int64(o.Usage.Prompt), int64(o.Usage.Reply), o.Usage.Cached, int64(o.HTTPStatus), o.Head, o.Tail, o.Caught,
			string(o.Status), string(o.Verdict), string(o.Answer), cleanText(o.Code), cleanText(o.Finish),
			cleanText(o.RequestID), cleanText(o.ReplyID), cleanText(o.Backend), o.Digest, string(o.Mark),
		})
	}
	ids, err := s.insertRows(ctx, tx, `INSERT INTO outcomes (probe_id, sent_at, uploaded, first_token, duration, prompt_tokens,
		reply_tokens, cached_tokens, http_status, head, tail, caught, status, verdict, answer, code, finish, request_id,
		reply_id, backend, digest, mark)`, outcomes, `ON CONFLICT DO NOTHING RETURNING probe_id`)
	if err != nil {
		return nil, err
	}
	slices.Sort(ids)
	stored := make([]Ended, 0, len(ids))
	for _, e := range probes {
		_, fresh := slices.BinarySearch(ids, int64(e.Probe.ID))
		if fresh {
			stored = append(stored, e)
		}
		// A probe given up as lost may turn up late. If it leaked, its text is evidence.
		if e.Sealed != nil && (fresh || e.Probe.Outcome.Verdict == canary.Leak) {
			replies = append(replies, []any{int64(e.Probe.ID), e.Sealed})
		}
	}
	if _, err := s.insertRows(ctx, tx, `INSERT INTO replies (probe_id, sealed)`, replies, `ON CONFLICT DO NOTHING`); err != nil {
		return nil, err
	}
	if err := s.addToRollups(ctx, tx, target, stored); err != nil {
		return nil, err
	}
	return stored, s.enter(ctx, tx, target, probeRecord, ids...)
}

// Reveal unseals a probe's reply text, and records who asked. The text may be a
// stranger's private data. It returns ErrNotFound if none is stored.
func (s *Store) Reveal(ctx context.Context, id marker.ID, actor, reason string, now time.Time) (canary.ReplyText, error) {
	var text canary.ReplyText
	err := s.inTx(ctx, func(tx *sql.Tx) error {
		e := canary.Event{At: now, Type: canary.Revealed, Actor: actor, Text: reason, Detail: map[string]string{"probe_id": fmt.Sprint(id)}}
		var sealed []byte
		_, err := queryOne(ctx, tx, func(row scanner) (struct{}, error) { return struct{}{}, row.Scan(&sealed, &e.Target, &e.IncidentID) }, `
			SELECT r.sealed, p.target, coalesce((SELECT min(incident_id) FROM findings WHERE probe_id = p.id AND incident_id > 0), 0)
			FROM replies r JOIN probes p ON p.id = r.probe_id WHERE p.id = $1`, id)
		if errors.Is(err, ErrNotFound) {
			return fmt.Errorf("%w: its text was erased, has expired or never came", err)
		} else if err != nil {
			return err
		}
		plain, _, err := s.sealer.Open(int64(id), sealed)
		if err != nil {
			return err
		}
		if err := json.Unmarshal(plain, &text); err != nil {
			return err
		}
		_, err = s.insertEvent(ctx, tx, e)
		return err
	})
	if err != nil {
		return canary.ReplyText{}, fmt.Errorf("reveal the reply to probe %d: %w", id, err)
	}
	return text, nil
}
