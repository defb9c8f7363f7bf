package store

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"

	"crosstalk/evidence/ledger"
)

// amongIDs returns a condition that an id is one of ids, and its argument, $1.
func (s *Store) amongIDs(ids []int64) (condition string, arg any) {
	if s.postgres {
		return `= ANY($1)`, ids
	}
	return `IN (SELECT value FROM json_each($1))`, jsonText(ids)
}

// recordQueries select the rows of each kind, given a condition on the id. They
// name their columns themselves, because what is hashed must never change.
var recordQueries = map[ledger.Kind]string{
	roundRecord: `SELECT id, target, slot, kind, scenario, state, verdict, reason, probes, started_at, ended_at, snapshot_id
		FROM rounds WHERE id `,
	probeRecord: `SELECT p.id, p.target, p.created_at, p.round_id, p.tenant, p.scenario, p.purpose,
			CASE p.marker_of WHEN 0 THEN p.id WHEN -1 THEN 0 ELSE p.marker_of END, p.tokens, p.band_low, p.band_high,
			p.pinned, p.prompt, p.delivery, o.status, o.verdict, o.answer, o.head, o.tail, o.caught, o.http_status, o.code,
			o.finish, o.request_id, o.reply_id, o.backend, o.prompt_tokens, o.reply_tokens, o.cached_tokens, o.sent_at,
			o.uploaded, o.first_token, o.duration, o.digest
		FROM probes p JOIN outcomes o ON o.probe_id = p.id WHERE p.id `,
	findingRecord: `SELECT id, target, at, kind, incident_id, round_id, scenario, band_low, band_high, summary, probe_id, tenant,
			tokens, request_id, backend, donor_id, donor_target, donor_tenant, donor_at
		FROM findings WHERE id `,
	eventRecord: `SELECT id, target, at, type, incident_id, actor, text, detail FROM events WHERE id `,
}

func scanRecord(row scanner, record ledger.Record) error {
	at := func(t *ledger.Time) *int64 { return (*int64)(t) }
	text := func(j *ledger.JSON) *string { return (*string)(j) }
	switch r := record.(type) {
	case *ledger.Round:
		return row.Scan(&r.ID, &r.Target, at(&r.At), &r.Kind, &r.Scenario, &r.State, &r.Verdict, &r.Reason, &r.Probes,
			at(&r.StartedAt), at(&r.EndedAt), &r.SnapshotID)
	case *ledger.Probe:
		var digest []byte
		err := row.Scan(&r.ID, &r.Target, at(&r.At), &r.RoundID, &r.Tenant, &r.Scenario, &r.Purpose,
			&r.MarkerID, &r.Tokens, &r.BandLow, &r.BandHigh,
			&r.Pinned, text(&r.Prompt), text(&r.Delivery), &r.Status, &r.Verdict, &r.Answer, &r.Head, &r.Tail, &r.Caught, &r.HTTPStatus, &r.Code,
			&r.Finish, &r.RequestID, &r.ReplyID, &r.Backend, &r.PromptTokens, &r.ReplyTokens, &r.CachedTokens, at(&r.SentAt),
			&r.Uploaded, &r.FirstToken, &r.Duration, &digest)
		r.Digest = hex.EncodeToString(digest)
		return err
	case *ledger.Finding:
		return row.Scan(&r.ID, &r.Target, at(&r.At), &r.Kind, &r.IncidentID, &r.RoundID, &r.Scenario, &r.BandLow, &r.BandHigh, &r.Summary,
			&r.ProbeID, &r.Tenant, &r.Tokens, &r.RequestID, &r.Backend, &r.DonorID, &r.DonorTarget, &r.DonorTenant, at(&r.DonorAt))
	case *ledger.Event:
		err := row.Scan(&r.ID, &r.Target, at(&r.At), &r.Type, &r.IncidentID, &r.Actor, &r.Text, text(&r.Detail))
		r.SnapshotID = r.Get("snapshot_id")
		return err
	default:
		return errors.New("no such kind of record")
	}
}

// recordReader reads rows as the ledger's records.
type recordReader struct {
	s *Store
	q querier
	// configHashes holds each snapshot's by its id; "" for one that is gone.
	configHashes map[string]string
}

func (s *Store) newRecordReader(q querier) *recordReader {
	return &recordReader{s: s, q: q, configHashes: map[string]string{}}
}

// read returns those of the records whose rows are there.
func (r *recordReader) read(ctx context.Context, refs []ledger.Ref) (map[ledger.Ref]ledger.Record, error) {
	byKind := map[ledger.Kind][]int64{}
	for _, ref := range refs {
		byKind[ref.Kind] = append(byKind[ref.Kind], ref.ID)
	}
	records := make(map[ledger.Ref]ledger.Record, len(refs))
	var configs []*ledger.Config
	for kind, ids := range byKind {
		among, arg := r.s.amongIDs(ids)
		err := eachRow(ctx, r.q, func(row scanner) error {
			// SQLite lets a column be given a value of any type. Such a row counts as gone.
			if record := kind.New(); scanRecord(row, record) == nil {
				records[record.Ref()] = record
				if c := ledger.ConfigOf(record); c != nil && c.SnapshotID != "" {
					configs = append(configs, c)
				}
			}
			return nil
		}, recordQueries[kind]+among, arg)
		if err != nil {
			return nil, err
		}
	}
	for _, c := range configs {
		if _, known := r.configHashes[c.SnapshotID]; !known {
			body, err := snapshotText(ctx, r.q, c.SnapshotID)
			if err != nil && !errors.Is(err, ErrAltered) {
				return nil, err
			}
			if r.configHashes[c.SnapshotID] = ""; err == nil {
				sum := sha256.Sum256([]byte(body))
				r.configHashes[c.SnapshotID] = hex.EncodeToString(sum[:])
			}
		}
		c.ConfigHash = r.configHashes[c.SnapshotID]
	}
	return records, ctx.Err()
}

// SnapshotText returns a config snapshot exactly as it was stored.
func (s *Store) SnapshotText(ctx context.Context, id string) (string, error) {
	return snapshotText(ctx, s.read, id)
}

func snapshotText(ctx context.Context, q querier, id string) (string, error) {
	body, err := queryOne(ctx, q, scanValue[string], `SELECT body FROM snapshots WHERE id = $1`, id)
	switch {
	case errors.Is(err, ErrNotFound):
		return "", alteredf("config snapshot %q was deleted", id)
	case err == nil && snapshotID(body) != id:
		return "", alteredf("config snapshot %q was edited", id)
	default:
		return body, err
	}
}
