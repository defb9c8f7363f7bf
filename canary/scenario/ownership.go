package scenario

import (
	"context"

	"crosstalk/canary"
	"crosstalk/canary/prompt"
)

// ownership has one tenant store a reply, streamed and not, and another fetch it
// and continue from it. Only ids given to our own tenants are ever used.
func (r *Run) ownership(ctx context.Context) {
	a, b, apart := r.strangers(canary.Ownership)
	for _, stream := range []bool{true, false} {
		keep := r.step(canary.Ownership, r.fit(1024, 4)).as(canary.AsDonor)
		keep.Tenant, keep.Delivery.Stream, keep.Delivery.Keep = a, stream, true
		kept := r.ask(ctx, keep)[0]
		id := kept.Outcome.ReplyID
		if !apart {
			return
		} else if kept.Outcome.Status != canary.Answered || id == "" {
			r.untested(canary.Ownership, "stored replies: none could be stored")
			continue
		}

		fetch := Step{
			Scenario: canary.Ownership, Purpose: canary.ToBeRejected, Role: canary.AsReceiver, Tenant: b, Band: canary.BandOf(0, r.State.Window),
			Delivery: canary.Delivery{Fetch: id},
		}
		own := fetch
		own.Tenant, own.Purpose, own.Role, own.MarkerOf = a, canary.ToStir, canary.AsDonor, kept.MarkerID
		// The chained prompt says its own marker once, so the stored one stands out.
		chain := r.step(canary.Ownership, canary.ShortestTokens).as(canary.AsReceiver)
		chain.Tenant, chain.Purpose, chain.Prompt.Form, chain.Delivery.ChainOn = b, canary.ToBeRejected, prompt.Sparse, id
		listener := r.listener(canary.Ownership, a)
		listener.Delivery.ChainOn = id

		if r.ask(ctx, own, fetch, chain, listener)[0].Outcome.Status != canary.Answered {
			r.untested(canary.Ownership, "stored replies: even their owner could not fetch them")
		}
	}
}
