package store

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"crosstalk/canary"
	"crosstalk/canary/marker"
)

// SearchLimit is the most rows that one search looks at, so that its cost does
// not grow with the history.
const SearchLimit = 4000

// periodLimit takes its place in a search with a start time, which must find all
// that a box of the heat map counts.
const periodLimit = 100_000

// longestWait is more than a probe can wait between being stored and being sent.
const longestWait = day

// longBandLow is the least band_low in the index probes_long.
const longBandLow = 2048

// ProbeSearch selects probes. A zero field selects all.
type ProbeSearch struct {
	Target, Tenant       string
	Scenario             canary.Scenario
	Verdict              canary.Verdict
	Status               canary.Status
	RoundID              int64
	Band                 canary.Band
	MinTokens, MaxTokens int
	RequestID            string
	// Within and Past select the probes on one side of the window.
	Within, Past bool
	// From and Until bound when a probe was sent, or else stored. Until is not included.
	From, Until time.Time
	// Before starts the search at the ids just below it.
	Before marker.ID
	// Limit is the most probes to return. It must be positive.
	Limit int
}

// ProbePage is a search's result, newest first.
type ProbePage struct {
	Probes []canary.Probe
	// Next is the Before that continues the search, or zero at the end of the history.
	Next marker.ID
	// StoppedAt is set if the page is short because the search met SearchLimit. It
	// is when the oldest probe looked at was created.
	StoppedAt time.Time
}

// SearchProbes returns one page of probes. It walks the one index that suits the
// search best, for at most SearchLimit rows, and applies the other conditions to those.
func (s *Store) SearchProbes(ctx context.Context, q ProbeSearch) (ProbePage, error) {
	page, err := s.searchProbes(ctx, q)
	if err != nil {
		return page, fmt.Errorf("search probes: %w", err)
	}
	return page, nil
}

func (s *Store) searchProbes(ctx context.Context, q ProbeSearch) (page ProbePage, err error) {
	if q.Before == 0 {
		q.Before = math.MaxInt64
	}
	if !q.Until.IsZero() {
		first, err := s.firstProbeFrom(ctx, q.Until)
		if err != nil {
			return page, err
		}
		q.Before = min(q.Before, first)
	}
	floor, most := marker.ID(0), SearchLimit
	if !q.From.IsZero() {
		if floor, err = s.firstProbeFrom(ctx, q.From.Add(-longestWait)); err != nil {
			return page, err
		}
		most = periodLimit
	}
	var where conjunction
	walk := q.takeIndex(&where.bindings, floor)
	walkArgs := slices.Clone(where.bindings)
	q.filter(where.and)
	conditions, args := where.text, where.bindings
	matches := fmt.Sprintf(`SELECT id FROM (%s LIMIT %d) walk`, walk, q.Limit+1)
	if conditions != "" {
		// Unlike a join, a scalar subquery is always a look-up by key, and never a scan.
		matches = fmt.Sprintf(`SELECT id FROM (SELECT id FROM (%[1]s LIMIT %[2]d) walk ORDER BY id DESC LIMIT %[2]d) walk
			WHERE (SELECT TRUE %[3]s FROM %[4]s WHERE p.id = walk.id) ORDER BY id DESC LIMIT %[5]d`,
			walk, most, conditions, probeTables, q.Limit+1)
	}
	page.Probes, err = queryAll(ctx, s.read, scanProbe,
		`SELECT `+probeColumns+` FROM `+probeTables+` WHERE p.id IN (`+matches+`) ORDER BY p.id DESC`, args...)
	switch {
	case err != nil:
		return page, err
	case len(page.Probes) > q.Limit:
		page.Probes = page.Probes[:q.Limit]
		page.Next = page.Probes[q.Limit-1].ID
		return page, nil
	case conditions == "":
		return page, nil
	}
	page.StoppedAt, err = queryOne(ctx, s.read, func(row scanner) (at time.Time, err error) {
		err = row.Scan(&page.Next, timeColumn{&at})
		return at, err
	}, fmt.Sprintf(`SELECT id, created_at FROM probes WHERE id = (%s LIMIT 1 OFFSET %d)`, walk, most-1), walkArgs...)
	if errors.Is(err, ErrNotFound) {
		err = nil
	}
	return page, err
}

// takeIndex returns a query for ids, newest first down to floor, that follows one index, and
// clears the fields of q that this takes care of.
//
// Postgres, given "target = $1 ORDER BY id", may walk the primary key instead and
// read every probe newer than the target's last. A range on the leading column
// leaves it no such choice.
func (q *ProbeSearch) takeIndex(args *bindings, floor marker.ID) string {
	walk := func(table, id, partial, lead string, value any) string {
		v := args.bind(value)
		return fmt.Sprintf(`SELECT %[2]s AS id FROM %[1]s WHERE %[3]s (%[4]s, %[2]s) >= (%[5]s, %[7]s) AND (%[4]s, %[2]s) < (%[5]s, %[6]s)
			ORDER BY %[4]s DESC, %[2]s DESC`, table, id, partial, lead, v, args.bind(int64(q.Before)), args.bind(int64(floor)))
	}
	asked := *q
	switch {
	case q.RequestID != "":
		q.RequestID = ""
		return walk("outcomes", "probe_id", "request_id <> '' AND", "request_id", asked.RequestID)
	case q.RoundID != 0:
		q.RoundID = 0
		return walk("probes", "id", "", "round_id", asked.RoundID)
	case q.Target != "" && q.Band.Low >= longBandLow:
		q.Target = ""
		return walk("probes", "id", fmt.Sprintf("band_low >= %d AND target = %s AND", longBandLow, args.bind(asked.Target)), "band_low", q.Band.Low)
	case q.Verdict == canary.Leak, q.Target == "" && (q.Verdict == canary.Suspect || q.Verdict == canary.Blind):
		q.Verdict = ""
		return walk("outcomes", "probe_id", "verdict <> 'pass' AND verdict <> '' AND", "verdict", string(asked.Verdict))
	case q.Target != "":
		q.Target = ""
		return walk("probes", "id", "", "target", asked.Target)
	default:
		return `SELECT id FROM probes WHERE id < ` + args.bind(int64(q.Before)) + ` AND id >= ` + args.bind(int64(floor)) + ` ORDER BY id DESC`
	}
}

// filter gives and a test for each field of q.
func (q ProbeSearch) filter(and func(set bool, test string, value any)) {
	const sentAt = "coalesce(nullif(o.sent_at, 0), p.created_at)"
	and(q.RoundID != 0, "p.round_id =", q.RoundID)
	and(!q.From.IsZero(), sentAt+" >=", micros(q.From))
	and(!q.Until.IsZero(), sentAt+" <", micros(q.Until))
	and(q.Past || q.Within, "(p.band_high = 0 AND p.band_low > 0) =", q.Past)
	and(q.Target != "", "p.target =", q.Target)
	and(q.Verdict != "", "o.verdict =", string(q.Verdict))
	and(q.Tenant != "", "p.tenant =", q.Tenant)
	and(q.Scenario != "", "p.scenario =", string(q.Scenario))
	and(q.Status != "", "o.status =", string(q.Status))
	and(q.Band != canary.Band{}, "p.band_low =", q.Band.Low)
	and(q.MinTokens > 0, "p.tokens >=", q.MinTokens)
	and(q.MaxTokens > 0, "p.tokens <=", q.MaxTokens)
}

// firstProbeFrom returns an id above those of the probes created before t. Ids
// ascend with time, so bisecting on them spares an index.
func (s *Store) firstProbeFrom(ctx context.Context, t time.Time) (marker.ID, error) {
	high, err := queryOne(ctx, s.read, scanValue[marker.ID], `SELECT coalesce(max(id), 0) + 1 FROM probes`)
	for low := marker.ID(0); low < high && err == nil; {
		middle := low + (high-low)/2
		var created int64
		created, err = queryOne(ctx, s.read, scanValue[int64], `SELECT created_at FROM probes WHERE id >= $1 ORDER BY id LIMIT 1`, middle)
		if created < micros(t) {
			low = middle + 1
		} else {
			high = middle
		}
	}
	return high, err
}

// ReplyStored reports whether there is reply text to reveal for a probe.
func (s *Store) ReplyStored(ctx context.Context, id marker.ID) (bool, error) {
	n, err := queryOne(ctx, s.read, scanValue[int], `SELECT count(*) FROM replies WHERE probe_id = $1`, id)
	if err != nil {
		return false, fmt.Errorf("look for the reply to probe %d: %w", id, err)
	}
	return n > 0, nil
}
