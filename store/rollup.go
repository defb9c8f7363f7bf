package store

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"maps"
	"slices"
	"time"

	"crosstalk/canary"
)

// grains lists the spans that outcomes are summed over, and how long each
// grain's rows are kept. Daily and weekly ones stay. Weeks start on Monday.
var grains = []struct{ span, keep time.Duration }{
	{time.Minute, 26 * time.Hour},
	{time.Hour, 35 * day},
	{day, 0},
	{7 * day, 0},
}

const day = 24 * time.Hour

type rollupKey struct {
	target             string
	grain, start, step int64
}

// rollup holds the summed columns, in the order that they are inserted in.
type rollup struct {
	probes, leak, suspect, blind, pass, right, wrong      int64
	promptTokens, replyTokens, durations, duration, waits int64
	wait                                                  int64
}

func (r *rollup) add(o canary.Outcome) {
	count := func(yes bool) int64 {
		if yes {
			return 1
		}
		return 0
	}
	r.probes++
	r.leak += count(o.Verdict == canary.Leak)
	r.suspect += count(o.Verdict == canary.Suspect)
	r.blind += count(o.Verdict == canary.Blind)
	r.pass += count(o.Verdict == canary.Pass)
	r.right += count(o.Answer == canary.Right)
	r.wrong += count(o.Answer == canary.Wrong)
	r.promptTokens += int64(o.Usage.Prompt)
	r.replyTokens += int64(o.Usage.Reply)
	if o.Status == canary.Answered {
		r.durations++
		r.duration += o.Duration.Microseconds()
		r.waits += count(o.FirstToken > 0)
		r.wait += o.Wait().Microseconds()
	}
}

func (s *Store) addToRollups(ctx context.Context, tx *sql.Tx, probes []*Ended) error {
	sums := map[rollupKey]*rollup{}
	for _, e := range probes {
		p := &e.Probe
		if p.Outcome.Status == canary.Unsent {
			continue
		}
		step := int64(canary.StepOf(p.Tokens).High)
		if p.Band.Past() {
			step = -int64(p.Band.Low) // The window may change, so the row keeps it.
		}
		for _, g := range grains {
			key := rollupKey{p.Target, int64(g.span.Seconds()), micros(p.Outcome.SentAt.Truncate(g.span)), step}
			if sums[key] == nil {
				sums[key] = &rollup{}
			}
			sums[key].add(p.Outcome)
		}
	}
	// Every transaction takes the rows in one order.
	keys := slices.SortedFunc(maps.Keys(sums), func(a, b rollupKey) int {
		return cmp.Or(cmp.Compare(a.target, b.target), cmp.Compare(a.grain, b.grain), cmp.Compare(a.start, b.start), cmp.Compare(a.step, b.step))
	})
	rows := make([][]any, len(keys))
	for i, k := range keys {
		r := sums[k]
		rows[i] = []any{
			k.target, k.grain, k.start, k.step, r.probes, r.leak, r.suspect, r.blind, r.pass, r.right, r.wrong,
			r.promptTokens, r.replyTokens, r.durations, r.duration, r.waits, r.wait,
		}
	}
	_, err := s.insertRows(ctx, tx, `INSERT INTO rollups AS r (target, grain, start, step, probes, leak, suspect, blind, pass,
		answers_right, answers_wrong, prompt_tokens, reply_tokens, durations, duration, waits, wait)`, rows, `
		ON CONFLICT (target, grain, start, step) DO UPDATE SET probes = r.probes + excluded.probes,
			leak = r.leak + excluded.leak, suspect = r.suspect + excluded.suspect,
			blind = r.blind + excluded.blind, pass = r.pass + excluded.pass,
			answers_right = r.answers_right + excluded.answers_right, answers_wrong = r.answers_wrong + excluded.answers_wrong,
			prompt_tokens = r.prompt_tokens + excluded.prompt_tokens, reply_tokens = r.reply_tokens + excluded.reply_tokens,
			durations = r.durations + excluded.durations, duration = r.duration + excluded.duration,
			waits = r.waits + excluded.waits, wait = r.wait + excluded.wait`)
	return err
}

// PruneRollups deletes fine-grained rollups that no chart reaches back to.
func (s *Store) PruneRollups(ctx context.Context, now time.Time) error {
	for _, g := range grains {
		if g.keep == 0 {
			continue
		}
		_, err := s.db.ExecContext(ctx, `DELETE FROM rollups WHERE target IN (SELECT name FROM targets) AND grain = $1 AND start < $2`,
			int64(g.span.Seconds()), micros(now.Add(-g.keep)))
		if err != nil {
			return fmt.Errorf("prune rollups: %w", err)
		}
	}
	return nil
}
