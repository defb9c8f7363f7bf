package store

import (
	"context"
	"database/sql"
	"fmt"
	"slices"

	"crosstalk/canary"
	"crosstalk/canary/marker"
)

// OwnMarker, as an intent's MarkerID, asks for a marker of the probe's own. The
// store replaces it with the id that it assigns.
const OwnMarker marker.ID = -1

// The values of probes.marker_of that name no other probe.
const (
	markerOfItself = 0
	markerOfNobody = -1
)

// insertIntents stores intents and gives each its id.
func (s *Store) insertIntents(ctx context.Context, tx *sql.Tx, intents []canary.Intent) error {
	// A resend needs the id of the intent whose marker it keeps, so it goes in after that one.
	for done, next := 0, 0; done < len(intents); done = next {
		for ; next < len(intents) && (intents[next].Resends <= 0 || next-intents[next].Resends < done); next++ {
			if back := intents[next].Resends; 0 < back && back <= next {
				intents[next].MarkerID = intents[next-back].MarkerID
			}
		}
		if err := s.insertIntentRows(ctx, tx, intents[done:next]); err != nil {
			return err
		}
	}
	return nil
}

func (s *Store) insertIntentRows(ctx context.Context, tx *sql.Tx, intents []canary.Intent) error {
	rows := make([][]any, len(intents))
	for i, in := range intents {
		markerOf := int64(in.MarkerID)
		switch in.MarkerID {
		case OwnMarker:
			markerOf = markerOfItself
		case 0:
			markerOf = markerOfNobody
		}
		rows[i] = []any{
			in.RoundID, micros(in.CreatedAt), markerOf, int64(in.Tokens), int64(in.Band.Low), int64(in.Band.High), in.Target, in.Tenant,
			string(in.Scenario), string(in.Purpose), in.Pinned, jsonText(in.Prompt), jsonText(in.Delivery),
		}
	}
	ids, err := s.insertRows(ctx, tx, `INSERT INTO probes (round_id, created_at, marker_of, tokens, band_low, band_high,
		target, tenant, scenario, purpose, pinned, prompt, delivery)`, rows, `RETURNING id`)
	if err != nil {
		return err
	}
	slices.Sort(ids) // Ids ascend in the order of the rows; RETURNING promises no order.
	for i, id := range ids {
		if intents[i].ID = marker.ID(id); intents[i].MarkerID == OwnMarker {
			intents[i].MarkerID = marker.ID(id)
		}
	}
	return nil
}

const (
	probeTables  = `probes p LEFT JOIN outcomes o ON o.probe_id = p.id`
	probeColumns = `p.id, p.round_id, p.created_at, p.marker_of, p.tokens, p.band_low, p.band_high, p.target, p.tenant,
		p.scenario, p.purpose, p.pinned, p.prompt, p.delivery, o.sent_at, o.uploaded, o.first_token, o.duration,
		coalesce(o.prompt_tokens, 0), coalesce(o.reply_tokens, 0), o.cached_tokens, coalesce(o.http_status, 0),
		coalesce(o.head, FALSE), coalesce(o.tail, FALSE), coalesce(o.caught, FALSE), coalesce(o.status, ''),
		coalesce(o.verdict, ''), coalesce(o.answer, ''), coalesce(o.code, ''), coalesce(o.finish, ''),
		coalesce(o.request_id, ''), coalesce(o.reply_id, ''), coalesce(o.backend, ''), o.digest, coalesce(o.mark, '')`
)

func scanProbe(row scanner) (canary.Probe, error) {
	var p canary.Probe
	o := &p.Outcome
	err := row.Scan(&p.ID, &p.RoundID, timeColumn{&p.CreatedAt}, &p.MarkerID, &p.Tokens, &p.Band.Low, &p.Band.High, &p.Target, &p.Tenant,
		&p.Scenario, &p.Purpose, &p.Pinned, jsonColumn{&p.Prompt}, jsonColumn{&p.Delivery},
		timeColumn{&o.SentAt}, durationColumn{&o.Uploaded}, durationColumn{&o.FirstToken}, durationColumn{&o.Duration},
		&o.Usage.Prompt, &o.Usage.Reply, &o.Usage.Cached, &o.HTTPStatus, &o.Head, &o.Tail, &o.Caught, &o.Status,
		&o.Verdict, &o.Answer, &o.Code, &o.Finish, &o.RequestID, &o.ReplyID, &o.Backend, &o.Digest, &o.Mark)
	switch p.MarkerID {
	case markerOfItself:
		p.MarkerID = p.ID
	case markerOfNobody:
		p.MarkerID = 0
	}
	return p, err
}

// Probe returns one probe, with the spelling of its marker in its prompt.
func (s *Store) Probe(ctx context.Context, id marker.ID) (canary.Probe, error) {
	p, err := queryOne(ctx, s.read, scanProbe, `SELECT `+probeColumns+` FROM `+probeTables+` WHERE p.id = $1`, id)
	if err != nil {
		return p, fmt.Errorf("read probe %d: %w", id, err)
	}
	if p.MarkerID != 0 {
		p.Prompt.Marker = s.markerKey.Spell(p.MarkerID)
	}
	return p, nil
}

// Donor names the probe that first sent a marker. It returns ErrNotFound for a
// marker that was never sent, and only the id for one whose row has expired.
func (s *Store) Donor(ctx context.Context, id marker.ID) (canary.Donor, error) {
	d := canary.Donor{ProbeID: id}
	var markerOf, newest sql.NullInt64
	var status canary.Status
	err := s.read.QueryRowContext(ctx, `
		SELECT newest.id, p.marker_of, coalesce(p.target, ''), coalesce(p.tenant, ''), p.created_at, coalesce(o.status, '')
		FROM (SELECT max(id) AS id FROM probes) newest
		LEFT JOIN probes p ON p.id = $1 LEFT JOIN outcomes o ON o.probe_id = p.id`, id).
		Scan(&newest, &markerOf, &d.Target, &d.Tenant, timeColumn{&d.At}, &status)
	switch {
	case err != nil:
		return d, fmt.Errorf("look up the donor of marker %d: %w", id, err)
	case int64(id) > newest.Int64, markerOf.Int64 != markerOfItself, status == canary.Unsent:
		return d, ErrNotFound
	default:
		return d, nil
	}
}

// LatestProbeIDs returns the ids of the n latest probes up to last, oldest first. Ids
// have gaps, after a restore above all.
func (s *Store) LatestProbeIDs(ctx context.Context, last marker.ID, n int) ([]marker.ID, error) {
	ids, err := queryAll(ctx, s.read, scanValue[marker.ID], `SELECT id FROM probes WHERE id <= $1 ORDER BY id DESC LIMIT $2`, last, n)
	if err != nil {
		return nil, fmt.Errorf("list the latest probes: %w", err)
	}
	slices.Reverse(ids)
	return ids, nil
}
