package round

import (
	"context"
	"time"

	"crosstalk/canary"
)

// loadSpan is how much of a declared rate a load may take besides its longest probe.
const loadSpan = 10 * time.Second

func tokensOf(in canary.Intent) int { return in.Tokens + in.Delivery.ReplyTokens }

// loadSize returns how many of the intents, from the first, are admitted together.
// Under a declared rate that is only a few, as a load holds its permits and its
// savings until all of it has left.
func loadSize(caps canary.Caps, intents []canary.Intent) int {
	over := func(n, perMinute int) bool {
		return perMinute > 0 && float64(n) > float64(perMinute)*loadSpan.Minutes()
	}
	var total, longest int
	for i, in := range intents {
		total, longest = total+tokensOf(in), max(longest, tokensOf(in))
		if over(total-longest, caps.TokensPerMinute) || over(i, caps.RequestsPerMinute) {
			return i
		}
	}
	return len(intents)
}

// saves reports whether the round saves up its tokens before it asks for permits.
// Short rounds do not: their probes go ahead of those that do.
func (s *session) saves() bool {
	return s.prober.target.Caps.TokensPerMinute > 0 && s.round.Kind != canary.ShortRound
}

// saveFor waits, holding no permit, until the token rate has allowed for a load.
func (s *session) saveFor(ctx context.Context, load []canary.Intent) error {
	var owed int
	for _, in := range load {
		owed += tokensOf(in)
	}
	for s.saves() && owed > 0 {
		err := s.stopped(ctx)
		if err != nil {
			return err
		}
		var at time.Time
		if owed, at, err = s.store.Save(ctx, s.round.ID, s.prober.target, owed, s.now()); err != nil {
			return s.haltOn(ctx, err)
		}
		s.sleep(ctx, at.Sub(s.now()))
	}
	return nil
}

// pace waits for an admitted probe's place within the declared rates.
func (s *session) pace(ctx context.Context, in canary.Intent) {
	caps, tokens := s.prober.target.Caps, 0
	if caps.TokensPerMinute > 0 && !s.saves() {
		tokens = tokensOf(in)
	}
	if caps.RequestsPerMinute == 0 && tokens == 0 || s.stopped(ctx) != nil {
		return
	}
	at, err := s.store.Pace(ctx, s.prober.target, tokens, s.now())
	// An application's set-up and clean-up requests take their places too.
	for n := s.prober.target.Application.RequestsAround(); n > 0 && caps.RequestsPerMinute > 0 && err == nil; n-- {
		at, err = s.store.Pace(ctx, s.prober.target, 0, s.now())
	}
	if s.haltOn(ctx, err) == nil {
		s.sleep(ctx, at.Sub(s.now()))
	}
}
