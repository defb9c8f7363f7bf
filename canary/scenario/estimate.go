package scenario

import (
	"context"
	"math/rand/v2"
	"time"

	"crosstalk/canary"
	"crosstalk/canary/marker"
)

// Estimate is what a run would send to a healthy endpoint.
type Estimate struct {
	Probes int
	// Cost counts every reply at its whole allowance, and nothing for probes that
	// are rejected. Headroom is the most that one probe reserves beyond its cost.
	Cost, Headroom canary.Spend
	// Visit is the cost of one later return to the planted sessions.
	Visit canary.Spend
}

// Rehearse runs the scenarios themselves against a stand-in that answers all
// correctly and sends nothing, so that a plan cannot drift from what is sent.
func Rehearse(t canary.Target, state canary.State, deep []canary.CellKey, turn, ceiling int) Estimate {
	// By the time that long probes are sized, short ones have calibrated them.
	if state.Calibration.Error(state.Window) > 0.1 && !t.CompressesPrompts {
		state.Calibration = canary.Calibration{Samples: []canary.Sample{{1 << 10, 1 << 8}, {1 << 16, 1 << 14}, {1 << 22, 1 << 20}}}
	}
	state.Edge = canary.Edge{} // The stand-in admits every length.
	stage := &rehearsal{budget: t.Budget, engine: state.Engine}
	r := &Run{
		Target: t, State: &state, Sender: stage, Turn: turn, Ceiling: ceiling,
		Rand: rand.New(rand.NewPCG(uint64(turn), 0)), Now: time.Now,
	}
	r.Cover(context.Background(), deep)
	for _, in := range r.Sessions {
		stage.Visit = stage.Visit.Plus(t.Budget.Reserved(in))
	}
	return stage.Estimate
}

type rehearsal struct {
	Estimate
	budget canary.Budget
	engine canary.Engine
}

func (h *rehearsal) Send(_ context.Context, _ int, steps []Step) []Result {
	results := make([]Result, len(steps))
	for i, s := range steps {
		h.Probes++
		p := &results[i].Probe
		p.Intent = s.Intent()
		p.MarkerID = marker.ID(h.Probes)
		p.Outcome = canary.Outcome{Verdict: canary.Pass, Answer: canary.Right, Mark: canary.Correct, Caught: true}
		if s.Delivery.Logprobs {
			results[i].Alternatives = canary.Alternatives{"": 0}
		}
		p.Outcome.Status, p.Outcome.ReplyID, p.Outcome.FirstToken = canary.Answered, "id", time.Second
		if s.Delivery.CancelAt != "" {
			p.Outcome.Status, p.Outcome.FirstToken = canary.Cancelled, 0
		}
		results[i].AnswerSum[0] = byte(i)
		var cost canary.Spend
		if !s.Band.Past() || s.Purpose != canary.ToBeRejected {
			cost = h.budget.Cost(p.Tokens, p.Delivery.ReplyTokens)
		}
		beyond := h.budget.Reserved(p.Intent).Minus(cost)
		h.Cost = h.Cost.Plus(cost)
		h.Headroom = canary.Spend{Tokens: max(h.Headroom.Tokens, beyond.Tokens), Money: max(h.Headroom.Money, beyond.Money)}
	}
	return results
}

func (*rehearsal) Report(context.Context, canary.Finding) {}

func (h *rehearsal) Engine(context.Context, canary.EngineKind) (canary.Engine, error) {
	return h.engine, nil
}
