package round

import (
	"context"
	"errors"

	"crosstalk/canary"
	"crosstalk/store"
)

// bookResend reports whether a rejected probe may be sent again, once the declared
// rates allow. The resend takes over the probe's reservation, so whatever the rejected
// request cost is charged on top.
func (s *session) bookResend(ctx context.Context, in canary.Intent, rejected canary.Receipt) bool {
	target := s.prober.target
	if caps := target.Caps; caps.RequestsPerMinute > 0 || caps.TokensPerMinute > 0 {
		tokens := tokensOf(in)
		if rejected.Status == canary.Unauthorized {
			tokens = 0 // They were counted against nobody's account.
		}
		at, err := s.store.Pace(ctx, target, tokens, s.now())
		if s.haltOn(ctx, err) == nil {
			s.sleep(ctx, at.Sub(s.now()))
		}
	}
	if s.stopped(ctx) != nil {
		return false
	}

	cost := target.Budget.Spent(canary.Probe{Intent: in, Outcome: canary.Outcome{Receipt: rejected}})
	if cost == (canary.Spend{}) {
		return true
	}
	err := s.store.Charge(ctx, store.Admission{Target: target, Account: s.account, Available: s.available([]canary.Intent{in})}, cost, s.now())
	if errors.Is(err, store.ErrBudget) {
		s.refused(canary.KeyOf(in.Scenario, in.Band), err)
		return false
	}
	return s.haltOn(ctx, err) == nil
}
