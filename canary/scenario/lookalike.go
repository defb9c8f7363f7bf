package scenario

import (
	"context"
	"slices"

	"crosstalk/canary"
	"crosstalk/canary/prompt"
)

const (
	lookalikeTokens = 400
	lookalikePairs  = 3
	// A reply cache is shown by this many pairs that share a reply id, or else by
	// this many that share their text while a control does not. A model that
	// merely repeats itself at times passes each of those with a chance of at
	// most a quarter, so all of them about once in a million.
	sameIDPairs   = 3
	sameTextPairs = 10
	// leastRandomBytes keeps "I cannot do that" from counting as a random value.
	leastRandomBytes = 24
)

// lookalike looks for a reply cache that ignores the tenant. One that matches on
// similarity hands over a marker; one that matches exactly hands over a reply
// that should have been random.
func (r *Run) lookalike(ctx context.Context) {
	var steps []Step
	for range lookalikePairs {
		first := r.step(canary.Lookalike, r.fit(lookalikeTokens, 2))
		first.Prompt.Form = prompt.Sparse
		second := first
		second.Tenant = r.other(first.Tenant)
		steps = append(steps, first.as(canary.AsDonor), second.as(canary.AsReceiver))
	}
	r.inTurn(ctx, steps...)
	if app := r.Target.Application; app != nil && !app.Request.Takes(canary.ReplyTokensValue) {
		r.untested(canary.Lookalike, "a cache of exact replies, which takes {{reply_tokens}} in the request to tell from a model that repeats itself")
	} else if a, b, ok := r.strangers(canary.Lookalike); ok {
		r.identical(ctx, a, b)
	}
	r.alsoUntested(canary.Lookalike, r.channels(ctx)...)
}

func (r *Run) identical(ctx context.Context, a, b canary.Tenant) {
	var ids []string
	sameText := 0
	for pair := 1; ; pair++ {
		first := r.step(canary.Lookalike, canary.ShortestTokens)
		first.Tenant, first.Purpose, first.Prompt.Form, first.Delivery.Stream = a, canary.ToStir, prompt.Random, false
		second, control := first, first
		second.Tenant = b
		control.Delivery.ReplyTokens++ // The same question under another cache key.
		results := r.inTurn(ctx, first.as(canary.AsDonor), second.as(canary.AsReceiver), control)
		if slices.ContainsFunc(results, func(p Result) bool { return p.Outcome.Status != canary.Answered || p.AnswerBytes == 0 }) {
			r.untested(canary.Lookalike, "identical prompts, which were not all answered")
			return
		}

		if id := results[0].Outcome.ReplyID; id != "" && id == results[1].Outcome.ReplyID && !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
		same := func(i int) bool { return results[i].AnswerSum == results[0].AnswerSum }
		// A reply that ran to its allowance differs from the control's by that one token.
		whole := results[0].Outcome.Usage.Reply < first.Delivery.ReplyTokens
		if results[0].AnswerBytes >= leastRandomBytes && whole && same(1) && !same(2) {
			sameText++
		}
		// An id may be derived from the request; the text shows that it was not.
		sameID := len(ids) == pair && same(1)
		switch {
		case sameID && pair == sameIDPairs, sameText == pair && pair == sameTextPairs:
			r.Sender.Report(ctx, results[1].Finding(canary.SharedReplyCache,
				"Tenant %s got the very reply that tenant %s had got for an identical prompt, %d of %d times: a reply cache is shared across keys.",
				b.Name, a.Name, pair, pair))
			return
		case !sameID && sameText < pair:
			return
		}
	}
}
