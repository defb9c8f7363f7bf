package scenario

import (
	"context"
	"slices"
	"strings"

	"crosstalk/canary"
	"crosstalk/canary/prompt"
)

const (
	shortRecallTokens = 480
	// leastRecalls of one sort make a record, and mostRecalls are sent against it.
	leastRecalls = 8
	mostRecalls  = 20
)

// recall looks for pages of another's in the middle of a prompt. It asks for values
// that are stated once, and compares the first tokens of twins.
func (r *Run) recall(ctx context.Context) {
	var noise float64
	var unseen []string
	for i, tokens := range []int{shortRecallTokens, 1024, 2048, 4096 << (r.Turn % 2)} {
		s := r.middle(canary.Recall, r.fit(tokens, 2)).as(canary.AsReceiver)
		// With a memory each, two tenants' twins would differ.
		s.Delivery.Logprobs, s.Delivery.Stream = !r.Target.AddsContext(), false
		recorded := provable(r.State.Recalls.Of(s.Band, s.Prompt))
		p, reported := r.askRecall(ctx, s)
		compared := false
		if !reported && i > 0 && len(p.Alternatives) > 0 {
			compared, reported = r.twins(ctx, s, p, &noise)
		}
		if reported {
			return
		}
		if length := canary.FormatTokens(s.Tokens); i > 0 && !recorded && !compared && !slices.Contains(unseen, length) {
			unseen = append(unseen, length)
		}
	}
	if len(unseen) > 0 {
		r.untested(canary.Recall, "the middle of prompts of "+strings.Join(unseen, ", ")+" tokens: there is no record of good recall "+
			"there yet, and the endpoint gives no log-probabilities or shares its prompt cache")
	}
}

// shortRecall keeps the record of short prompts, and watches it.
func (r *Run) shortRecall(ctx context.Context) {
	if r.Target.Runs(canary.Recall) && !r.State.Suspects(canary.AlteredContext) {
		r.askRecall(ctx, r.middle(canary.Ladder, r.fit(shortRecallTokens, 2)))
	}
}

// middle returns a prompt that states four values, or one for a model that cannot
// manage four. One value shows only what strikes its own page.
func (r *Run) middle(scenario canary.Scenario, tokens int) Step {
	s := r.step(scenario, tokens)
	s.Purpose, s.Prompt.Form, s.Prompt.Facts, s.Prompt.Depth = canary.ToRecall, prompt.Middle, prompt.MaxFacts, 10+r.Rand.IntN(81)
	if record := r.State.Recalls.Of(s.Band, s.Prompt); record.Total() >= leastRecalls && !good(record) {
		s.Prompt.Facts = 1
	}
	return s
}

func good(record canary.Tally) bool {
	return record.Total() >= leastRecalls && 4*record.Wrong <= record.Total()
}

// provable reports whether a record is good, and long enough for a fault to show against it.
func provable(record canary.Tally) bool {
	return good(record) && canary.Tally{Wrong: mostRecalls}.WorseThan(record)
}

// askRecall sends s. If that loses a value where the model's record is good, it
// asks more of the same until it is plain whether the record still holds.
func (r *Run) askRecall(ctx context.Context, s Step) (first Result, reported bool) {
	record := r.State.Recalls.Of(s.Band, s.Prompt)
	if first = r.ask(ctx, s)[0]; first.Outcome.Mark != canary.Miscopied || !provable(record) {
		return first, false
	}
	var fresh canary.Tally
	for s.Role = canary.AsRepeat; fresh.Total() < mostRecalls && fresh.Right <= fresh.Wrong; {
		s.Prompt.Seed = r.Rand.Uint64()
		switch p := r.inTurn(ctx, s)[0]; p.Outcome.Mark {
		case canary.Correct:
			fresh.Right++
		case canary.Miscopied:
			if fresh.Wrong++; fresh.WorseThan(record) {
				r.altered(ctx, p, "Values from the middle of a %s-token prompt were lost %d of %d times, against a record of %d of %d.",
					canary.FormatTokens(s.Tokens), fresh.Wrong, fresh.Total(), record.Wrong, record.Total())
				return first, true
			}
		default:
			return first, false
		}
	}
	return first, false
}

func (r *Run) altered(ctx context.Context, p Result, format string, args ...any) {
	f := p.Finding(canary.AlteredContext, format, args...)
	f.Scenario = canary.Recall
	r.Sender.Report(ctx, f)
}
