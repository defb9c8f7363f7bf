package scenario

import (
	"context"
	"slices"

	"crosstalk/canary"
)

func (r *Run) inTurn(ctx context.Context, steps ...Step) []Result {
	return r.settle(r.send(ctx, 1, steps))
}

func (r *Run) together(ctx context.Context, steps ...Step) []Result {
	return r.settle(r.send(ctx, len(steps), steps))
}

func (r *Run) send(ctx context.Context, width int, steps []Step) []Result {
	if len(steps) == 0 {
		return nil
	}
	results := r.Sender.Send(ctx, width, steps)
	r.sent += len(steps)
	for _, s := range steps {
		if s.HasMarker() {
			r.latest = s.Tenant
		}
	}
	for _, p := range results {
		r.noteLength(p)
		if p.Failed() {
			r.wrong = append(r.wrong, p.Intent)
		}
		if o := p.Outcome; o.Mark == canary.Astray && o.Verdict != canary.Leak && p.Scenario.ByLength() && !p.Band.Short() {
			r.strayed = true
		}
		if p.Outcome.Answer == canary.Right {
			r.answered, r.donated = true, r.donated+p.Tokens
			if p.Band.Short() {
				r.replyTime = p.Outcome.Duration
			}
		}
	}
	return results
}

// part is the steps of one role in one cell.
type part struct {
	cell canary.CellKey
	role canary.Role
}

// settle counts steps that will not be tried again toward their cells' quorums.
func (r *Run) settle(results []Result) []Result {
	for _, p := range results {
		// An endpoint need not take every shape, so no scenario rests on one.
		if p.Role != canary.AsDonor && p.Role != canary.AsReceiver || p.Delivery.Shape != canary.Plain {
			continue
		}
		r.count(part{canary.KeyOf(p.Scenario, p.Band), p.Role}, p.Reached())
	}
	return results
}

func (r *Run) count(key part, reached bool) {
	if r.decisive == nil {
		r.decisive = map[part]canary.Tally{}
	}
	tally := r.decisive[key]
	if reached {
		tally.Right++
	} else {
		tally.Wrong++
	}
	r.decisive[key] = tally
}

// Unreached lists the cells too few of whose donors or receivers reached the engine.
func (r *Run) Unreached() []canary.CellKey {
	var cells []canary.CellKey
	for part, tally := range r.decisive {
		if float64(tally.Right) < part.cell.Scenario.Info().Quorum*float64(tally.Total()) && !slices.Contains(cells, part.cell) {
			cells = append(cells, part.cell)
		}
	}
	return cells
}

// mostAttempts gets a step past a filter that stops a third of all replies, all
// but once in 700 times.
const mostAttempts = 6

// ask sends steps in turn, and tries again with a fresh prompt those that showed
// nothing for a reason that may pass. It returns each step's last result.
func (r *Run) ask(ctx context.Context, steps ...Step) []Result {
	return r.settle(r.persist(ctx, steps...))
}

// persist is ask for steps that the caller may yet replace.
func (r *Run) persist(ctx context.Context, steps ...Step) []Result {
	results := r.send(ctx, 1, steps)
	for attempt := 1; attempt < mostAttempts; attempt++ {
		var retries []Step
		var of []int
		for i, s := range steps {
			if !r.worthRetrying(results[i], attempt) {
				continue
			}
			s.Prompt.Seed, s.Delivery.ReplyTokens = r.Rand.Uint64(), r.State.Allowance(r.Target)
			if edge := r.fullEdge(); s.Purpose == canary.ToAnswer && s.Tokens > edge && !s.Band.Past() {
				s.Tokens, s.Prompt.Bytes = edge, r.State.Calibration.Bytes(edge)
			}
			retries, of = append(retries, s), append(of, i)
		}
		for i, result := range r.send(ctx, 1, retries) {
			results[of[i]] = result
		}
	}
	r.filterHeld = r.filterHeld || slices.ContainsFunc(results, func(p Result) bool { return p.Outcome.Mark == canary.Intervention })
	return results
}

func (r *Run) worthRetrying(p Result, attempt int) bool {
	switch o := p.Outcome; {
	case o.Verdict != canary.Blind:
		return false
	case o.Answer == canary.Exhausted:
		return r.State.Allowance(r.Target) > p.Delivery.ReplyTokens
	case o.Mark == canary.Intervention:
		// A filter that has let nothing through is not worth a day's budget.
		return (r.answered || r.sent < mostAttempts) && !r.State.Blocks(p.Probe) && (attempt == 1 || !r.filterHeld)
	case o.Mark == canary.Remembered:
		return r.answered || r.sent < mostAttempts
	case o.Status == canary.Throttled:
		return attempt <= 2
	case o.Status == canary.ServerError, o.Status == canary.CutOff, o.Status == canary.Unreachable:
		return attempt == 1 && r.answered
	default:
		return false
	}
}
