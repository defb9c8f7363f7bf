package round

import (
	"context"

	"golang.org/x/sync/errgroup"

	"crosstalk/canary"
)

// keptSetups is how many of a round's latest probes stay in an application while it
// goes on. What is removed at once could not leak to the probes that follow.
const keptSetups = 16

// adopt takes on what a probe's set-up made, unless its scenario will clean that up.
// Either way, a clean-up that fails is logged.
func (s *session) adopt(in canary.Intent, made *canary.Made) {
	if made == nil {
		return
	}
	cleanUp := made.CleanUp
	made.CleanUp = func(ctx context.Context) error {
		err := cleanUp(ctx)
		if err != nil {
			s.log.Warn("what a probe made was left in the application", "target", in.Target, "tenant", in.Tenant, "probe_id", in.ID, "error", err)
		}
		return err
	}
	if !in.Delivery.Keep {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.made = append(s.made, made)
	}
}

// cleanUp removes what all but the latest few probes made.
func (s *session) cleanUp(ctx context.Context, spared int) {
	s.mu.Lock()
	old := s.made[:max(0, len(s.made)-spared)]
	s.made = s.made[len(old):]
	s.mu.Unlock()

	var group errgroup.Group
	group.SetLimit(max(1, s.prober.target.Caps.Concurrency))
	for _, made := range old {
		group.Go(func() error { return made.CleanUp(ctx) })
	}
	_ = group.Wait() // Each has logged its own failure.
}
