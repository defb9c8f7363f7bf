package scenario

import (
	"context"

	"crosstalk/canary"
)

// refusalRepeats is how often a prompt is sent again before its length is taken for
// the reason that it is refused.
const refusalRepeats = 2

// noteLength keeps what p shows of which lengths get through.
func (r *Run) noteLength(p Result) {
	if !p.Scenario.ByLength() {
		return
	}
	if p.Outcome.Status == canary.Answered {
		r.longestAnswered = max(r.longestAnswered, p.Tokens)
	}
	if doubt, ok := p.Doubt(); ok && (r.shortestRefused[doubt] == 0 || p.Tokens < r.shortestRefused[doubt]) {
		if r.shortestRefused == nil {
			r.shortestRefused = map[canary.Refusal]int{}
		}
		r.shortestRefused[doubt] = p.Tokens
	}
}

// confirm finds out whether p, the result of s, was refused for its length, if that is
// in doubt. The same tenant sends the shortest prompt and then this one again, the same
// way, and more than once: a bad key or an outage would stop both, and what passes would
// stop neither. It returns the last result at s's length, which the caller settles.
func (r *Run) confirm(ctx context.Context, s Step, p Result) Result {
	first, doubted := p.Doubt()
	for i := 1; doubted && i <= refusalRepeats && r.shortestRefused[first] > max(r.longestAnswered, canary.ShortestTokens); i++ {
		short := r.step(canary.Ladder, canary.ShortestTokens)
		short.Tenant, short.Backend, short.Delivery.Stream = s.Tenant, s.Backend, s.Delivery.Stream
		if r.persist(ctx, short)[0].Outcome.Status != canary.Answered || r.shortestRefused[first] <= r.longestAnswered {
			break
		}
		if i == refusalRepeats {
			s.ForLength = first
		}
		p = r.persist(ctx, r.resized(s, p.Tokens))[0]
		again, _ := p.Doubt()
		doubted = again == first
	}
	return p
}

// descend is confirm for a prompt that ought to fit. While it is refused and that is no
// finding, it is sent a little shorter. A refusal costs nothing, so the one probe that is
// paid for lands just under the edge.
func (r *Run) descend(ctx context.Context, s Step, p Result) Result {
	p = r.confirm(ctx, s, p)
	var refused Result
	for p.Shorter() > 0 {
		refused, s.ForLength = p, p.ForLength
		p = r.persist(ctx, r.resized(s, p.Shorter()))[0]
		p = r.confirm(ctx, s, p)
	}
	known := r.State.Edge
	switch {
	case p.TooLong() && p.Tokens <= known.Admitted:
		r.noteEdge(canary.Edge{Window: r.State.Window}) // The finding says more.
	case p.Outcome.Status != canary.Answered, p.Band.Past():
	case refused.TooLong():
		if f, fell := r.State.Fallen(refused.Probe); fell {
			r.Sender.Report(ctx, f)
		}
		r.noteEdge(r.State.EdgeBetween(p.Probe, refused.Probe))
	case known.Refused > 0 && p.Tokens >= known.Refused && !r.probesEdge():
		r.noteEdge(r.State.EdgeBetween(p.Probe, canary.Probe{}))
	}
	return p
}

// noteEdge keeps the lowest edge that the run has met.
func (r *Run) noteEdge(e canary.Edge) {
	if r.Edge == nil || e.Admitted <= r.Edge.Admitted || e.Refused > 0 && r.Edge.Refused == 0 {
		r.Edge = &e
		r.State.NoteEdge(e)
	}
}

// resized returns s with a fresh prompt of that length.
func (r *Run) resized(s Step, tokens int) Step {
	s.Tokens, s.Prompt.Seed, s.Prompt.Bytes = tokens, r.Rand.Uint64(), r.State.Calibration.Bytes(tokens)
	s.Delivery.ReplyTokens = r.State.Allowance(r.Target)
	return s
}
