package round

import (
	"context"
	"fmt"
	"time"

	"crosstalk/canary"
	"crosstalk/store"
)

const (
	// longestWait is how long a round waits out a Retry-After. Past it the round
	// ends, and later ones keep away too.
	longestWait = time.Minute
	// lookEvery is how often a waiting round looks whether a retest has ended the wait.
	lookEvery = time.Second
	// throttlePause is kept after a rate limit that names no time.
	throttlePause = time.Second
)

// waitOutRetryAfter returns nil once a probe may leave, and the absence that it
// leaves in, if any. It may be the one probe that tries the endpoint early.
func (s *session) waitOutRetryAfter(ctx context.Context, short bool) (store.Absence, error) {
	return s.waitUntil(ctx, func(now time.Time) (store.Absence, bool, error) {
		return s.store.Approach(ctx, s.round.Target, short, now)
	})
}

// keptAway returns nil once a load is worth admitting. It lets no probe leave.
func (s *session) keptAway(ctx context.Context, load []canary.Intent) error {
	_, err := s.waitUntil(ctx, func(now time.Time) (store.Absence, bool, error) {
		a, err := s.store.Absence(ctx, s.round.Target, now)
		return a, a.Allows(load[0].Band.Short(), now), err
	})
	return err
}

// waitUntil repeats ask until that gives leave, or the wait is too long for a round.
// It asks only if there has been word of a Retry-After.
func (s *session) waitUntil(ctx context.Context, ask func(now time.Time) (store.Absence, bool, error)) (store.Absence, error) {
	for p := s.prober; ; {
		a, may, err := store.Absence{}, true, s.stopped(ctx)
		p.absenceMu.Lock()
		now := s.now()
		if p.absent && err == nil {
			a, may, err = ask(now)
			p.absent = s.haltOn(ctx, err) != nil || !a.Until.IsZero()
		}
		p.absenceMu.Unlock()
		if err != nil || may {
			return a, err
		}
		until := a.Until
		if !until.After(now) {
			until = a.Asked // Only a short probe may try before then.
		}
		if until.Sub(now) > longestWait {
			return a, errStayAway{until}
		}
		s.sleep(ctx, min(until.Sub(now), lookEvery))
	}
}

// noteRetryAfter stores what a reply says of when to come back. Any other reply
// ends the absence that its probe left in.
func (s *session) noteRetryAfter(ctx context.Context, left store.Absence, reply canary.Reply) {
	asked := reply.RetryAfter > 0 || reply.Status == canary.Throttled
	if !asked && (left.Until.IsZero() || reply.Status == canary.Unsent || reply.Status == canary.Interrupted) {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), commitTimeout)
	defer cancel()
	p := s.prober
	p.absenceMu.Lock()
	defer p.absenceMu.Unlock()
	var err error
	if now := s.now(); asked {
		p.absent = true
		err = s.store.StayAway(ctx, s.round.Target, now.Add(max(reply.RetryAfter, throttlePause)), now)
	} else {
		err = s.store.ComeBack(ctx, s.round.Target, left)
	}
	if err != nil {
		s.halt(fmt.Errorf("%w: %w", errDatabaseDown, err))
	}
}
