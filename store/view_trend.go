package store

import (
	"context"
	"fmt"
	"time"

	"crosstalk/canary"
)

// Sums adds up the outcomes of some probes.
type Sums struct {
	// Probes also counts those without a verdict, such as controls.
	Probes       int64 `json:"probes"`
	Leak         int64 `json:"leak"`
	Suspect      int64 `json:"suspect"`
	Blind        int64 `json:"blind"`
	Pass         int64 `json:"pass"`
	Right        int64 `json:"answers_right"`
	Wrong        int64 `json:"answers_wrong"`
	PromptTokens int64 `json:"prompt_tokens"`
	ReplyTokens  int64 `json:"reply_tokens"`
	// Duration is the total over the Answered probes, and Wait the total time to
	// the first token over the Streamed ones among them.
	Answered int64         `json:"answered"`
	Duration time.Duration `json:"duration"`
	Streamed int64         `json:"streamed"`
	Wait     time.Duration `json:"wait"`
}

// Add adds t to s.
func (s *Sums) Add(t Sums) {
	*s = Sums{
		s.Probes + t.Probes, s.Leak + t.Leak, s.Suspect + t.Suspect, s.Blind + t.Blind, s.Pass + t.Pass,
		s.Right + t.Right, s.Wrong + t.Wrong, s.PromptTokens + t.PromptTokens, s.ReplyTokens + t.ReplyTokens,
		s.Answered + t.Answered, s.Duration + t.Duration, s.Streamed + t.Streamed, s.Wait + t.Wait,
	}
}

// Columns cuts a stretch of time into Count equal parts.
type Columns struct {
	From  time.Time     `json:"from"`
	Width time.Duration `json:"width"`
	Count int           `json:"count"`
}

// ColumnsUntil returns the columns of which the last holds now. The width must
// be whole minutes, whole hours if they reach back over a day, and whole days if
// over 35 days: finer rollups are not kept for longer.
func ColumnsUntil(now time.Time, width time.Duration, count int) Columns {
	return Columns{From: now.UTC().Truncate(width).Add(-time.Duration(count-1) * width), Width: width, Count: count}
}

// Start is when column i begins. Start(Count) is the end of the last.
func (c Columns) Start(i int) time.Time { return c.From.Add(time.Duration(i) * c.Width) }

// grain is the coarsest one that the columns are made of, in seconds.
func (c Columns) grain() int64 {
	span := grains[0].span
	for _, g := range grains {
		if c.Width%g.span == 0 {
			span = g.span
		}
	}
	return int64(span.Seconds())
}

// TrendCell is the outcomes in one column at one step of length.
type TrendCell struct {
	Column int `json:"column"`
	// Step is the upper end of canary.StepOf, or 0 past the window.
	Step int `json:"step"`
	// Window is the window that they were sent past. Release 1 did not record it.
	Window int `json:"window,omitempty"`
	Sums
}

// Trend returns a target's outcomes by column and step, in that order, leaving
// out the cells without any. It reads only rollups.
func (s *Store) Trend(ctx context.Context, target string, c Columns) ([]TrendCell, error) {
	cells, err := queryAll(ctx, s.read, func(row scanner) (TrendCell, error) {
		var t TrendCell
		err := row.Scan(&t.Column, &t.Step, &t.Probes, &t.Leak, &t.Suspect, &t.Blind, &t.Pass, &t.Right, &t.Wrong,
			&t.PromptTokens, &t.ReplyTokens, &t.Answered, durationColumn{&t.Duration}, &t.Streamed, durationColumn{&t.Wait})
		t.Step, t.Window = max(t.Step, 0), max(-t.Step, 0)
		return t, err
	}, `SELECT (start - $3) / $5, step`+sumsOf("probes", "leak", "suspect", "blind", "pass", "answers_right", "answers_wrong",
		"prompt_tokens", "reply_tokens", "durations", "duration", "waits", "wait")+`
		FROM rollups WHERE target = $1 AND grain = $2 AND start >= $3 AND start < $4 GROUP BY 1, 2 ORDER BY 1, 2`,
		target, c.grain(), micros(c.From), micros(c.Start(c.Count)), c.Width.Microseconds())
	if err != nil {
		return nil, fmt.Errorf("read the trend of target %q: %w", target, err)
	}
	return cells, nil
}

// VerdictTrends returns, for each of the targets, one Sums per column. Only the
// verdicts in it are counted.
func (s *Store) VerdictTrends(ctx context.Context, targets []string, c Columns) (map[string][]Sums, error) {
	trends := map[string][]Sums{}
	for _, target := range targets {
		trends[target] = make([]Sums, c.Count)
	}
	if len(targets) == 0 {
		return trends, nil
	}
	err := eachRow(ctx, s.read, func(row scanner) error {
		var target string
		var start time.Time
		var t Sums
		if err := row.Scan(&target, timeColumn{&start}, &t.Leak, &t.Suspect, &t.Blind, &t.Pass); err != nil {
			return err
		}
		trends[target][start.Sub(c.From)/c.Width].Add(t)
		return nil
	}, `SELECT target, start`+sumsOf("leak", "suspect", "blind", "pass")+` FROM rollups
		WHERE grain = $1 AND start >= $2 AND start < $3 AND target IN (`+placeholders(4, len(targets))+`) GROUP BY target, start`,
		append([]any{c.grain(), micros(c.From), micros(c.Start(c.Count))}, anys(targets)...)...)
	if err != nil {
		return nil, fmt.Errorf("read the targets' trends: %w", err)
	}
	return trends, nil
}

// sumsOf continues a select list with the sum of each column.
func sumsOf(columns ...string) (list string) {
	for _, column := range columns {
		list += ", CAST(sum(" + column + ") AS BIGINT)"
	}
	return list
}

// ProbedSince returns when a target's oldest outcome was, or the zero time. That
// is to the minute for a day or so, and to the day after that.
func (s *Store) ProbedSince(ctx context.Context, target string) (time.Time, error) {
	var firstMinute, firstDay time.Time
	err := s.read.QueryRowContext(ctx, `SELECT (SELECT min(start) FROM rollups WHERE target = $1 AND grain = $2),
		(SELECT min(start) FROM rollups WHERE target = $1 AND grain = $3)`,
		target, int64(time.Minute.Seconds()), int64(day.Seconds())).Scan(timeColumn{&firstMinute}, timeColumn{&firstDay})
	if err != nil {
		return time.Time{}, fmt.Errorf("read the age of target %q: %w", target, err)
	}
	if firstMinute.Truncate(day).Equal(firstDay) {
		return firstMinute, nil
	}
	return firstDay, nil
}

// Crossing counts the whole markers of one tenant that came back to another, or to itself.
type Crossing struct {
	// The donor's target and tenant are empty if its row had expired.
	DonorTarget string `json:"donor_target"`
	Donor       string `json:"donor"`
	Receiver    string `json:"receiver"`
	Leaks       int    `json:"leaks"`
}

// Crossings counts a target's leaks since a time, by donor and receiver. It
// looks at no more than the latest SearchLimit findings that have a donor.
func (s *Store) Crossings(ctx context.Context, target string, since time.Time) ([]Crossing, error) {
	all, err := queryAll(ctx, s.read, func(row scanner) (Crossing, error) {
		var c Crossing
		err := row.Scan(&c.DonorTarget, &c.Donor, &c.Receiver, &c.Leaks)
		return c, err
	}, `SELECT donor_target, donor_tenant, tenant, count(*)
		FROM (SELECT kind, donor_target, donor_tenant, tenant FROM findings
			WHERE target = $1 AND at >= $2 AND donor_id > 0 ORDER BY at DESC LIMIT $3) latest
		WHERE kind IN ($4, $5) GROUP BY 1, 2, 3 ORDER BY 1, 2, 3`,
		target, micros(since), SearchLimit, canary.CrossTenantLeak, canary.CrossRequestLeak)
	if err != nil {
		return nil, fmt.Errorf("count the leaks of target %q: %w", target, err)
	}
	return all, nil
}
