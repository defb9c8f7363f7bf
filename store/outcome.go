package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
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
func (s *Store) Record(ctx context.Context, b Batch, now time.Time) (err error) {
	if len(b.Findings) == 0 && b.RetryAt.IsZero() {
		err = s.recordings.do(ctx, s, &b, s.recordOutcomes)
	} else {
		// These take the target's lock, and a finding waits for nobody.
		err = s.inTx(ctx, func(tx *sql.Tx) error {
			if err := s.recordFindings(ctx, tx, b, now); err != nil {
				return err
			}
			if !b.RetryAt.IsZero() {
				if err := s.stayAway(ctx, tx, b.Round.Target, b.RetryAt, now); err != nil {
					return err
				}
			}
			return s.recordOutcomes(ctx, tx, []*Batch{&b})
		})
	}
	if err != nil {
		return fmt.Errorf("record results of round %d: %w", b.Round.ID, err)
	}
	return nil
}

// recordOutcomes stores what is not stored yet, corrects the spend by it, and releases permits.
func (s *Store) recordOutcomes(ctx context.Context, tx *sql.Tx, batches []*Batch) error {
	var probes []*Ended
	var released [][]any
	accounts := map[*Ended]canary.Account{}
	for _, b := range batches {
		for i := range b.Probes {
			probes, accounts[&b.Probes[i]] = append(probes, &b.Probes[i]), b.Account
		}
		if b.Release {
			released = append(released, []any{b.Round.ID})
		}
	}
	stored, err := s.insertOutcomes(ctx, tx, probes)
	if err != nil {
		return err
	}
	correction := spending{}
	for _, e := range stored {
		if e.Refund != (canary.Spend{}) {
			correction.add(targetDay{e.Probe.Target, dayOf(e.Probe.CreatedAt)}, accounts[e], canary.Spend{}.Minus(e.Refund))
		}
	}
	if err := s.addSpending(ctx, tx, correction); err != nil {
		return err
	}
	return s.overRows(ctx, tx, `v_id`, released, `UPDATE leases SET permits = 0 FROM v WHERE round_id = v_id`, nil)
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
func (s *Store) insertOutcomes(ctx context.Context, tx *sql.Tx, probes []*Ended) ([]*Ended, error) {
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
	inserted := make(map[marker.ID]bool, len(ids))
	for _, id := range ids {
		inserted[marker.ID(id)] = true
	}
	stored, byTarget := make([]*Ended, 0, len(ids)), map[string][]int64{}
	for _, e := range probes {
		fresh := inserted[e.Probe.ID]
		if delete(inserted, e.Probe.ID); fresh {
			stored, byTarget[e.Probe.Target] = append(stored, e), append(byTarget[e.Probe.Target], int64(e.Probe.ID))
		}
		// A probe given up as lost may turn up late. If it leaked, its text is evidence.
		if e.Sealed != nil && (fresh || e.Probe.Outcome.Verdict == canary.Leak) {
			replies = append(replies, []any{int64(e.Probe.ID), e.Sealed})
		}
	}
	if _, err := s.insertRows(ctx, tx, `INSERT INTO replies (probe_id, sealed)`, replies, `ON CONFLICT DO NOTHING`); err != nil {
		return nil, err
	}
	if err := s.addToRollups(ctx, tx, stored); err != nil {
		return nil, err
	}
	return stored, s.enterAll(ctx, tx, probeRecord, byTarget)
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
